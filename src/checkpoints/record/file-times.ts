// What the times of the files that a command changed tell of where they came from, and of who changed them.

import { lstatSync, type Stats } from "node:fs";
import { ifReadable } from "../../core/files.ts";
import { contentOf, type PathChange, stampIn } from "../item.ts";
import { stampText } from "../scan/capture.ts";
import type { FileStamp } from "../scan/stamps.ts";

/** A file's times come from a clock that lags the system's by up to this much. */
export const LAG_MS = 10;

interface Command {
  startedMs: number;
  /** It may have moved a file from another disk, which keeps only its time of modification. */
  mayMove: boolean;
  /** How the scan before it found a file. */
  stampOf?(path: string): FileStamp | undefined;
}

/** The files that a command left which are older than it, and came from no place that the scan before it covered. */
function findArrivals(changes: PathChange[], { startedMs, mayMove, stampOf }: Command): string[] {
  const before = changes.flatMap(({ path, from }) => (from?.kind === "file" && stampOf?.(path)) || []);
  const inodes = new Set(before.map(({ ino }) => ino));
  // Compressors pass a file's time on, some of them in whole seconds.
  const times = new Set(before.flatMap(({ mtimeMs }) => [mtimeMs, mtimeMs - (mtimeMs % 1000)]));

  function hasArrived({ ino, birthtimeMs, mtimeMs, ctimeMs }: Stats): boolean {
    const isOld = (timeMs: number) => timeMs > 0 && timeMs < Math.min(startedMs - LAG_MS, ctimeMs);
    if (isOld(birthtimeMs)) return !inodes.has(ino);
    return mayMove && isOld(mtimeMs) && !times.has(mtimeMs);
  }

  const isWritten = ({ from, to }: PathChange) =>
    from?.kind !== "skipped" &&
    (to?.kind === "file" ? to.hash !== contentOf(from) : stampIn(to) !== undefined);
  return changes
    .filter(isWritten)
    .flatMap(({ path }) => (ifReadable(() => hasArrived(lstatSync(path))) ? [path] : []));
}

function onlyOneWith<Value>(
  values: Value[],
  keyOf: (value: Value) => string | undefined,
): Map<string | undefined, Value | undefined> {
  const found = new Map<string | undefined, Value | undefined>();
  for (const value of values) found.set(keyOf(value), found.has(keyOf(value)) ? undefined : value);
  found.delete(undefined);
  return found;
}

/** The skipped files that went, and whose size and time an arrival has. Its copy is theirs, so they can be put back. */
function findMoves(changes: PathChange[], arrived: string[]): PathChange[] {
  const paths = new Set(arrived);
  const copied = changes.filter(({ path, to }) => paths.has(path) && to?.kind === "file");
  const arrivals = onlyOneWith(copied, ({ path }) => ifReadable(() => stampText(lstatSync(path))));
  const departures = onlyOneWith(changes, ({ from }) => stampIn(from));
  return [...departures].flatMap(([stamp, departure]) => {
    const item = arrivals.get(stamp)?.to;
    return departure && !departure.to && item ? [{ path: departure.path, from: item }] : [];
  });
}

/** Where the old files that a command left came from. Those in `arrived` came from nowhere that a scan saw. */
export function traceOrigins(
  changes: PathChange[],
  command: Command,
): { arrived: string[]; moved: PathChange[] } {
  const old = findArrivals(changes, command);
  const seenTimes = new Set(changes.map(({ from, to }) => (to ? undefined : stampIn(from)?.split("@")[1])));
  const arrived = old.filter((path) => !seenTimes.has(String(ifReadable(() => lstatSync(path).mtimeMs))));
  return { arrived, moved: findMoves(changes, old) };
}

/** The files that last changed within one of these times. */
export function changedWithin(changes: PathChange[], times: [fromMs: number, toMs: number][]): string[] {
  const isWithin = ({ ctimeMs }: Stats) => times.some(([fromMs, toMs]) => ctimeMs > fromMs && ctimeMs < toMs);
  // A file keeps its times when its folder is moved.
  const earlier = new Set(changes.map(({ from }) => contentOf(from)));
  const written = changes
    .filter(({ to }) => to?.kind === "file" && !earlier.has(to.hash))
    .map(({ path }) => path);
  return written.filter((path) => ifReadable(() => isWithin(lstatSync(path))));
}
