import type { Stats } from "node:fs";

// A stamp is four numbers that change whenever a file does. A folder's lie end to end in one array, with its own first,
// because an object for each of 100,000 files would cost more than asking the system for them.

const FIELDS = 4;

/** The coarsest clock that a common file system has. */
const TICK_MS = 2000;

/** In place of the time of a file that changed just now, and could change again within the same tick. It equals nothing. */
const UNSETTLED = Number.NaN;

/** The place of a folder's own stamp. Its entries' are numbered from 0. */
export const OWN = -1;

export type Stamps = number[] | Float64Array;

const startOf = (index: number) => (index + 1) * FIELDS;

export const stampsLength = (entries: number): number => startOf(entries);

export const newStamps = (entries: number): Stamps => new Array(startOf(entries)).fill(UNSETTLED);

/** Without `stats`, the entry has gone. */
export function setStamp(stamps: Stamps, index: number, stats: Stats | undefined, nowMs: number): void {
  const start = startOf(index);
  stamps[start] = stats && stats.ctimeMs <= nowMs - TICK_MS ? stats.ctimeMs : UNSETTLED;
  stamps[start + 1] = stats?.mtimeMs ?? 0;
  stamps[start + 2] = stats?.size ?? 0;
  stamps[start + 3] = stats?.ino ?? 0;
}

export function hasStamp(stamps: Stamps, index: number, stats: Stats): boolean {
  const start = startOf(index);
  return (
    stamps[start] === stats.ctimeMs &&
    stamps[start + 1] === stats.mtimeMs &&
    stamps[start + 2] === stats.size &&
    stamps[start + 3] === stats.ino
  );
}

export function isSameStamp(left: Stamps, leftIndex: number, right: Stamps, rightIndex: number): boolean {
  for (let field = 0; field < FIELDS; field++)
    if (left[startOf(leftIndex) + field] !== right[startOf(rightIndex) + field]) return false;
  return true;
}

export type FileStamp = Pick<Stats, "mtimeMs" | "size" | "ino">;

export function stampAt(stamps: Stamps, index: number): FileStamp {
  const start = startOf(index);
  return { mtimeMs: stamps[start + 1] ?? 0, size: stamps[start + 2] ?? 0, ino: stamps[start + 3] ?? 0 };
}
