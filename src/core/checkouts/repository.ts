// How checkouts belong together, read from git's own files. Anyone can write a `.git` file, so a claim counts only if
// the repository that it names makes the same claim from its side.

import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { realPath } from "../files.ts";
import { shortHash } from "../text.ts";

const MAX_BYTES = 1_000_000;

/** Empty unless it is a plain, small, readable file. */
function gitFile(path: string): string {
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size <= MAX_BYTES ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}

/** The checkout that one of a repository's `worktrees/NAME` folders says it stands for. */
function checkoutNamedBy(entry: string): string | undefined {
  const dotGit = gitFile(join(entry, "gitdir")).trimEnd();
  return dotGit ? realPath(dirname(resolve(entry, dotGit))) : undefined;
}

/** The folder that a worktree's or a submodule's `.git` file names. */
function folderNamedBy(root: string): string | undefined {
  const [, named] = /^gitdir: (.+)/.exec(gitFile(join(root, ".git"))) ?? [];
  return named && realPath(resolve(root, named));
}

/** What git's files say of a checkout, without running git. Undefined outside a repository. */
export function glanceAt(root: string): { branch?: string; indexBytes: number } | undefined {
  const folder = folderNamedBy(root) ?? join(root, ".git");
  if (!existsSync(join(folder, "HEAD"))) return undefined;
  // With the reftable format the file names `.invalid`, and no branch's name starts with a dot.
  const [, branch] = /^ref: refs\/heads\/([^.].*)/.exec(gitFile(join(folder, "HEAD"))) ?? [];
  return { branch, indexBytes: lstatSync(join(folder, "index"), { throwIfNoEntry: false })?.size ?? 0 };
}

/** For a linked worktree, its repository's main checkout, or the repository itself if that is bare. */
export function mainCheckoutOf(root: string): string | undefined {
  const entry = folderNamedBy(root);
  if (!entry) return undefined;
  if (basename(dirname(entry)) !== "worktrees" || checkoutNamedBy(entry) !== root) return undefined;
  // Where the entry lies decides. Its `commondir` file could name any repository.
  const repository = dirname(dirname(entry));
  if (!existsSync(join(repository, "HEAD"))) return undefined;
  const main = basename(repository) === ".git" ? dirname(repository) : repository;
  return main === root ? undefined : main;
}

function entriesIn(folder: string): string[] {
  try {
    return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
  } catch {
    return [];
  }
}

/** The linked worktrees of a main checkout, or of a bare repository. */
export function worktreesOf(main: string): string[] {
  const repository = existsSync(join(main, ".git")) ? join(main, ".git") : main;
  if (!existsSync(join(repository, "HEAD"))) return [];
  return entriesIn(join(repository, "worktrees"))
    .flatMap((entry) => checkoutNamedBy(entry) ?? [])
    .filter((root) => mainCheckoutOf(root) === main);
}

/** Whether the checkout's repository has any other. */
export const hasWorktrees = (root: string): boolean => worktreesOf(mainCheckoutOf(root) ?? root).length > 0;

/** Stands for where a repository was cloned from. The address itself may hold a password, which may change. */
export function originOf(root: string): string | undefined {
  const [, url] =
    /^\[remote "origin"\][^[]*?^\s*url\s*=\s*(.+)/m.exec(gitFile(join(root, ".git/config"))) ?? [];
  return (
    url &&
    shortHash(
      url
        .trim()
        .replace(/\/\/[^/]*@/, "//")
        .replace(/(\.git)?\/?$/, ""),
    )
  );
}
