import { chmodSync, constants, copyFileSync, readFileSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { blobId, digest } from "../core/digest.ts";
import { CLIError } from "../core/errors.ts";
import { storedNames } from "../core/files.ts";
import { MIB } from "../core/limits.ts";
import { type CheckpointItem, type FolderEntries, formatEntries, parseEntries } from "./item.ts";
import type { Pace } from "./pace.ts";
import { PACK_EXTENSION, type PackSlot, PackWriter, readSlot, slotsIn } from "./pack.ts";
import { replaceFile, replaceWith } from "./replace.ts";

/** From this size, a content is a file of its own, which the file system may clone without copying. */
const OWN_FILE_BYTES = MIB / 4;
const OWN_EXTENSION = ".whole";

const MAX_REMEMBERED_FOLDERS = 2000;

/** Version 1 named a content by this much of its SHA-256. */
const FIRST_NAME_LENGTH = 32;

/** A content has the name that git gives it, so that a file that git holds need not be read to be named. */
const hasName = (content: Buffer, hash: string) =>
  hash.length === FIRST_NAME_LENGTH ? digest(content).startsWith(hash) : blobId(content) === hash;

/** Belay's own copies of a project's files and folders, by hash. Its sessions share them. */
export class ContentStore {
  /** Since they were last counted in the ledger. */
  addedBytes = 0;
  readonly #folder: string;
  readonly #entries = new Map<string, FolderEntries>();
  readonly #slots = new Map<string, PackSlot>();
  /** The files whose contents are in `#slots`. */
  readonly #listed = new Set<string>();
  #isListedInFull = false;
  #pack: PackWriter | undefined;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** `stored` is a hash that is known to be kept, and `source` the file that the content was read from. */
  add(content: Buffer, stored?: string, source?: string): string {
    const hash = blobId(content);
    if (hash === stored) return hash;
    this.addedBytes += content.length;
    if (source && content.length >= OWN_FILE_BYTES) this.#clone(source, hash, content);
    else this.#addToPack(hash, content);
    return hash;
  }

  addFolder(entries: FolderEntries, stored?: string): string {
    const hash = this.add(Buffer.from(formatEntries(entries)), stored);
    this.#remember(hash, entries);
    return hash;
  }

  /** Makes what was added last. Nothing on disk may refer to it before this. */
  commit(): void {
    this.#pack?.finish();
    this.#pack = undefined;
    this.#isListedInFull = false;
  }

  /** Drops what was not committed. Other processes may add to the folder before it is next used. */
  release(): void {
    this.#pack?.discard();
    this.#pack = undefined;
    this.#isListedInFull = false;
  }

  get fileCount(): number {
    return storedNames(this.#folder).length;
  }

  sizeOf(hash: string): number | undefined {
    return this.#slotOf(hash)?.size;
  }

  /** Undefined if it is missing or damaged. */
  read(hash: string): Buffer | undefined {
    const slot = this.#slotOf(hash);
    const content = slot && readSlot(slot);
    return content && hasName(content, hash) ? content : undefined;
  }

  /** A folder's record. Undefined if it is missing or damaged. */
  readFolder(hash: string): FolderEntries | undefined {
    const known = this.#entries.get(hash);
    const content = known ? undefined : this.read(hash);
    return content ? this.#remember(hash, parseEntries(content.toString())) : known;
  }

  /** Anything but a folder has none. */
  entriesOf(item: CheckpointItem | undefined): FolderEntries {
    const entries = item?.kind === "folder" ? this.readFolder(item.hash) : new Map();
    if (entries) return entries;
    throw new CLIError("DAMAGED_FILE", `Part of this checkpoint is missing from ${this.#folder}.`);
  }

  /** Deletes all else, and merges the small packs. */
  async keepOnly(wanted: ReadonlySet<string>, pace: Pace): Promise<void> {
    const unplaced = new Set(wanted);
    const obsolete: string[] = [];
    for (const path of this.#paths()) {
      const slots = this.#slotsIn(path);
      const needed = slots.filter(([hash]) => unplaced.delete(hash));
      const isWorthKeeping = needed.length === slots.length && statSync(path).size >= OWN_FILE_BYTES;
      if (needed.length && isWorthKeeping) continue;
      for (const [hash, slot] of needed) {
        this.#addToPack(hash, readSlot(slot));
        if (pace.isDue) await pace.pause();
      }
      obsolete.push(path);
      // On a full disk, this makes the room that the rest needs.
      if (needed.length === 0) rmSync(path);
    }
    this.commit();
    for (const path of obsolete) rmSync(path, { force: true });
    for (const known of [this.#entries, this.#slots, this.#listed]) known.clear();
  }

  #remember(hash: string, entries: FolderEntries): FolderEntries {
    if (this.#entries.size >= MAX_REMEMBERED_FOLDERS) this.#entries.clear();
    this.#entries.set(hash, entries);
    return entries;
  }

  #addToPack(hash: string, content: Buffer): void {
    this.#pack ??= new PackWriter(this.#folder);
    this.#pack.add(hash, content);
  }

  /** A clone takes no room where the file system can share blocks, and is a plain copy elsewhere. */
  #clone(source: string, hash: string, content: Buffer): void {
    const path = join(this.#folder, `${hash}${OWN_EXTENSION}`);
    replaceWith(path, (temporary) => {
      try {
        copyFileSync(source, temporary, constants.COPYFILE_FICLONE);
        chmodSync(temporary, 0o600);
        if (readFileSync(temporary).equals(content)) return;
      } catch {
        // The source may have gone since it was read, or changed.
      }
      replaceFile(temporary, content);
    });
  }

  #paths(): string[] {
    return storedNames(this.#folder).map((name) => `${this.#folder}/${name}`);
  }

  #slotsIn(path: string): [string, PackSlot][] {
    if (path.endsWith(PACK_EXTENSION)) return slotsIn(path);
    // Anything else was left by a process that was killed while it wrote.
    if (!path.endsWith(OWN_EXTENSION)) return [];
    return [[basename(path, OWN_EXTENSION), { path, offset: 0, size: statSync(path).size }]];
  }

  #slotOf(hash: string): PackSlot | undefined {
    if (this.#slots.has(hash) || this.#isListedInFull) return this.#slots.get(hash);
    for (const path of this.#paths().filter((each) => !this.#listed.has(each))) {
      this.#listed.add(path);
      for (const [name, slot] of this.#slotsIn(path)) this.#slots.set(name, slot);
    }
    this.#isListedInFull = true;
    return this.#slots.get(hash);
  }
}
