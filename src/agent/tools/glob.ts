import { join, relative } from "node:path";
import picomatch from "picomatch";
import { globMatcher } from "../../workspace/globs.ts";
import type { IgnoredFiles, Visitor } from "../../workspace/workspace.ts";
import type { ToolContext } from "../agent.ts";
import { ignoredNotes } from "./ignored.ts";
import { endsWithin, SEARCH_MS, STOPPED_NOTE, shownPath } from "./listing.ts";
import { twinsOf } from "./twins.ts";

const MAX_SHOWN = 200;
const MAX_MATCHES = 20_000;

/** The folder that a pattern starts in, which is what the gate judges, and the pattern below it. */
export function splitPattern(pattern: string): { base: string; rest: string } {
  const { base, glob } = picomatch.scan(pattern);
  if (glob) return { base, rest: glob };
  const slash = pattern.lastIndexOf("/");
  return { base: pattern.slice(0, slash + 1), rest: pattern.slice(slash + 1) || "*" };
}

async function newestFirst(paths: string[], { workspace }: ToolContext): Promise<string[]> {
  const dated = await Promise.all(
    paths.map(async (path) => ({ path, time: (await workspace.stat(path))?.modifiedMs ?? 0 })),
  );
  dated.sort((a, b) => b.time - a.time || (a.path < b.path ? -1 : 1));
  const lines = dated.slice(0, MAX_SHOWN).map(({ path }) => shownPath(path, workspace));
  const total = paths.length < MAX_MATCHES ? paths.length : `at least ${MAX_MATCHES}`;
  if (paths.length > MAX_SHOWN)
    lines.push(`[${MAX_SHOWN} of ${total} files. Narrow the pattern for the rest.]`);
  return lines;
}

interface GlobQuery {
  folder: string;
  pattern: string;
  /** What becomes of the files that the project ignores. */
  ignoredAre: "listed" | "noted" | "skipped";
}

export async function findFiles(
  { folder, pattern, ignoredAre }: GlobQuery,
  context: ToolContext,
): Promise<string> {
  const { workspace, signal, mayRead } = context;
  const stat = await workspace.stat(folder);
  if (!stat) return `No files match: there is no folder ${folder}.${await twinsOf(folder, context)}`;
  if (stat.kind !== "directory") return `No files match: ${folder} is not a folder.`;
  const matches = globMatcher(pattern);
  const look = (ignored: IgnoredFiles | undefined, visit: Visitor<string>, own: AbortSignal) =>
    workspace.listFiles(folder, (path) => !matches(relative(folder, path)) || visit(path), own, ignored);
  const paths: string[] = [];
  const keep = (path: string) => !mayRead(path) || paths.push(path) < MAX_MATCHES;
  const hasEnded = await endsWithin(SEARCH_MS, signal, (own) =>
    look(ignoredAre === "listed" ? { except: [] } : undefined, keep, own),
  );

  async function closingNotes(): Promise<string[]> {
    if (!hasEnded) return [STOPPED_NOTE];
    return ignoredAre !== "noted" || paths.length > MAX_SHOWN
      ? []
      : ignoredNotes(new Set(paths), look, context);
  }
  const notes = await closingNotes();
  if (paths.length) return [...(await newestFirst(paths, context)), ...notes].join("\n");
  const named = join(folder, pattern);
  const isMissingName =
    !picomatch.scan(pattern).isGlob && !(await workspace.stat(named).catch(() => undefined));
  return [`No files match.${isMissingName ? await twinsOf(named, context) : ""}`, ...notes].join("\n");
}
