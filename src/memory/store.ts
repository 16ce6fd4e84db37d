import { lstatSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { CLIError, UsageError } from "../core/errors.ts";
import { realPath } from "../core/files.ts";
import { keepCheckout } from "../core/folders.ts";
import { withLock } from "../core/lock.ts";
import { secretScrubber } from "../core/secret-patterns.ts";
import { cut, didYouMean, oneLine, shortHash } from "../core/text.ts";
import { writeWhole } from "../core/write-file.ts";
import type { MemoryContext } from "./context.ts";
import { checkEntry, formatEntry, type MemoryEntry, type StoredMemory } from "./entry.ts";
import { INDEX_FILE, indexLines, readScope } from "./folder.ts";
import { MEMORY_SCOPES, type MemoryScope, type MemoryType, memoryFolder } from "./scopes.ts";

/** Even in three-byte characters, the file's name stays within what file systems take. */
const MAX_SLUG_LENGTH = 60;

export interface MemoryFilter {
  scope?: MemoryScope;
  type?: MemoryType;
  /** Words that must all occur in the name, description or content. */
  query?: string;
}

export const folded = (text: string): string => oneLine(text).normalize().toLowerCase();

/** The user's, then the project's, each oldest first. */
export function listMemories(
  site: MemoryContext,
  { scope, type, query = "" }: MemoryFilter = {},
): StoredMemory[] {
  const words = folded(query).split(" ");
  return (scope ? [scope] : MEMORY_SCOPES)
    .flatMap((each) => readScope(site, each))
    .filter((entry) => {
      const text = folded(`${entry.name} ${entry.description} ${entry.content}`);
      return entry.type === (type ?? entry.type) && words.every((word) => text.includes(word));
    });
}

/** `key` is a name, a file's name or its path. It is compared with what is stored, and never opened. */
export function findMemory(site: MemoryContext, key: string, scope?: MemoryScope): StoredMemory {
  const entries = listMemories(site, { scope });
  const real = key.startsWith("/") ? realPath(key) : undefined;
  const matches = entries.filter(
    ({ name, path }) =>
      [name, basename(path), basename(path, ".md")].map(folded).includes(folded(key)) ||
      (real !== undefined && realPath(path) === real),
  );
  const [found] = matches;
  if (!found) {
    const names = entries.map(({ name }) => name);
    throw new CLIError("NOT_FOUND", `There is no memory '${key}'.${didYouMean(key, names)}`);
  }
  if (matches.length === 1) return found;
  const choices = matches.map((each) => `${basename(each.path)} (${each.scope} scope)`).join(", ");
  throw new UsageError(`'${key}' fits several memories: ${choices}. Give the file's name, and its scope.`);
}

const quiet = (site: MemoryContext): MemoryContext => ({ ...site, warn() {} });

/** The same name and type replace an entry. Another name with the same slug, as C# has with C++, does not. */
function pathFor(site: MemoryContext, { scope, type, name }: MemoryEntry): string {
  const same = readScope(quiet(site), scope).find(
    (entry) => entry.type === type && folded(entry.name) === folded(name),
  );
  if (same) return same.path;
  const words = folded(name).match(/[\p{L}\p{M}\p{N}]+/gu) ?? [shortHash(name)];
  const stem = join(memoryFolder(site, scope), `${type}_${cut(words.join("-"), MAX_SLUG_LENGTH)}`);
  let path = `${stem}.md`;
  for (let number = 2; lstatSync(path, { throwIfNoEntry: false }); number++) path = `${stem}-${number}.md`;
  return path;
}

/** What saving would store, and where. It changes nothing. */
export function draftMemory(site: MemoryContext, given: MemoryEntry): StoredMemory {
  const entry = checkEntry(given, secretScrubber(site));
  return { ...entry, path: pathFor(site, entry), savedAt: new Date().toISOString() };
}

/** Makes a change and renews the index, while no other process can do either. */
function changeScope<Result>(site: MemoryContext, scope: MemoryScope, change: () => Result): Promise<Result> {
  if (scope === "project") keepCheckout(site);
  const folder = memoryFolder(site, scope);
  return withLock(join(folder, ".lock"), site.signal, () => {
    const result = change();
    const index = join(folder, INDEX_FILE);
    if (lstatSync(index, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(index);
    const lines = indexLines(folder, readScope(quiet(site), scope));
    writeWhole(index, lines.map((line) => `${line}\n`).join(""), 0o600);
    return result;
  });
}

export function saveMemory(site: MemoryContext, entry: MemoryEntry): Promise<StoredMemory> {
  return changeScope(site, entry.scope, () => {
    const memory = draftMemory(site, entry);
    writeWhole(memory.path, formatEntry(memory), 0o600);
    return memory;
  });
}

/** Takes what `findMemory` does, and gives the entry that is gone. */
export async function forgetMemory(
  site: MemoryContext,
  key: string,
  scope?: MemoryScope,
): Promise<StoredMemory> {
  const memory = findMemory(site, key, scope);
  await changeScope(site, memory.scope, () => rmSync(memory.path, { force: true }));
  return memory;
}
