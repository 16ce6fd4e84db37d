// Reads git's index: https://git-scm.com/docs/index-format. Git itself gives the times in it only as debugging text.

import type { Stats } from "node:fs";

const HEADER_BYTES = 12;
const FIELD = { ctime: 0, mtime: 8, inode: 20, mode: 24, size: 36, id: 40 };
const EXTENDED_FLAG = 0x4000;
const NAME_LENGTH_MASK = 0xfff;
const ASSUMED_UNCHANGED_FLAG = 0x8000;
/** These two are among the extended flags. */
const SKIPPED_FLAG = 0x4000;
const INTENDED_FLAG = 0x2000;

/** Node gives a time as a float of milliseconds, which is this exact. */
const PRECISION_MS = 0.001;

export interface IndexEntry {
  path: string;
  id: string;
  /** In octal, as a tree has it. */
  mode: string;
  size: number;
  modifiedMs: number;
  /** Above 0 in a conflict. */
  stage: number;
  /** Git was told not to look at the file. */
  isSkipped: boolean;
  /** It was added with `-N`, so it has no content yet. */
  isIntended: boolean;
}

/** One file of entries, sorted by path. Only their places are read at first, since most scans look up just a few. */
export class IndexFile {
  readonly count: number;
  /** The file that holds the other entries, if this is a split index. */
  readonly sharedName: string | undefined;
  readonly #starts: Uint32Array;
  readonly #nameStarts: Uint32Array;
  /** Version 4 stores only how each name differs from the last, so its names are spelled out. */
  readonly #spelled: Buffer[] = [];
  #next = 0;

  /** Throws if the bytes are no index. */
  constructor(
    private readonly bytes: Buffer,
    private readonly writtenMs: number,
    private readonly idBytes: number,
  ) {
    const version = bytes.readUInt32BE(4);
    this.count = bytes.readUInt32BE(8);
    if (bytes.toString("latin1", 0, 4) !== "DIRC" || version > 4 || this.count > bytes.length / FIELD.id)
      throw new Error("This is not a git index");
    this.#starts = new Uint32Array(this.count);
    this.#nameStarts = new Uint32Array(this.count);
    let start = HEADER_BYTES;
    for (let entry = 0; entry < this.count; entry++) {
      const flags = bytes.readUInt16BE(start + FIELD.id + idBytes);
      const nameStart = start + FIELD.id + idBytes + (flags & EXTENDED_FLAG ? 4 : 2);
      this.#starts[entry] = start;
      this.#nameStarts[entry] = nameStart;
      const length = flags & NAME_LENGTH_MASK;
      const nameEnd = length < NAME_LENGTH_MASK ? nameStart + length : bytes.indexOf(0, nameStart);
      start = version === 4 ? this.#spell(nameStart) : start + ((nameEnd - start + 8) & ~7);
    }
    this.sharedName = this.#findShared(start);
  }

  /** Undefined past the last entry. */
  pathOf(entry: number): string | undefined {
    if (entry >= this.count) return undefined;
    const start = this.#nameStarts[entry] as number;
    return (
      this.#spelled[entry]?.toString() ?? this.bytes.toString("utf8", start, this.bytes.indexOf(0, start))
    );
  }

  idOf(entry: number): string {
    const start = (this.#starts[entry] as number) + FIELD.id;
    return this.bytes.toString("hex", start, start + this.idBytes);
  }

  entryAt(entry: number): IndexEntry {
    const flagsStart = (this.#starts[entry] as number) + FIELD.id + this.idBytes;
    const flags = this.bytes.readUInt16BE(flagsStart);
    const extended = flags & EXTENDED_FLAG ? this.bytes.readUInt16BE(flagsStart + 2) : 0;
    return {
      path: this.pathOf(entry) ?? "",
      id: this.idOf(entry),
      mode: this.#number(entry, FIELD.mode).toString(8),
      size: this.#number(entry, FIELD.size),
      modifiedMs: this.#time(entry, FIELD.mtime),
      stage: (flags >> 12) & 3,
      isSkipped: Boolean(flags & ASSUMED_UNCHANGED_FLAG || extended & SKIPPED_FLAG),
      isIntended: Boolean(extended & INTENDED_FLAG),
    };
  }

  /** Whether a file is just as it was when git read it. No flag or setting of git's has a say in this. */
  isUnchanged(entry: number, { ctimeMs, mtimeMs, size, ino }: Stats): boolean {
    return (
      this.#number(entry, FIELD.size) === size &&
      this.#number(entry, FIELD.inode) === ino % 2 ** 32 &&
      Math.abs(this.#time(entry, FIELD.ctime) - ctimeMs) < PRECISION_MS &&
      Math.abs(this.#time(entry, FIELD.mtime) - mtimeMs) < PRECISION_MS &&
      // It could have changed again within the tick in which the index was written.
      ctimeMs < this.writtenMs
    );
  }

  /** The first entry whose path is not before `path`. */
  firstFrom(path: string): number {
    const wanted = Buffer.from(path);
    let [low, high] = [0, this.count];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#isBefore(middle, wanted)) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** A walk asks for paths in almost the index's order, so the entry after the last that was found is tried first. */
  find(path: string): number | undefined {
    const isNext = this.pathOf(this.#next) === path;
    const entry = isNext ? this.#next : this.firstFrom(path);
    if (!isNext && this.pathOf(entry) !== path) return undefined;
    this.#next = entry + 1;
    return entry;
  }

  #isBefore(entry: number, path: Buffer): boolean {
    const spelled = this.#spelled[entry];
    if (spelled) return spelled.compare(path) < 0;
    // A name ends in NUL, so one that is shorter differs there.
    const start = this.#nameStarts[entry] as number;
    for (let index = 0; index < path.length; index++) {
      const difference = (this.bytes[start + index] as number) - (path[index] as number);
      if (difference) return difference < 0;
    }
    return false;
  }

  #number(entry: number, field: number): number {
    return this.bytes.readUInt32BE((this.#starts[entry] as number) + field);
  }

  #time(entry: number, field: number): number {
    return this.#number(entry, field) * 1000 + this.#number(entry, field + 4) / 1e6;
  }

  /** Reads how much of the last name to drop, and what to add. Returns where the next entry starts. */
  #spell(start: number): number {
    let position = start;
    let dropped = -1;
    for (let byte = 0x80; byte & 0x80; position++) {
      byte = this.bytes.readUInt8(position);
      dropped = ((dropped + 1) << 7) | (byte & 0x7f);
    }
    const last = this.#spelled.at(-1) ?? Buffer.alloc(0);
    const end = this.bytes.indexOf(0, position);
    this.#spelled.push(
      Buffer.concat([last.subarray(0, last.length - dropped), this.bytes.subarray(position, end)]),
    );
    return end + 1;
  }

  #findShared(extensionsStart: number): string | undefined {
    const { bytes, idBytes } = this;
    for (
      let start = extensionsStart;
      start + 8 < bytes.length - idBytes;
      start += 8 + bytes.readUInt32BE(start + 4)
    )
      if (bytes.toString("latin1", start, start + 4) === "link")
        return `sharedindex.${bytes.toString("hex", start + 8, start + 8 + idBytes)}`;
    return undefined;
  }
}
