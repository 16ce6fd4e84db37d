// Which files ripgrep would search, for where there is no ripgrep: on mounts, and on the host in the single file.

import { join } from "node:path";
import { ancestors } from "../core/folders.ts";
import { gitRuleFiles, IgnoreRules } from "../core/ignore-rules.ts";
import type { Entry } from "../program/doors.ts";
import type { IgnoredFiles } from "./workspace.ts";

const OWN_RULE_FILES = [".ignore", ".rgignore"];

/** The files that a search walks. */
export interface SearchedTree {
  list(folder: string): Promise<Entry[]>;
  /** The text of a file of rules, which is empty if it may not be read. */
  readRules(path: string): Promise<string>;
}

/** The rules inside `folder`, given those around it. */
export async function rulesWithin(
  tree: SearchedTree,
  folder: string,
  entries: Entry[],
  outer: IgnoreRules,
  obeysGit = true,
): Promise<IgnoreRules> {
  const names = entries.map(({ name }) => name);
  const files = [
    ...(obeysGit ? gitRuleFiles(names) : []),
    ...OWN_RULE_FILES.filter((name) => names.includes(name)),
  ];
  return outer.within(
    folder,
    names,
    await Promise.all(files.map((file) => tree.readRules(join(folder, file)))),
  );
}

/** The rules that reach `top` from above. One that is asked for by name is searched even if they ignore it. */
export async function rulesAbove(tree: SearchedTree, top: string, obeysGit = true): Promise<IgnoreRules> {
  let rules = new IgnoreRules("/");
  for (const folder of ancestors(top).slice(1).reverse())
    rules = await rulesWithin(tree, folder, await tree.list(folder), rules, obeysGit);
  return top !== "/" && rules.ignores(top, true) ? new IgnoreRules(top) : rules;
}

/** The files and links below a folder. A link is never followed. */
export async function* entriesBelow(
  tree: SearchedTree,
  top: string,
  signal: AbortSignal,
  ignored?: IgnoredFiles,
): AsyncGenerator<{ path: string; kind: Entry["kind"] }> {
  async function* walk(folder: string, outer: IgnoreRules): ReturnType<typeof entriesBelow> {
    signal.throwIfAborted();
    const entries = await tree.list(folder);
    const rules = ignored ? outer : await rulesWithin(tree, folder, entries, outer);
    for (const { name, kind } of entries) {
      const path = join(folder, name);
      if (name === ".git" || (ignored?.except.includes(name) ?? rules.ignores(path, kind === "directory")))
        continue;
      if (kind === "directory") yield* walk(path, rules);
      else yield { path, kind };
    }
  }
  yield* walk(top, ignored ? new IgnoreRules(top) : await rulesAbove(tree, top));
}
