// Grep and Glob on the host, for the single file, which has no ripgrep.

import { existsSync } from "node:fs";
import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { withTimeout } from "../core/abort.ts";
import { ancestors } from "../core/folders.ts";
import { IgnoreRules } from "../core/ignore-rules.ts";
import { type SearchContext, TIMEOUT_MS } from "./ripgrep.ts";
import { searchText } from "./text-search.ts";
import {
  type IgnoredFiles,
  type SearchHit,
  type SearchQuery,
  tookTooLong,
  type Visitor,
} from "./workspace.ts";

/** A file is held in memory while it is searched. */
const MAX_FILE_MB = 50;

const markersIn = (folder: string) => [".git", ".gitignore"].filter((name) => existsSync(join(folder, name)));

/** The rules that reach `folder` from above. One that is asked for by name is searched even if they ignore it. */
function rulesAbove(folder: string): IgnoreRules {
  const above = ancestors(folder).slice(1, -1).reverse();
  const [top] = above;
  if (!top) return new IgnoreRules(folder);
  const rules = above.reduce((outer, each) => outer.within(each, markersIn(each)), new IgnoreRules(top));
  return rules.ignores(folder, true) ? new IgnoreRules(folder) : rules;
}

interface Walk {
  /** Whether a link to a file counts as a file. A link to a folder is never followed. */
  withLinks: boolean;
  ignored: IgnoredFiles | undefined;
  signal: AbortSignal;
}

const leadsToFile = async (path: string) => (await stat(path).catch(() => undefined))?.isFile();

async function* filesBelow(folder: string, walk: Walk, outer = rulesAbove(folder)): AsyncGenerator<string> {
  walk.signal.throwIfAborted();
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const names = entries.map(({ name }) => name);
  const rules = outer.within(folder, names);
  for (const entry of entries) {
    const path = join(folder, entry.name);
    const isLeftOut = walk.ignored?.except.includes(entry.name) ?? rules.ignores(path, entry.isDirectory());
    if (entry.name === ".git" || isLeftOut) continue;
    if (entry.isDirectory()) yield* filesBelow(path, walk, rules);
    else if (entry.isFile() || (walk.withLinks && (await leadsToFile(path)))) yield path;
  }
}

async function read(path: string): Promise<Buffer> {
  if ((await stat(path)).size > MAX_FILE_MB * 1e6)
    throw new Error(`Without ripgrep, Grep takes files of up to ${MAX_FILE_MB} MB. Use grep in Bash.`);
  return readFile(path);
}

const inTime = ({ signal }: SearchContext, work: (signal: AbortSignal) => Promise<void>) =>
  withTimeout({ timeoutMs: TIMEOUT_MS, reason: tookTooLong, signal }, work);

export function search(query: SearchQuery, visit: Visitor<SearchHit>, setting: SearchContext): Promise<void> {
  return inTime(setting, async (signal) => {
    const searched = {
      isFile: (await stat(query.path)).isFile(),
      filesBelow: () => filesBelow(query.path, { withLinks: false, ignored: query.ignored, signal }),
      read,
    };
    await searchText(searched, query, visit, signal);
  });
}

export function listFiles(
  folder: string,
  visit: Visitor<string>,
  setting: SearchContext,
  ignored?: IgnoredFiles,
): Promise<void> {
  return inTime(setting, async (signal) => {
    for await (const path of filesBelow(folder, { withLinks: true, ignored, signal }))
      if (!visit(path)) return;
  });
}
