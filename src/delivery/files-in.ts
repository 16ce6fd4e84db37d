import { readdirSync } from "node:fs";
import { join } from "node:path";

/** Every file and link below a folder, sorted. Links are not followed, and folders named in `skip` not entered. */
export function filesIn(folder: string, skip?: RegExp): string[] {
  const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    if (!entry.isDirectory()) return entry.isFile() || entry.isSymbolicLink() ? [path] : [];
    return skip?.test(entry.name) ? [] : filesIn(path, skip);
  });
}
