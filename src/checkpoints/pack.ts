import { appendFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { bytesAt } from "../core/files.ts";
import { parseJson } from "../core/formats/json.ts";
import { MIB } from "../core/limits.ts";
import { randomId } from "../sessions/session.ts";

// A pack is many contents end to end, then their table as JSON, then the table's length in four bytes.
// Creating a file costs several times as much as filling it, and most source files are small.

export const PACK_EXTENSION = ".pack";
const LENGTH_BYTES = 4;

type Table = [hash: string, size: number][];

export interface PackSlot {
  path: string;
  offset: number;
  size: number;
}

export function readSlot({ path, offset, size }: PackSlot): Buffer {
  return bytesAt(path, offset, size);
}

/** Where each of a pack's contents lies. A damaged pack has none. */
export function slotsIn(path: string): [hash: string, slot: PackSlot][] {
  const end = statSync(path).size - LENGTH_BYTES;
  if (end < 0) return [];
  const length = readSlot({ path, offset: end, size: LENGTH_BYTES }).readUInt32BE();
  if (length > end) return [];
  const table = parseJson(readSlot({ path, offset: end - length, size: length }).toString());
  let next = 0;
  return (Array.isArray(table) ? (table as Table) : []).map(([hash, size]) => {
    const offset = next;
    next += size;
    return [hash, { path, offset, size }];
  });
}

/** Nothing that is added can be read until `finish`. */
export class PackWriter {
  readonly #path: string;
  readonly #sizes = new Map<string, number>();
  #waiting: Buffer[] = [];
  #waitingBytes = 0;

  constructor(folder: string) {
    this.#path = join(folder, randomId(16));
  }

  add(hash: string, content: Buffer): void {
    if (this.#sizes.has(hash)) return;
    this.#sizes.set(hash, content.length);
    this.#waiting.push(content);
    this.#waitingBytes += content.length;
    if (this.#waitingBytes > MIB) this.#write();
  }

  finish(): void {
    const table = Buffer.from(JSON.stringify([...this.#sizes] satisfies Table));
    const length = Buffer.alloc(LENGTH_BYTES);
    length.writeUInt32BE(table.length);
    this.#waiting.push(table, length);
    this.#write();
    renameSync(this.#path, `${this.#path}${PACK_EXTENSION}`);
  }

  discard(): void {
    rmSync(this.#path, { force: true });
  }

  #write(): void {
    appendFileSync(this.#path, Buffer.concat(this.#waiting), { mode: 0o600 });
    this.#waiting = [];
    this.#waitingBytes = 0;
  }
}
