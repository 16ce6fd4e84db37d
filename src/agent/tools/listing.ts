import { relative } from "node:path";
import { isInside } from "../../core/folders.ts";

/** Relative inside the working directory, which saves tokens on every line of a listing. */
export function shownPath(path: string, { cwd }: { cwd: string }): string {
  return isInside(path, cwd) ? relative(cwd, path) : path;
}
