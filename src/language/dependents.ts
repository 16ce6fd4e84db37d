// Most servers speak only of the files that they are shown, so those that an edit may have broken must be found.

import { basename, dirname, extname } from "node:path";
import { escapeRegExp } from "../core/text.ts";
import type { ServerView } from "./server.ts";
import { serves } from "./servers.ts";
import { namesIn, outlineOf } from "./symbols.ts";
import { linesOf, placesOf, sourceTexts, type Texts } from "./texts.ts";

const MAX_DEPENDENTS = 20;
const MAX_USERS = 300;
const MAX_NAMES = 50;
const MAX_MATCHING_FILES = 2000;

/** Such a file can be imported by its folder's name. */
const NAMED_BY_FOLDER = /^(index\.\w+|__init__\.pyi?|mod\.rs|.*\.go)$/;

function moduleNames(path: string): string[] {
  const own = basename(path, extname(path));
  return NAMED_BY_FOLDER.test(basename(path)) ? [own, basename(dirname(path))] : [own];
}

/** Whether a line may import one of these files. */
export const namesAny = (line: string, paths: string[]): boolean =>
  paths.flatMap(moduleNames).some((name) => placesOf(name, line).length > 0);

/** The names of what `before` declares between the first line that differs and the last. */
async function changedNames(
  view: ServerView,
  path: string,
  before: string,
  after: string,
): Promise<string[]> {
  const [old, fresh] = [linesOf(before), linesOf(after)];
  const first = old.findIndex((line, index) => line !== fresh[index]);
  const last = old.findLastIndex((line, index) => line !== fresh[index + fresh.length - old.length]);
  if (first < 0) return [];
  // Where lines were only added, `last` is the one before `first`.
  const [from, to] = [Math.min(first, last), Math.max(first, last)];
  return (await outlineOf(view, path))
    .filter(({ range, isLocal }) => !isLocal && range.start.line <= to && range.end.line >= from)
    .flatMap(({ names }) => namesIn(names.at(-1) ?? "").slice(-1));
}

async function filesWith(words: string[], { connection, workspace }: ServerView): Promise<Set<string>> {
  const { root, language } = connection.launch;
  const found = new Set<string>();
  if (words.length === 0) return found;
  const pattern = `(^|\\W)(${[...new Set(words)].slice(0, MAX_NAMES).map(escapeRegExp).join("|")})(\\W|$)`;
  const endings = language.extensions.map((extension) => extension.slice(1));
  const glob = endings.length > 1 ? `*.{${endings.join(",")}}` : `*.${endings[0]}`;
  const visit = ({ path }: { path: string }) => found.add(path).size < MAX_MATCHING_FILES;
  await workspace.search({ pattern, path: root, globs: [glob], want: "files" }, visit, connection.lost);
  return new Set([...found].filter((path) => serves(language, path)).sort());
}

/** The likeliest users of what has changed. The server must have been shown `before`. */
export async function dependentsOf(view: ServerView, before: Texts, after: Texts): Promise<string[]> {
  const existing = [...before].filter(([, text]) => text !== "");
  const names: string[] = [];
  for (const [path, text] of existing)
    names.push(...(await changedNames(view, path, text, after.get(path) ?? "")));
  const modules = existing.flatMap(([path]) => moduleNames(path));
  const [importers, users] = await Promise.all([filesWith(modules, view), filesWith(names, view)]);
  const ranked = new Set([...[...importers].filter((path) => users.has(path)), ...users, ...importers]);
  return [...ranked].filter((path) => !before.has(path)).slice(0, MAX_DEPENDENTS);
}

/** Shows the server the files that hold a name. It searches only the projects that it has loaded, or no project at all. */
export async function showUsersOf(view: ServerView, name: string): Promise<void> {
  const paths = [...(await filesWith([name], view))].slice(0, MAX_USERS);
  view.show(await sourceTexts(paths, view.workspace));
}
