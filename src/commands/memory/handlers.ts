import { basename } from "node:path";
import type { Context } from "../../core/context.ts";
import { UsageError } from "../../core/errors.ts";
import { pipedText } from "../../core/formats/encoding.ts";
import { REDACTED } from "../../core/secrets.ts";
import { printable, shellLine } from "../../core/text.ts";
import type { MemoryEntry, StoredMemory } from "../../memory/entry.ts";
import type { MemoryScope } from "../../memory/scopes.ts";
import { memoryFolder } from "../../memory/scopes.ts";
import type { CopyChoice, MemoryFilter, SavedMemory } from "../../memory/store.ts";
import {
  findForgotten,
  findMemory,
  forgetMemory,
  listForgotten,
  listMemories,
  restoreMemory,
  saveMemory,
} from "../../memory/store.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import { renderTable } from "../../program/table.ts";
import { placeOf } from "../../project/place.ts";
import { listing } from "../listing.ts";

export { share, shares } from "./shares.ts";

function listCopies(filter: MemoryFilter, inv: Context): IOResult {
  const items = listForgotten(placeOf(inv), filter).map(({ content: _content, ...item }) => item);
  const data = listing(items, "No forgotten or replaced memory matches.");
  const rows = items.map(({ scope, copy, type, name, description }) => ({
    scope,
    copy,
    type,
    name,
    description,
  }));
  return new IOResult({ stdout: renderTable({ ...data, items: rows }), data });
}

export function list(filter: MemoryFilter & { forgotten?: boolean }, inv: Context): IOResult {
  if (filter.forgotten) return listCopies(filter, inv);
  const items = listMemories(placeOf(inv), filter).map(({ content: _content, ...item }) => item);
  const isFiltered = filter.scope || filter.type || filter.query;
  const empty = isFiltered
    ? "No memory matches."
    : "Nothing is remembered yet. Add to it with 'belay memory save'.";
  const data = listing(items, empty);
  const rows = items.map(({ scope, type, name, description }) => ({ scope, type, name, description }));
  return new IOResult({ stdout: renderTable({ ...data, items: rows }), data });
}

export function show(key: string, scope: MemoryScope | undefined, inv: Context): IOResult {
  const memory = findMemory(placeOf(inv), key, scope);
  const { content, ...fields } = memory;
  return new IOResult({ stdout: `${renderTable(fields)}\n${printable(content)}\n`, data: memory });
}

const undoLine = ({ path, scope }: StoredMemory) =>
  `To undo: ${shellLine(["belay", "memory", "restore", basename(path), "--scope", scope])}\n`;

function stored(verb: string, memory: SavedMemory): IOResult {
  const undo = memory.replaced ? `It replaced an entry of that name. ${undoLine(memory)}` : "";
  return new IOResult({
    stdout: printable(`${verb} '${memory.name}' in ${memory.path}\n${undo}`),
    data: memory,
  });
}

type Given = Partial<MemoryEntry> & Pick<MemoryEntry, "name" | "scope">;

export async function save(given: Given, inv: Context & Pick<CLIInvocation, "stdin">): Promise<IOResult> {
  const { name, scope, type = scope, description = "" } = given;
  const content = given.content ?? pipedText(inv.stdin);
  if (!content) throw new UsageError("Give what to remember after NAME, or on standard input.");
  const memory = await saveMemory(placeOf(inv), { name, scope, type, description, content });
  if (JSON.stringify(memory).includes(REDACTED)) inv.warn("What looked like a secret was left out.");
  return stored("Saved", memory);
}

export async function forget(key: string, scope: MemoryScope | undefined, inv: Context): Promise<IOResult> {
  const memory = await forgetMemory(placeOf(inv), key, scope);
  const message = `Forgot '${memory.name}' (${basename(memory.path)}, ${memory.scope} scope).\n`;
  return new IOResult({ stdout: printable(message + undoLine(memory)), data: memory });
}

export async function restore(key: string, choice: CopyChoice, inv: Context): Promise<IOResult> {
  const site = placeOf(inv);
  const memory = await restoreMemory(site, findForgotten(site, key, choice));
  return stored("Restored", memory);
}

export function path(scope: MemoryScope, inv: Context): IOResult {
  const folder = memoryFolder(placeOf(inv), scope);
  return new IOResult({ stdout: `${folder}\n`, data: { scope, path: folder } });
}
