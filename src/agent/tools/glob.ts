import { relative } from "node:path";
import picomatch from "picomatch";
import { globMatcher } from "../../workspace/globs.ts";
import type { ToolContext } from "../agent.ts";
import { shownPath } from "./listing.ts";

const MAX_SHOWN = 200;
const MAX_MATCHES = 20_000;

/** The folder that a pattern starts in, which is what the gate judges, and the pattern below it. */
export function splitPattern(pattern: string): { base: string; rest: string } {
  const { base, glob } = picomatch.scan(pattern);
  if (glob) return { base, rest: glob };
  const slash = pattern.lastIndexOf("/");
  return { base: pattern.slice(0, slash + 1), rest: pattern.slice(slash + 1) || "*" };
}

export async function findFiles(folder: string, pattern: string, context: ToolContext): Promise<string> {
  const { workspace, signal } = context;
  if ((await workspace.stat(folder))?.kind !== "directory")
    return `No files match: there is no folder ${folder}.`;
  const matches = globMatcher(pattern);
  const paths: string[] = [];
  const visit = (path: string) => {
    if (matches(relative(folder, path)) && context.mayRead(path)) paths.push(path);
    return paths.length < MAX_MATCHES;
  };
  await workspace.listFiles(folder, visit, signal);
  if (paths.length === 0) return "No files match.";

  const dated = await Promise.all(
    paths.map(async (path) => ({ path, time: (await workspace.stat(path))?.modifiedMs ?? 0 })),
  );
  dated.sort((a, b) => b.time - a.time || (a.path < b.path ? -1 : 1));
  const lines = dated.slice(0, MAX_SHOWN).map(({ path }) => shownPath(path, workspace));
  const total = paths.length < MAX_MATCHES ? paths.length : `at least ${MAX_MATCHES}`;
  if (paths.length > MAX_SHOWN)
    lines.push(`[${MAX_SHOWN} of ${total} files. Narrow the pattern for the rest.]`);
  return lines.join("\n");
}
