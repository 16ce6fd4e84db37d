import { isInside } from "../../core/folders.ts";
import { MIB } from "../../core/limits.ts";
import { registeredCheckout } from "../checkout.ts";
import { type CheckpointItem, contentOf, type FolderEntries } from "../item.ts";
import type { CheckpointStore } from "../store.ts";
import {
  type FolderListing,
  readScanCache,
  type SavedFolder,
  type ScanCache,
  writeScanCache,
} from "./cache.ts";
import { capture, MAX_FILE_BYTES, PERMISSION_BITS } from "./capture.ts";
import { isCovered } from "./limits.ts";
import { isSameStamp, stampAt } from "./stamps.ts";
import { Survey, type Surveyed } from "./survey.ts";

/** The most that one scan copies. */
const MAX_COPIED_BYTES = 512 * MIB;

/** What copying a file costs, however small it is. It makes for a limit of about 100,000 files. */
const MIN_FILE_BYTES = 5000;

/** A scan that read this many files saves its cache at once, and not at the end of the turn. */
const WORTH_SAVING = 1000;

/** What is known of a file without reading it: its item, or else the hash of what it last held. */
type Known = CheckpointItem | string | undefined;

function isSameListing(left: FolderListing, right: FolderListing): boolean {
  const [skipped, others] = [left.skipped, right.skipped];
  return (
    left.rulesKey === right.rulesKey &&
    left.stamps === right.stamps &&
    skipped?.size === others?.size &&
    (!skipped || [...skipped].every(([index, why]) => others?.get(index) === why))
  );
}

/** Turns a survey into a tree. It reads only the files that neither the last scan nor git can vouch for. */
class TreeWriter {
  readonly saved: ScanCache["folders"] = new Map();
  readCount = 0;
  recordCount = 0;
  savedCount = 0;
  readonly #known = new Map<Surveyed, Known[]>();

  constructor(
    private readonly store: CheckpointStore,
    private readonly earlier: ScanCache,
  ) {}

  /** The bytes that saving a folder's own files may copy. */
  weightOf(folder: Surveyed): number {
    const before = this.earlier.folders.get(folder.key);
    if (before && isSameListing(before, folder)) return 0;
    let weight = 0;
    for (const [index, known] of this.#knownIn(folder).entries()) {
      if (known || folder.skipped?.has(index) || folder.folders.has(index)) continue;
      const { size } = stampAt(folder.stamps, index);
      if (size <= MAX_FILE_BYTES) weight += Math.max(size, MIN_FILE_BYTES);
    }
    return weight;
  }

  /** Weighs every folder ahead of time, since fitting them to the limit cannot pause. */
  async weighAll(folder: Surveyed, weights = new Map<Surveyed, number>()): Promise<Map<Surveyed, number>> {
    weights.set(folder, this.weightOf(folder));
    if (this.store.pace.isDue) await this.store.pace.pause();
    for (const subfolder of folder.folders.values()) await this.weighAll(subfolder, weights);
    return weights;
  }

  async save(folder: Surveyed): Promise<CheckpointItem> {
    // A closed folder is left out whole, unless the session holds some of it.
    if (folder.isClosed && !isCovered(folder.held())) return { kind: "skipped", why: "huge" };
    const before = this.earlier.folders.get(folder.key);
    const subfolders = new Map<number, CheckpointItem>();
    let isUnchanged = before !== undefined && isSameListing(before, folder);
    for (const [index, subfolder] of folder.folders) {
      subfolders.set(index, await this.save(subfolder));
      isUnchanged &&= this.saved.get(subfolder.key)?.hash === this.earlier.folders.get(subfolder.key)?.hash;
    }
    const record = before && isUnchanged ? before : await this.#record(folder, subfolders, before);
    this.saved.set(folder.key, record);
    return { kind: "folder", mode: folder.mode & PERMISSION_BITS, hash: record.hash };
  }

  async #record(
    folder: Surveyed,
    subfolders: Map<number, CheckpointItem>,
    before?: SavedFolder,
  ): Promise<SavedFolder> {
    const { contents, pace } = this.store;
    const { names, stamps, rulesKey, ignored, skipped } = folder;
    const entries: FolderEntries = new Map();
    for (const [index, known] of this.#knownIn(folder).entries()) {
      const isKnown = typeof known === "object" && !skipped?.has(index);
      let item = subfolders.get(index) ?? (isKnown ? known : undefined);
      if (!item) {
        item = this.#read(folder, index, typeof known === "string" ? known : undefined);
        if (pace.isDue) await pace.pause();
      }
      this.savedCount++;
      if (item) entries.set(names[index] as string, item);
    }
    this.recordCount++;
    if (pace.isDue) await pace.pause();
    const hash = contents.addFolder(entries, before?.hash);
    return { names, stamps, rulesKey, ignored, skipped, hash };
  }

  #read(folder: Surveyed, index: number, stored: string | undefined): CheckpointItem | undefined {
    const skip = folder.skipped?.get(index);
    if (!skip) this.readCount++;
    const wanted = { maxBytes: MAX_FILE_BYTES, skip, stored };
    const item = capture(`${folder.path}/${folder.names[index]}`, this.store.contents, wanted);
    // The survey could not list it.
    return item?.kind === "folder" ? { kind: "skipped", why: "unreadable" } : item;
  }

  #knownIn(folder: Surveyed): Known[] {
    const known = this.#known.get(folder) ?? this.#findKnown(folder);
    this.#known.set(folder, known);
    return known;
  }

  #findKnown({ key, names, stamps, loan, tracked }: Surveyed): Known[] {
    const before = this.earlier.folders.get(key);
    const earlierItems = before && this.store.contents.readFolder(before.hash);
    const earlierPlaces = before && new Map(before.names.map((name, index) => [name, index]));
    return names.map((name, index): Known => {
      const previous = earlierItems?.get(name);
      const place = earlierPlaces?.get(name) ?? Number.NaN;
      if (before && previous?.kind === "file" && isSameStamp(before.stamps, place, stamps, index))
        return previous;
      const entry = tracked?.[index];
      if (!entry || !loan) return contentOf(previous);
      const hash = entry.size <= MAX_FILE_BYTES ? loan.lentHash(entry) : undefined;
      return hash ? { kind: "file", mode: entry.mode & PERMISSION_BITS, hash } : loan.keptHash(entry);
    });
  }
}

/** Saves the last scan for the next process, if reading again what has changed would cost that more. */
export function saveScan(store: CheckpointStore): void {
  const cache = store.lastScan;
  if (cache && cache.unsaved > cache.folders.size / 50)
    writeScanCache(store.folder, registeredCheckout(store).key, cache);
}

/** Stores the project as it is now. `held` is the session's last scan: what that covers is covered again. */
export async function takeSnapshot(
  store: CheckpointStore,
  held: CheckpointItem | undefined,
): Promise<CheckpointItem> {
  const { scope, contents, pace } = store;
  if (isInside(scope.home, scope.root)) return { kind: "skipped", why: "home" };
  const earlier = store.lastScan ?? readScanCache(store.folder, registeredCheckout(store).key);
  const takenMs = Date.now();
  const survey = new Survey(store, earlier);
  const top = await survey.walk(held);
  for (const loan of survey.loans) await loan.ready;

  const writer = new TreeWriter(store, earlier);
  const weights = await writer.weighAll(top);
  survey.fit(top, MAX_COPIED_BYTES, (folder) => weights.get(folder) ?? 0);
  pace.progress = () => `${writer.savedCount.toLocaleString("en")} files saved`;
  const tree = await writer.save(top);
  contents.commit();

  const hasNewLimits = [...survey.oversized].some(([key, found]) => earlier.oversized.get(key) !== found);
  const unsaved = hasNewLimits ? Infinity : earlier.unsaved + writer.readCount + writer.recordCount;
  store.lastScan = { folders: writer.saved, oversized: survey.oversized, unsaved, takenMs };
  if (writer.readCount > WORTH_SAVING) saveScan(store);
  return tree;
}
