import type { Stats } from "node:fs";

// A stamp is four numbers that change whenever a file does. A folder's lie end to end in one array,
// because an object for each of 20,000 files would cost more than asking the system for them.

const FIELDS = 4;

/** The coarsest clock that a common file system has. */
const TICK_MS = 2000;

export const newStamps = (count: number): number[] => new Array(count * FIELDS).fill(Number.NaN);

/** A file that changed just before `nowMs` could change again within the same tick, so it gets no stamp. */
export function setStamp(stamps: number[], index: number, stats: Stats, nowMs: number): void {
  if (stats.ctimeMs > nowMs - TICK_MS) return;
  const start = index * FIELDS;
  stamps[start] = stats.ctimeMs;
  stamps[start + 1] = stats.mtimeMs;
  stamps[start + 2] = stats.size;
  stamps[start + 3] = stats.ino;
}

/** A missing stamp matches nothing. */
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
