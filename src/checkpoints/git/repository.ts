import { lstatSync, readFileSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { ifReadable } from "../../core/files.ts";

const MAX_FILE_BYTES = 2 ** 30;

/** Where a checkout's git data is. */
export interface GitFolders {
  top: string;
  /** Holds the checkout's index. */
  own: string;
  /** Holds the objects and the config, which all of a repository's worktrees share. */
  common: string;
  /** Git's name for a linked worktree. */
  worktree?: string;
}

/** One of git's files. Undefined if it cannot be read, or is something that reading could hang on. */
export function readGitFile(path: string): Buffer | undefined {
  return ifReadable(() => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size < MAX_FILE_BYTES ? readFileSync(path) : undefined;
  });
}

/** The repository whose checkout has its top at `top`, if there is one. */
export function findRepository(top: string): GitFolders | undefined {
  const entry = join(top, ".git");
  if (!lstatSync(entry, { throwIfNoEntry: false })) return undefined;
  const pointer = /^gitdir: (.*)/.exec(readGitFile(entry)?.toString() ?? "")?.[1];
  const own = pointer ? resolve(top, pointer) : entry;
  const common = resolve(own, readGitFile(join(own, "commondir"))?.toString().trim() ?? ".");
  // The pointer outlives a move of the main checkout, which `commondir` does not.
  const worktree = pointer && /\/worktrees\/[^/]+$/.test(own) ? basename(own) : undefined;
  return { top, own, common, worktree };
}
