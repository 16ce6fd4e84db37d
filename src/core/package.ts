import { join } from "node:path";

declare const BELAY_VERSION: string;

/** Filled in by the build, from package.json. */
export const VERSION = BELAY_VERSION;

/** A file that ships with Belay. This module is two folders deep both as source and when bundled. */
export function packageFile(...parts: string[]): string {
  return join(import.meta.dirname, "..", "..", ...parts);
}
