import { chmodSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { randomId } from "../sessions/session.ts";

/** Has `make` create something beside `path`, and moves it there. A link at `path` is replaced, not followed. */
export function replaceWith(path: string, make: (temporary: string) => void): void {
  const temporary = join(dirname(path), `.belay-${randomId(10)}.tmp`);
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
