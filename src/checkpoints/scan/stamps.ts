import type { Stats } from "node:fs";

// A stamp is four numbers that change whenever a file does. A folder's lie end to end in one array,
// because an object for each of 20,000 files would cost more than asking the system for them.

const FIELDS = 4;

/** The coarsest clock that a common file system has. */
const TICK_MS = 2000;

/** In place of the time of a file that changed just now, and could change again within the same tick. */
const UNSETTLED = Number.NaN;

export const newStamps = (count: number): number[] => new Array(count * FIELDS).fill(UNSETTLED);

export function setStamp(stamps: number[], index: number, stats: Stats, nowMs: number): void {
  const start = index * FIELDS;
  stamps[start] = stats.ctimeMs > nowMs - TICK_MS ? UNSETTLED : stats.ctimeMs;
  stamps[start + 1] = stats.mtimeMs;
  stamps[start + 2] = stats.size;
  stamps[start + 3] = stats.ino;
}

export type FileStamp = Pick<Stats, "mtimeMs" | "size" | "ino">;

export function stampAt(stamps: number[], index: number): FileStamp {
  const [, mtimeMs = 0, size = 0, ino = 0] = stamps.slice(index * FIELDS, (index + 1) * FIELDS);
  return { mtimeMs, size, ino };
}

/** An unsettled stamp matches nothing. */
export function isSameStamp(left: number[], leftIndex: number, right: number[], rightIndex: number) {
  for (let field = 0; field < FIELDS; field++)
    if (left[leftIndex * FIELDS + field] !== right[rightIndex * FIELDS + field]) return false;
  return true;
}

export function isSameStamps(left: number[], right: number[]): boolean {
  if (left.length !== right.length) return false;
  for (let index = 0; index < left.length; index++) if (left[index] !== right[index]) return false;
  return true;
}
