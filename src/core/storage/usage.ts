import { lstatSync, type Stats } from "node:fs";
import { readablePaths } from "../files.ts";
import { DAY_MS } from "../limits.ts";

export const isOlder = (timeMs: number, days: number): boolean => Date.now() - timeMs > days * DAY_MS;

/** Every file and link at or below the paths. Links are not followed. */
function* filesAt(paths: string[]): Generator<Stats> {
  for (const path of paths) {
    let stats: Stats;
    try {
      stats = lstatSync(path);
    } catch {
      continue;
    }
    if (stats.isDirectory()) yield* filesAt(readablePaths(path));
    else yield stats;
  }
}

/** The bytes that removing the paths would free. A file that has a hard link elsewhere, as to git's own, frees none. */
export function bytesHeld(paths: string[]): number {
  const linksSeen = new Map<number, number>();
  let bytes = 0;
  for (const stats of filesAt(paths)) {
    const seen = (linksSeen.get(stats.ino) ?? 0) + 1;
    if (stats.nlink > 1) linksSeen.set(stats.ino, seen);
    if (stats.isFile() && seen >= stats.nlink) bytes += stats.size;
  }
  return bytes;
}

function latestOf(paths: string[], timeOf: (stats: Stats) => number): number {
  let latest = 0;
  for (const stats of filesAt(paths)) latest = Math.max(latest, timeOf(stats));
  return latest;
}

/** When a file at or below the paths was last written, or 0 if there is none. */
export const lastWritten = (paths: string[]): number => latestOf(paths, ({ mtimeMs }) => mtimeMs);

/** As `lastWritten`, but a read counts too, where the disk records it. */
export const lastUsed = (paths: string[]): number =>
  latestOf(paths, ({ mtimeMs, atimeMs }) => Math.max(mtimeMs, atimeMs));

const UNITS = ["B", "kB", "MB", "GB", "TB"];

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), UNITS.length - 1);
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${UNITS[power]}`;
}
