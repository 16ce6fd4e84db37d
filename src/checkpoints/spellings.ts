// A Mac's disk, and the folders that it shares with a container, give one file for names that differ only in case or in
// the form of an accent. Checkpoints know a file by the name that its folder lists.

import { basename, dirname, join } from "node:path";
import { entryAt, readableNames } from "../core/files.ts";
import { ancestors } from "../core/folders.ts";
import { foldName } from "../core/text.ts";

export const leadsThroughLink = (path: string): boolean =>
  ancestors(path).some((each) => entryAt(each)?.isSymbolicLink());

function listedName(folder: string, name: string): string {
  // Most disks tell the spellings apart, and are spared the listing.
  const spellings = [name, name.toUpperCase(), name.toLowerCase()];
  if (!spellings.every((each) => entryAt(join(folder, each)))) return name;
  const names = readableNames(folder);
  return names.includes(name) ? name : (names.find((each) => foldName(each) === foldName(name)) ?? name);
}

/** An absolute path, with each name in it as its folder lists it. */
export function listedPath(path: string): string {
  if (dirname(path) === path) return path;
  const folder = listedPath(dirname(path));
  return join(folder, listedName(folder, basename(path)));
}

/** What stands at a path that a scan found empty, under another spelling. */
export function namesakeAt(path: string): string | undefined {
  if (!entryAt(path) || leadsThroughLink(dirname(path))) return undefined;
  const listed = listedPath(path);
  return listed === path ? undefined : listed;
}
