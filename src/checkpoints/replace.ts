import { chmodSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { shortHash } from "../core/text.ts";

/** Where a path's replacement is made. It is always the same, so that what a kill left can be found. */
export const draftOf = (path: string): string =>
  join(dirname(path), `.belay-${shortHash(basename(path))}.tmp`);

/** Has `make` create something beside `path`, and moves it there. A link at `path` is replaced, not followed. */
export function replaceWith(path: string, make: (temporary: string) => void): void {
  const temporary = draftOf(path);
  rmSync(temporary, { force: true });
  try {
    make(temporary);
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

export function replaceFile(path: string, content: string | Uint8Array, mode = 0o600): void {
  replaceWith(path, (temporary) => {
    writeFileSync(temporary, content, { flag: "wx", mode: 0o600 });
    chmodSync(temporary, mode);
  });
}
