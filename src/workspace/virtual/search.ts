import type { Files } from "../../program/doors.ts";
import { FileError } from "../resources/resource.ts";
import { entriesBelow, type SearchedTree } from "../searched-files.ts";
import { searchText } from "../text-search.ts";
import type { IgnoredFiles, SearchHit, SearchQuery, Visitor } from "../workspace.ts";

export const searchedTreeOf = (files: Files): SearchedTree => ({
  list: (folder) => files.list(folder),
  async readRules(path) {
    try {
      return (await files.lstat(path))?.kind === "file" ? Buffer.from(await files.read(path)).toString() : "";
    } catch (error) {
      if (error instanceof FileError && error.code !== "EIO") return "";
      throw error;
    }
  },
});

/** The files below a folder that ripgrep would search. Links are passed over. */
export async function* filesBelow(
  files: Files,
  top: string,
  signal: AbortSignal,
  ignored?: IgnoredFiles,
): AsyncGenerator<string> {
  if ((await files.stat(top))?.kind === "file") return yield top;
  for await (const { path, kind } of entriesBelow(searchedTreeOf(files), top, signal, ignored))
    if (kind === "file") yield path;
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
