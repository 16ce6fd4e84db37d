import { join, relative } from "node:path";
import ignore, { type Ignore } from "ignore";
import { ancestors } from "../../core/folders.ts";
import type { Entry, Files } from "../../program/doors.ts";
import { searchText } from "../text-search.ts";
import type { IgnoredFiles, SearchHit, SearchQuery, Visitor } from "../workspace.ts";

/** A later one overrides an earlier. */
const IGNORE_FILES = [".gitignore", ".ignore", ".rgignore"];

/** The rules of each ignore file, outermost first, with the folder that they start from. */
type Rules = readonly { folder: string; patterns: Ignore }[];

async function rulesIn(files: Files, folder: string, entries: Entry[]): Promise<Rules> {
  const names = IGNORE_FILES.filter((name) =>
    entries.some((each) => each.name === name && each.kind === "file"),
  );
  const texts = await Promise.all(
    names.map(async (name) => Buffer.from(await files.read(join(folder, name))).toString()),
  );
  return texts.map((text) => ({
    folder,
    patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(text),
  }));
}

function ignores(rules: Rules, path: string, isFolder: boolean): boolean {
  const verdicts = rules.map(({ folder, patterns }) =>
    patterns.test(relative(folder, path) + (isFolder ? "/" : "")),
  );
  return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}

/** The rules that reach `top` from above. One that is asked for by name is searched even if they ignore it. */
async function rulesAbove(files: Files, top: string): Promise<Rules> {
  let rules: Rules = [];
  for (const folder of ancestors(top).slice(1).reverse())
    rules = [...rules, ...(await rulesIn(files, folder, await files.list(folder)))];
  return ignores(rules, top, true) ? [] : rules;
}

/** The files below a folder that ripgrep would search. Links are passed over. */
export async function* filesBelow(
  files: Files,
  top: string,
  signal: AbortSignal,
  ignored?: IgnoredFiles,
): AsyncGenerator<string> {
  async function* walk(folder: string, outer: Rules): AsyncGenerator<string> {
    signal.throwIfAborted();
    const entries = await files.list(folder);
    const rules = ignored ? [] : [...outer, ...(await rulesIn(files, folder, entries))];
    for (const { name, kind } of entries) {
      const path = join(folder, name);
      if (name === ".git" || (ignored?.except.includes(name) ?? ignores(rules, path, kind === "directory")))
        continue;
      if (kind === "directory") yield* walk(path, rules);
      else if (kind === "file") yield path;
    }
  }
  if ((await files.stat(top))?.kind === "file") yield top;
  else yield* walk(top, ignored ? [] : await rulesAbove(files, top));
}

export async function search(
  files: Files,
  query: SearchQuery,
  visit: Visitor<SearchHit>,
  signal: AbortSignal,
): Promise<void> {
  const searched = {
    isFile: (await files.stat(query.path))?.kind === "file",
    filesBelow: () => filesBelow(files, query.path, signal, query.ignored),
    read: (path: string) => files.read(path),
  };
  return searchText(searched, query, visit, signal);
}
