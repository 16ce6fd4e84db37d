import { readdirSync } from "node:fs";
import { join } from "node:path";
import { configError } from "./errors.ts";
import { ifExists, realPath } from "./files.ts";

const MAX_FOLDERS = 2000;

/** The Markdown files in and below a folder, by their paths from it. Links are followed, each to a folder once. */
export function markdownFiles(folder: string, visited = new Set<string>(), top = folder): string[] {
  const entries = ifExists(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  if (entries.length === 0 || visited.has(realPath(folder))) return [];
  visited.add(realPath(folder));
  if (visited.size > MAX_FOLDERS)
    throw configError(top, `has over ${MAX_FOLDERS} folders, with those that its links lead to.`);
  return entries
    .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
    .flatMap((entry) => {
      if (entry.name.endsWith(".md") && !entry.isDirectory()) return entry.name;
      const below = entry.isFile() ? [] : markdownFiles(realPath(join(folder, entry.name)), visited, top);
      return below.map((name) => `${entry.name}/${name}`);
    })
    .sort();
}
