// Servers rely on their client to say what has changed on disk, whether a command or a person changed it.

import { statSync } from "node:fs";
import { basename } from "node:path";
import { FileChangeType } from "vscode-languageserver-protocol";
import { ifReadable } from "../core/files.ts";
import type { AgentWorkspace } from "../workspace/workspace.ts";
import { type ServerLaunch, serves } from "./servers.ts";

const MAX_FILES = 50_000;

/** Files that configure a server or that code imports, beside the code itself. */
const CONFIGURATION = /\.(json|toml|mod|sum|work|lock)$/;

/** For each file that matters to a server, a text that changes when the file does. */
export type Survey = Map<string, string>;

export function stampOf(path: string): string {
  const stats = ifReadable(() => statSync(path));
  return stats ? `${stats.size}@${stats.ctimeMs}` : "";
}

export async function survey(
  { root, language }: ServerLaunch,
  workspace: AgentWorkspace,
  signal: AbortSignal,
): Promise<Survey> {
  const stamps: Survey = new Map();
  function note(path: string): boolean {
    if (serves(language, path) || CONFIGURATION.test(path) || language.markers.includes(basename(path)))
      stamps.set(path, stampOf(path));
    return stamps.size < MAX_FILES;
  }
  await workspace.listFiles(root, note, signal);
  return stamps;
}

export function changesBetween(before: Survey, after: Survey): Map<string, FileChangeType> {
  const changes = new Map<string, FileChangeType>();
  for (const [path, stamp] of after)
    if (before.get(path) !== stamp)
      changes.set(path, before.has(path) ? FileChangeType.Changed : FileChangeType.Created);
  for (const path of before.keys()) if (!after.has(path)) changes.set(path, FileChangeType.Deleted);
  return changes;
}
