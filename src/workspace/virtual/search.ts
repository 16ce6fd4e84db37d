import { shellLine } from "../../core/text.ts";
import type { Files } from "../../program/doors.ts";
import { ignoreFlags } from "../globs.ts";
import { searchText } from "../text-search.ts";
import type { IgnoredFiles, SearchHit, SearchQuery, Visitor } from "../workspace.ts";
import type { Core } from "./core.ts";
import { execute } from "./execute.ts";

/** The shell's `rg` knows the rules of ignore files. */
export async function filesBelow(
  core: Core,
  folder: string,
  signal: AbortSignal,
  ignored?: IgnoredFiles,
): Promise<string[]> {
  const line = shellLine(["rg", "--files", "--hidden", "-0", ...ignoreFlags(ignored), folder]);
  const { stdout, stderr, exitCode } = await execute({ ...core, history: [] }, line, {
    session: null,
    signal,
  });
  signal.throwIfAborted();
  if (exitCode !== 0 && stderr) throw new Error(stderr.trim());
  return stdout.split("\0").filter(Boolean);
}

export async function search(
  core: Core,
  files: Files,
  query: SearchQuery,
  visit: Visitor<SearchHit>,
  signal: AbortSignal,
): Promise<void> {
  const searched = {
    isFile: (await files.stat(query.path))?.kind === "file",
    filesBelow: () => filesBelow(core, query.path, signal, query.ignored),
    read: (path: string) => files.read(path),
  };
  return searchText(searched, query, visit, signal);
}
