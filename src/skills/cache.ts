import { readFileSync } from "node:fs";
import { deserialize, serialize } from "node:v8";
import { writeWhole } from "../core/write-file.ts";

// V8's own format keeps typed arrays as they are in memory, so megabytes of them load without being parsed.

/** Undefined if it is missing, damaged, or from another version of Belay or Node: it is then made again. */
export function readCache<Cached extends { version: number }>(
  path: string,
  version: Cached["version"],
): Cached | undefined {
  try {
    const cached = deserialize(readFileSync(path)) as Cached;
    return cached.version === version ? cached : undefined;
  } catch {
    return undefined;
  }
}

export function writeCache(path: string, cached: { version: number }): void {
  try {
    writeWhole(path, serialize(cached), 0o600);
  } catch {
    // With a full disk or a read-only home, a search is slower but still right.
  }
}
