import { dirname } from "node:path";
import { realPath } from "../core/files.ts";
import { isInside } from "../core/folders.ts";
import { capture, PERMISSION_BITS } from "./capture.ts";
import { itemInTree } from "./compare.ts";
import type { ContentStore } from "./contents.ts";
import { type CheckpointItem, type FolderEntries, type ItemsByPath, MIB, type Snapshot } from "./item.ts";
import { readScanCache, type SavedFolder, type ScanCache, writeScanCache } from "./scan-cache.ts";
import { isSameStamp, isSameStamps } from "./stamps.ts";
import type { CheckpointStore } from "./store.ts";
import { isRepositoryData, MAX_FILE_BYTES, type Surveyed, survey } from "./survey.ts";

/** As much as Write and Edit can change. */
const MAX_TOUCHED_BYTES = 32 * MIB;

/** Reads only the files whose stamps have changed. */
function entriesOf(
  folder: Surveyed,
  subfolders: Map<number, CheckpointItem>,
  before: SavedFolder | undefined,
  contents: ContentStore,
): FolderEntries {
  const earlierItems = new Map(JSON.parse(before?.text ?? "[]") as FolderEntries);
  const earlierPlaces = new Map(before?.names.map((name, index) => [name, index]));

  function fileAt(name: string, index: number): CheckpointItem | undefined {
    const previous = earlierItems.get(name);
    const skip = folder.skipped.get(index);
    const place = earlierPlaces.get(name) ?? -1;
    const isUnchanged =
      before && before.skipped.get(place) === skip && isSameStamp(before.stamps, place, folder.stamps, index);
    if (isUnchanged && previous?.kind === "file") return previous;
    return capture(`${folder.path}/${name}`, contents, { maxBytes: MAX_FILE_BYTES, skip, previous });
  }

  return folder.names.flatMap((name, index): FolderEntries => {
    const item = subfolders.get(index) ?? fileAt(name, index);
    return item ? [[name, item]] : [];
  });
}

function scanTree({ scope, folder: storeFolder, contents }: CheckpointStore): CheckpointItem {
  if (isInside(scope.home, scope.root)) return { kind: "skipped", why: "home" };
  const earlier = readScanCache(storeFolder);
  const top = survey(scope, earlier);
  if (!top) return { kind: "skipped", why: "huge" };
  const saved: ScanCache = new Map();
  let changedFolders = 0;

  function save(folder: Surveyed): CheckpointItem {
    const { path, mode, folders, names, ownStamp, stamps, rulesKey, skipped } = folder;
    const changedBefore = changedFolders;
    const subfolders = new Map([...folders].map(([index, subfolder]) => [index, save(subfolder)]));
    let record = earlier.get(path);
    const isUnchanged =
      changedFolders === changedBefore &&
      record?.rulesKey === rulesKey &&
      isSameStamps(record.ownStamp, ownStamp) &&
      isSameStamps(record.stamps, stamps);
    if (!record || !isUnchanged) {
      const text = JSON.stringify(entriesOf(folder, subfolders, record, contents));
      const hash = contents.add(Buffer.from(text), record?.hash);
      record = { names, ownStamp, stamps, rulesKey, skipped, text, hash };
      changedFolders++;
    }
    saved.set(path, record);
    contents.rememberFolder(record.hash, record.text);
    return { kind: "folder", mode: mode & PERMISSION_BITS, hash: record.hash };
  }

  const tree = save(top);
  contents.commit();
  // In a large project, reading a few files again next time costs less than writing the cache.
  const isWorthWriting = changedFolders > saved.size / 50 || contents.hashedBytes > MIB / 4;
  if (isWorthWriting) writeScanCache(storeFolder, saved);
  return tree;
}

/** Stores single files, ignored or not, and wherever they are. `previous` is what was last stored of them. */
export function captureFiles(
  { contents }: CheckpointStore,
  paths: string[],
  previous: ItemsByPath = {},
): ItemsByPath {
  function itemAt(path: string): CheckpointItem | undefined {
    // What a link further up leads to is not this file.
    if (realPath(dirname(path)) !== dirname(path)) return undefined;
    const skip = path.split("/").some(isRepositoryData) ? "repository" : undefined;
    return capture(path, contents, { maxBytes: MAX_TOUCHED_BYTES, skip, previous: previous[path] });
  }
  const files = Object.fromEntries(paths.map((path) => [path, itemAt(path) ?? null]));
  contents.commit();
  return files;
}

/** The project as it is now, with those of the `touched` files that lie beyond it. */
export function takeSnapshot(
  store: CheckpointStore,
  touched: ItemsByPath,
  last: Snapshot | undefined,
): Snapshot {
  const tree = scanTree(store);
  const beyond = Object.keys(touched).filter((path) => itemInTree(store, tree, path)?.kind === "skipped");
  return { tree, others: captureFiles(store, beyond, { ...touched, ...last?.others }) };
}
