import { lstatSync, type Stats } from "node:fs";
import { contentOf, type PathChange } from "../item.ts";
import { attempt } from "../scan/capture.ts";
import type { FileStamp } from "../scan/stamps.ts";

/** A file's times come from a clock that lags the system's by up to this much. */
const LAG_MS = 10;

interface Command {
  startedMs: number;
  /** It may have moved a file from another disk, which keeps only its time of modification. */
  mayMove: boolean;
  /** How the scan before it found a file. */
  stampOf?(path: string): FileStamp | undefined;
}

/** The files that a command left which are older than it, and came from no place that the scan before it covered. */
export function findArrivals(changes: PathChange[], { startedMs, mayMove, stampOf }: Command): string[] {
  const before = changes.flatMap(({ path, from }) => (from?.kind === "file" && stampOf?.(path)) || []);
  const inodes = new Set(before.map(({ ino }) => ino));
  // Compressors pass a file's time on, some of them in whole seconds.
  const times = new Set(before.flatMap(({ mtimeMs }) => [mtimeMs, mtimeMs - (mtimeMs % 1000)]));

  function hasArrived({ ino, birthtimeMs, mtimeMs, ctimeMs }: Stats): boolean {
    const isOld = (timeMs: number) => timeMs > 0 && timeMs < Math.min(startedMs - LAG_MS, ctimeMs);
    if (isOld(birthtimeMs)) return !inodes.has(ino);
    return mayMove && isOld(mtimeMs) && !times.has(mtimeMs);
  }

  const written = changes.filter(
    ({ from, to }) => to?.kind === "file" && from?.kind !== "skipped" && to.hash !== contentOf(from),
  );
  return written.flatMap(({ path }) => (attempt(() => hasArrived(lstatSync(path))) ? [path] : []));
}
