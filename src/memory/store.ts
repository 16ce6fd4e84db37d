import { lstatSync, readFileSync, rmSync } from "node:fs";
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
import { INDEX_FILE, indexLines, readScope, storedIndex } from "./folder.ts";
import { dropCopy, type ForgottenMemory, keepCopy, readForgotten } from "./forgotten.ts";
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

function matching<Memory extends StoredMemory>(
  read: (scope: MemoryScope) => Memory[],
  { scope, type, query = "" }: MemoryFilter,
): Memory[] {
  const words = folded(query).split(" ");
  return (scope ? [scope] : MEMORY_SCOPES).flatMap(read).filter((entry) => {
    const text = folded(`${entry.name} ${entry.description} ${entry.content}`);
    return entry.type === (type ?? entry.type) && words.every((word) => text.includes(word));
  });
}

/** The user's, then the project's, each oldest first. */
export function listMemories(site: MemoryContext, filter: MemoryFilter = {}): StoredMemory[] {
  return matching((scope) => readScope(site, scope), filter);
}

/** The same, of those that were forgotten or replaced. */
export function listForgotten(site: MemoryContext, filter: MemoryFilter = {}): ForgottenMemory[] {
  return matching((scope) => readForgotten(site, scope), filter);
}

/** The one of `entries` that `key` stands for. `kind` is what an error calls them. */
function pick<Memory extends StoredMemory>(entries: Memory[], key: string, kind: string): Memory {
  const real = key.startsWith("/") ? realPath(key) : undefined;
  const matches = entries.filter(
    ({ name, path }) =>
      [name, basename(path), basename(path, ".md")].map(folded).includes(folded(key)) ||
      (real !== undefined && realPath(path) === real),
  );
  const [found] = matches;
  if (!found) {
    const names = entries.map(({ name }) => name);
    throw new CLIError("NOT_FOUND", `There is no ${kind} '${key}'.${didYouMean(key, names)}`);
  }
  if (matches.length === 1) return found;
  const choices = matches.map((each) => `${basename(each.path)} (${each.scope} scope)`).join(", ");
  throw new UsageError(`'${key}' fits several memories: ${choices}. Give the file's name, and its scope.`);
}

/** `key` is a name, a file's name or its path. It is compared with what is stored, and never opened. */
export function findMemory(site: MemoryContext, key: string, scope?: MemoryScope): StoredMemory {
  return pick(listMemories(site, { scope }), key, "memory");
}

/** Which of the forgotten memories of a name is meant. By default it is the latest copy. */
export interface CopyChoice {
  scope?: MemoryScope;
  copy?: number;
}

export function findForgotten(
  site: MemoryContext,
  key: string,
  { scope, copy }: CopyChoice,
): ForgottenMemory {
  const copies = listForgotten(site, { scope }).filter((each) => each.copy === (copy ?? each.copy));
  const latest = new Map(copies.map((each) => [`${each.scope} ${each.type} ${folded(each.name)}`, each]));
  const kind = copy === undefined ? "forgotten or replaced memory" : `copy ${copy} of the memory`;
  return pick([...latest.values()], key, kind);
}

const quiet = (site: MemoryContext): MemoryContext => ({ ...site, warn() {} });

/** The same name and type replace an entry. Another name with the same slug, as C# has with C++, does not. */
function replacedBy(site: MemoryContext, { scope, type, name }: MemoryEntry): StoredMemory | undefined {
  return readScope(quiet(site), scope).find(
    (entry) => entry.type === type && folded(entry.name) === folded(name),
  );
}

function freePath(stem: string): string {
  let path = `${stem}.md`;
  for (let number = 2; lstatSync(path, { throwIfNoEntry: false }); number++) path = `${stem}-${number}.md`;
  return path;
}

function pathFor(site: MemoryContext, entry: MemoryEntry): string {
  const { scope, type, name } = entry;
  const words = folded(name).match(/[\p{L}\p{M}\p{N}]+/gu) ?? [shortHash(name)];
  const stem = join(memoryFolder(site, scope), `${type}_${cut(words.join("-"), MAX_SLUG_LENGTH)}`);
  return replacedBy(site, entry)?.path ?? freePath(stem);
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
    const stored = storedIndex(folder);
    const result = change();
    const index = join(folder, INDEX_FILE);
    if (lstatSync(index, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(index);
    const lines = indexLines(folder, stored, readScope(quiet(site), scope));
    writeWhole(index, lines.map((line) => `${line}\n`).join(""), 0o600);
    return result;
  });
}

/** An entry that is now stored. `replaced` says that it took the place of another, of which a copy is kept. */
export interface SavedMemory extends StoredMemory {
  replaced?: true;
}

export function saveMemory(site: MemoryContext, entry: MemoryEntry): Promise<SavedMemory> {
  return changeScope(site, entry.scope, () => {
    const memory = draftMemory(site, entry);
    const old = replacedBy(site, memory);
    const replaced = old && (old.content !== memory.content || old.description !== memory.description);
    if (replaced) keepCopy(site, old);
    writeWhole(memory.path, formatEntry(memory), 0o600);
    return { ...memory, ...(replaced && { replaced }) };
  });
}

/** Takes what `findMemory` does, and gives the entry that is gone. A copy of it is kept. */
export async function forgetMemory(
  site: MemoryContext,
  key: string,
  scope?: MemoryScope,
): Promise<StoredMemory> {
  const memory = findMemory(site, key, scope);
  await changeScope(site, memory.scope, () => {
    keepCopy(site, memory);
    rmSync(memory.path, { force: true });
  });
  return memory;
}

/** Where restoring a copy would put it. */
export function restoredPath(site: MemoryContext, memory: ForgottenMemory): string {
  const stem = join(memoryFolder(site, memory.scope), basename(memory.path, ".md"));
  return replacedBy(site, memory)?.path ?? freePath(stem);
}

/** Puts a copy back, byte for byte. An entry that has its name and type by now is kept as a copy in turn. */
export function restoreMemory(site: MemoryContext, forgotten: ForgottenMemory): Promise<SavedMemory> {
  return changeScope(site, forgotten.scope, () => {
    const { copy: _copy, ...memory } = forgotten;
    // Another process may have restored it meanwhile.
    const content = readFileSync(findForgotten(quiet(site), memory.path, forgotten).path);
    const path = restoredPath(site, forgotten);
    const old = replacedBy(site, memory);
    if (old) keepCopy(site, old);
    writeWhole(path, content, 0o600);
    dropCopy(forgotten);
    return { ...memory, path, ...(old && { replaced: true }) };
  });
}
