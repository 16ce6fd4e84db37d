import { statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { configError, UsageError } from "../../core/errors.ts";
import { ifExists, isExecutable, realPath } from "../../core/files.ts";
import { type FolderEntry, listFiles } from "../../core/folder-entries.ts";
import { isInside } from "../../core/folders.ts";
import { DEFINITION_FILE, programsOf, type ToolDefinition } from "./definition.ts";
import { readDefinition } from "./read-definition.ts";
import type { ToolStore } from "./store.ts";

/** A tool as its author left it, checked and ready to be copied. */
export interface ToolSource {
  path: string;
  definition: ToolDefinition;
  notes: string[];
  files: FolderEntry[];
}

/** The definition on this machine that a word means. */
export function definitionPath(word: string, cwd: string): string {
  const path = resolve(cwd, word);
  const stats = ifExists(() => statSync(path));
  if (stats) return stats.isDirectory() ? join(path, DEFINITION_FILE) : path;
  const problem = /^(github:|https?:)/.test(word)
    ? `'${word}' is not on this machine, and tools are downloaded only from a registry`
    : `There is no file or folder ${path}`;
  throw new UsageError(`${problem}. Name a ${DEFINITION_FILE} or its folder, or see 'belay tool catalog'.`);
}

function checkOwnPrograms(definition: ToolDefinition, folder: string, path: string): void {
  for (const [field, word] of programsOf(definition)) {
    const file = join(folder, word);
    if (!word.startsWith("./") || isExecutable(file)) continue;
    const problem = ifExists(() => statSync(file).isFile())
      ? "is not executable. Run chmod +x on it"
      : `is not a file. Put it beside ${basename(path)}`;
    throw configError(path, `"${field}": ${word} ${problem}.`);
  }
}

export async function readSource(path: string, store: ToolStore): Promise<ToolSource> {
  const stats = ifExists(() => statSync(path));
  if (!stats?.isFile()) throw configError(path, "there is no such file.");
  const folder = realPath(dirname(path));
  // Removing a tool must never remove its only copy.
  if (isInside(folder, store.root))
    throw configError(
      path,
      "is among the installed copies. Move its folder elsewhere, and install from there.",
    );
  const { definition, notes } = await readDefinition(path);
  checkOwnPrograms(definition, folder, path);

  // Belay's data folder holds credentials and sessions, which are no part of a tool that lies above it.
  const skipped = [
    dirname(store.root),
    store.root,
    join(folder, basename(path)),
    join(folder, DEFINITION_FILE),
  ];
  const itself: FolderEntry = { kind: "file", name: DEFINITION_FILE, path, mode: stats.mode & 0o777 };
  return { path, definition, notes, files: [itself, ...listFiles(folder, (each) => skipped.includes(each))] };
}
