import { existsSync, lstatSync } from "node:fs";
import { basename, join } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { messageOf } from "../core/errors.ts";
import { storedNames } from "../core/files.ts";
import { readConfigText } from "../core/formats/config-file.ts";
import type { MemoryContext } from "./context.ts";
import { readEntry, type StoredMemory } from "./entry.ts";
import { type MemoryScope, memoryFolder } from "./scopes.ts";

export const INDEX_FILE = "MEMORY.md";

/** A line of the index that stands for a file beside it. */
const LISTED = /^\s*[-*] \[.*?\]\((?:\.\/)?([^/:]+?\.md)\)/;

/** A file that cannot be read is left out, with a warning, and left alone. */
export function readFolder(context: MemoryContext, folder: string, scope: MemoryScope): StoredMemory[] {
  const names = storedNames(folder);
  return names
    .filter((name) => name.endsWith(".md") && !name.startsWith(".") && name !== INDEX_FILE)
    .sort()
    .flatMap((name) => {
      try {
        return readEntry(join(folder, name), scope) ?? [];
      } catch (error) {
        context.warn(`A memory is left out. ${messageOf(error)}`);
        return [];
      }
    });
}

/** Oldest first. */
export function readScope(context: MemoryContext, scope: MemoryScope): StoredMemory[] {
  const entries = readFolder(context, memoryFolder(context, scope), scope);
  return entries.sort((a, b) => Date.parse(a.savedAt) - Date.parse(b.savedAt));
}

function lineOf({ path, description }: StoredMemory): string {
  const file = basename(path);
  const target = file
    .replace(/[\s%:]/g, encodeURIComponent)
    .replaceAll("(", "%28")
    .replaceAll(")", "%29");
  return `- [${file.replace(/\s/g, " ")}](${target}) — ${description}`;
}

/** The index as it is stored. Throws if it is not valid text. */
export function storedIndex(folder: string): string[] {
  const path = join(folder, INDEX_FILE);
  const text = lstatSync(path, { throwIfNoEntry: false })?.isFile()
    ? readConfigText(path)?.trim()
    : undefined;
  return text ? text.split(/\r\n?|\n/) : [];
}

/**
 * The index as the entries now have it, whatever has been done to them by hand. The stored one keeps its order,
 * and any other lines that a person wrote in it.
 */
export function indexLines(folder: string, stored: string[], entries: StoredMemory[]): string[] {
  const byFile = new Map(entries.map((entry) => [basename(entry.path), entry]));
  const unlisted = new Set(entries);
  const kept = stored.flatMap((line) => {
    const [, target] = LISTED.exec(line) ?? [];
    if (target === undefined) return [line];
    const file = percentDecode(target);
    const entry = byFile.get(file);
    if (entry) return unlisted.delete(entry) ? [lineOf(entry)] : [];
    return existsSync(join(folder, file)) ? [line] : [];
  });
  return [...kept, ...[...unlisted].map(lineOf)];
}
