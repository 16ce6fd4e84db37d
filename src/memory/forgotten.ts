// Entries that were forgotten or replaced. Each lies unchanged in `.forgotten/NUMBER/`, under its own file name.

import { readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { ifExists, storedNames } from "../core/files.ts";
import { writeWhole } from "../core/write-file.ts";
import type { MemoryContext } from "./context.ts";
import type { StoredMemory } from "./entry.ts";
import { readFolder } from "./folder.ts";
import { type MemoryScope, memoryFolder } from "./scopes.ts";

export interface ForgottenMemory extends StoredMemory {
  /** Its number in its scope. A later copy has a higher one. */
  copy: number;
}

const copiesFolder = (site: MemoryContext, scope: MemoryScope) =>
  join(memoryFolder(site, scope), ".forgotten");

function numbersIn(folder: string): number[] {
  const names = storedNames(folder);
  return names
    .filter((name) => /^[1-9]\d*$/.test(name))
    .map(Number)
    .sort((a, b) => a - b);
}

/** Oldest first. */
export function readForgotten(site: MemoryContext, scope: MemoryScope): ForgottenMemory[] {
  const folder = copiesFolder(site, scope);
  return numbersIn(folder).flatMap((copy) =>
    readFolder(site, join(folder, String(copy)), scope).map((memory) => ({ ...memory, copy })),
  );
}

/** Call under the scope's lock, before the entry's file is removed or replaced. */
export function keepCopy(site: MemoryContext, { scope, path }: StoredMemory): void {
  const content = ifExists(() => readFileSync(path));
  if (!content) return;
  const folder = copiesFolder(site, scope);
  const copy = (numbersIn(folder).at(-1) ?? 0) + 1;
  writeWhole(join(folder, String(copy), basename(path)), content, 0o600);
}

export function dropCopy({ path }: ForgottenMemory): void {
  rmSync(path);
  if (readdirSync(dirname(path)).length === 0) rmdirSync(dirname(path));
}
