import { chmodSync, constants, copyFileSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { newHash } from "../core/digest.ts";
import { CLIError } from "../core/errors.ts";
import { type CheckpointItem, type FolderEntries, MIB } from "./item.ts";
import { PACK_EXTENSION, type PackSlot, PackWriter, placesIn, readPlace } from "./pack.ts";
import { replaceFile, replaceWith } from "./replace.ts";

/** From this size, a content is a file of its own, which the file system may clone without copying. */
const OWN_FILE_BYTES = MIB / 4;
const OWN_EXTENSION = ".whole";

const nameOf = (content: Buffer) => newHash().update(content).digest("hex").slice(0, 32);

/** The contents of a project's files and folders, by hash. Its sessions share them. */
export class ContentStore {
  /** Since this object was made. */
  addedBytes = 0;
  hashedBytes = 0;
  readonly #folder: string;
  readonly #folderTexts = new Map<string, string>();
  #pack: PackWriter | undefined;
  #places: Map<string, PackSlot> | undefined;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** `stored` is a hash that is known to be here, and `source` the file that the content was read from. */
  add(content: Buffer, stored?: string, source?: string): string {
    const hash = nameOf(content);
    this.hashedBytes += content.length;
    if (hash === stored) return hash;
    this.addedBytes += content.length;
    if (source && content.length >= OWN_FILE_BYTES) this.#clone(source, hash, content);
    else this.#addToPack(hash, content);
    return hash;
  }

  /** Spares reading the tables of every pack for a folder whose text is at hand. */
  rememberFolder(hash: string, text: string): void {
    this.#folderTexts.set(hash, text);
  }

  /** Makes what was added last. Nothing on disk may refer to it before this. */
  commit(): void {
    this.#pack?.finish();
    this.#pack = undefined;
    this.#places = undefined;
  }

  discard(): void {
    this.#pack?.discard();
  }

  sizeOf(hash: string): number | undefined {
    return this.#placeOf(hash)?.size;
  }

  /** Undefined if it is missing or damaged. */
  read(hash: string): Buffer | undefined {
    const place = this.#placeOf(hash);
    const content = place && readPlace(place);
    return content && nameOf(content) === hash ? content : undefined;
  }

  /** Anything but a folder has none. */
  entriesOf(item: CheckpointItem | undefined): Map<string, CheckpointItem> {
    if (item?.kind !== "folder") return new Map();
    const text = this.#folderTexts.get(item.hash) ?? this.read(item.hash)?.toString();
    if (text === undefined)
      throw new CLIError("DAMAGED_FILE", `Part of this checkpoint is missing from ${this.#folder}.`);
    return new Map(JSON.parse(text) as FolderEntries);
  }

  /** Deletes all else, and merges the small packs. */
  keepOnly(wanted: ReadonlySet<string>): void {
    const unplaced = new Set(wanted);
    const obsolete: string[] = [];
    for (const path of this.#paths()) {
      const places = this.#placesIn(path);
      const needed = places.filter(([hash]) => unplaced.delete(hash));
      const isWorthKeeping = needed.length === places.length && statSync(path).size >= OWN_FILE_BYTES;
      if (needed.length && isWorthKeeping) continue;
      for (const [hash, place] of needed) this.#addToPack(hash, readPlace(place));
      obsolete.push(path);
      // On a full disk, this makes the room that the rest needs.
      if (needed.length === 0) rmSync(path);
    }
    this.commit();
    for (const path of obsolete) rmSync(path, { force: true });
  }

  #addToPack(hash: string, content: Buffer): void {
    this.#pack ??= new PackWriter(this.#folder);
    this.#pack.add(hash, content);
  }

  #clone(source: string, hash: string, content: Buffer): void {
    const path = join(this.#folder, `${hash}${OWN_EXTENSION}`);
    replaceWith(path, (temporary) => {
      copyFileSync(source, temporary, constants.COPYFILE_FICLONE);
      chmodSync(temporary, 0o600);
      // The source may have changed since it was read.
      if (!readFileSync(temporary).equals(content)) replaceFile(temporary, content);
    });
  }

  #paths(): string[] {
    return readdirSync(this.#folder).map((name) => join(this.#folder, name));
  }

  #placesIn(path: string): [string, PackSlot][] {
    if (path.endsWith(PACK_EXTENSION)) return placesIn(path);
    // Anything else was left by a process that was killed while it wrote.
    if (!path.endsWith(OWN_EXTENSION)) return [];
    return [[basename(path, OWN_EXTENSION), { path, offset: 0, size: statSync(path).size }]];
  }

  #placeOf(hash: string): PackSlot | undefined {
    this.#places ??= new Map(this.#paths().flatMap((path) => this.#placesIn(path)));
    return this.#places.get(hash);
  }
}
