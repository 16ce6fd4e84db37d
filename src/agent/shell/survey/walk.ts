import { type Dirent, statSync } from "node:fs";
import { basename } from "node:path";
import { readableEntries, realPath } from "../../../core/files.ts";
import { isCredentialFile } from "../../../gate/secret-files.ts";
import { hiddenBy, unreadable } from "../../../gate/unreadable.ts";
import { once, type SurveyPlace } from "./place.ts";

/** How many names one command's walk may look at. */
const MAX_ENTRIES = 1_000_000;

/** A long walk lets the interface draw, and hears an interrupt, after this many folders. */
const FOLDERS_IN_A_ROW = 500;

/** Others' code, of which there is much. The keys in it are samples and public certificates. */
export const isDependencyFolder = (name: string): boolean =>
  /^(node_modules|site-packages|__pycache__)$/.test(name);

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** A file or folder that Read would not open unasked. */
export interface Hidden {
  path: string;
  /** Its path from the folder in which the walk began. */
  below: string;
  isFolder: boolean;
}

async function walk(
  roots: string[],
  followsLinks: boolean,
  { policy, signal }: SurveyPlace,
  onShown?: (path: string, entry: Dirent) => void,
): Promise<Hidden[] | undefined> {
  const classes = unreadable(policy.agent);
  if (classes.length === 0) return [];
  const isHidden = hiddenBy(classes);
  // A root that is itself hidden was named in the line, so the gate has its say on the whole of it.
  const tops = roots.filter((top) => !isHidden(top, true));
  const waiting = tops.map((folder) => ({ folder, prefix: "" }));
  const linked = new Set(tops);
  const found: Hidden[] = [];
  let [entries, folders] = [0, 0];

  function visit(entry: Dirent, folder: string, prefix: string): void {
    const [path, below] = [`${folder === "/" ? "" : folder}/${entry.name}`, prefix + entry.name];
    const real = entry.isSymbolicLink() ? realPath(path) : path;
    const holdsFiles = real === path ? entry.isDirectory() : isFolder(real);
    if (isHidden(path, holdsFiles) || (real !== path && isHidden(real, holdsFiles))) {
      found.push({ path, below, isFolder: holdsFiles });
      return;
    }
    onShown?.(path, entry);
    if (holdsFiles && entry.name !== ".git" && !isDependencyFolder(entry.name)) {
      if (real !== path && (!followsLinks || linked.has(real))) return;
      if (real !== path) linked.add(real);
      waiting.push({ folder: real, prefix: `${below}/` });
    }
  }

  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const listed = readableEntries(next.folder);
    entries += listed.length;
    if (entries > MAX_ENTRIES) return undefined;
    for (const entry of listed) visit(entry, next.folder, next.prefix);
    if (++folders % FOLDERS_IN_A_ROW === 0) await new Promise(setImmediate);
    signal.throwIfAborted();
  }
  return found.sort((a, b) => (a.path < b.path ? -1 : 1));
}

const rootsOf = (paths: string[]) => [...new Set(paths.filter(isFolder).map((path) => realPath(path)))];

/** The files and folders below these paths that are not hidden, but have the name of one that is. */
export async function namesakesBelow(
  paths: string[],
  hidden: Hidden[],
  place: SurveyPlace,
): Promise<string[]> {
  const nameOf = (path: string, holdsFiles: boolean) => basename(path) + (holdsFiles ? "/" : "");
  // A name such as `.env` is hidden wherever it is, so most searches need no second walk.
  const byPlace = hidden.filter(({ path, isFolder }) => isFolder || !isCredentialFile(basename(path)));
  const names = new Set(byPlace.map(({ path, isFolder }) => nameOf(path, isFolder)));
  const found: string[] = [];
  if (names.size > 0)
    await walk(rootsOf(paths), false, place, (path, entry) => {
      if (names.has(nameOf(path, entry.isDirectory()))) found.push(path);
    });
  return found.sort();
}

/** What is hidden below those of these paths that are folders, or undefined if they hold too much to tell. */
export function hiddenBelow(
  paths: string[],
  followsLinks: boolean,
  place: SurveyPlace,
): Promise<Hidden[] | undefined> {
  const roots = rootsOf(paths);
  return once(place, ["walk", roots, followsLinks], () => walk(roots, followsLinks, place));
}
