import { basename, dirname, join, resolve } from "node:path";
import { BoundedOutput } from "../../core/bounded-output.ts";
import { entryAt, readableEntries, readText, realPath } from "../../core/files.ts";
import { homeFolder, isInside } from "../../core/folders.ts";
import type { Env } from "../../core/host.ts";
import { NO_OTHER_REPOSITORY } from "../../core/process/git.ts";
import { runProcess } from "../../core/process/run.ts";

// The routes by which a file in a repository makes git, run later by the user, start a program.

const TIMEOUT_MS = 10_000;
const MAX_CONFIG_BYTES = 1_000_000;
const MAX_MODULE_DEPTH = 8;

export interface GitSetting {
  /** The file that it is in. */
  origin: string;
  key: string;
  value: string;
}

/** Runs `git config`, which starts no other program. A failure, or a machine with no git, gives nothing. */
export async function gitConfig(args: string[], env: Env): Promise<string> {
  const output = new BoundedOutput(MAX_CONFIG_BYTES);
  const options = { cwd: "/", signal: AbortSignal.timeout(TIMEOUT_MS), onStdout: output.add, onStderr() {} };
  await runProcess(["git", ...args], { ...options, env: { ...env, ...NO_OTHER_REPOSITORY } }).catch(() => {});
  return output.text();
}

/** `scope` is git's arguments up to those that ask for the list. */
export async function gitSettings(scope: string[], env: Env): Promise<GitSetting[]> {
  const listed = await gitConfig([...scope, "--list", "--show-origin", "-z"], env);
  const rows = [...listed.matchAll(/([^\0]*)\0([^\0\n]*)\n?([^\0]*)\0/g)];
  return rows.map(([, origin = "", key = "", value = ""]) => ({
    origin: origin.replace(/^file:/, ""),
    key,
    value,
  }));
}

/** Where a small file of git's, such as `commondir`, points. */
export function pointedAt(file: string): string | undefined {
  const entry = entryAt(realPath(file));
  const target =
    entry?.isFile() &&
    entry.size < 4096 &&
    readText(file)
      ?.replace(/^gitdir:/, "")
      .trim();
  return target ? realPath(resolve(dirname(file), target)) : undefined;
}

/** The git folder of a `.git`, or of a bare repository. */
export const gitFolderOf = (repository: string): string => pointedAt(repository) ?? realPath(repository);

export const isGitFolder = (folder: string): boolean => entryAt(join(folder, "HEAD")) !== undefined;

/** The repository whose linked worktree this git folder serves, going by where it lies. */
export const mainFolderOf = (folder: string): string | undefined =>
  basename(dirname(folder)) === "worktrees" ? resolve(folder, "../..") : undefined;

/** The git folders of a repository's linked worktrees and submodules, and theirs in turn. */
export function innerGitFolders(folder: string): string[] {
  function below(parent: string, depth: number): string[] {
    const paths = readableEntries(parent).flatMap((entry) =>
      entry.isDirectory() ? [join(parent, entry.name)] : [],
    );
    // A submodule's name may hold slashes.
    const deeper = (path: string) => (depth < MAX_MODULE_DEPTH ? below(path, depth + 1) : []);
    return paths.flatMap((path) => (isGitFolder(path) ? [path, ...innerGitFolders(path)] : deeper(path)));
  }
  const parents = [join(folder, "worktrees"), join(folder, "modules")];
  return parents.filter((parent) => entryAt(parent)?.isDirectory()).flatMap((parent) => below(parent, 0));
}

export interface GitRoutes {
  files: string[];
  /** The folders of hooks. */
  folders: string[];
}

/** The routes of one git folder, whether they exist or not. Its hooks run in `workTree`. */
export async function routesOf(folder: string, workTree: string, env: Env): Promise<GitRoutes> {
  const settings = await gitSettings([`--git-dir=${folder}`, "config"], env);
  const locate = (base: string, path: string) =>
    resolve(
      base,
      path.replace(/^~(?=\/)/, () => homeFolder(env)),
    );
  const named = (key: RegExp) => settings.filter((setting) => key.test(setting.key) && setting.value);
  const included = named(/^include(if\..*)?\.path$/).map(({ origin, value }) =>
    locate(dirname(origin), value),
  );
  const origins = settings.map(({ origin }) => origin).filter((origin) => origin.startsWith("/"));
  const top = named(/^core\.worktree$/).map(({ value }) => resolve(folder, value))[0] ?? workTree;
  const elsewhere = named(/^core\.hookspath$/).map(({ value }) => locate(top, value));
  const isLinked = mainFolderOf(folder) !== undefined;
  const folders = [...(isLinked ? [] : [join(folder, "hooks")]), ...elsewhere].filter(
    (each) => !isInside(top, each),
  );
  const linkedHooks = folders.flatMap((each) =>
    readableEntries(each).flatMap((entry) =>
      entry.isSymbolicLink() ? [realPath(join(each, entry.name))] : [],
    ),
  );
  const own = ["config", "config.worktree", "commondir", ...(isLinked ? ["gitdir"] : [])];
  const files = [...own.map((name) => join(folder, name)), ...included, ...origins, ...linkedHooks];
  return { files: [...new Set(files)], folders };
}

/** The main repository of a linked worktree, which commands must write too. It has to confirm the link. */
export function sharedGitFolder(root: string): string | undefined {
  const dotGit = join(root, ".git");
  const own = pointedAt(dotGit);
  if (!own) return undefined;
  const isConfirmed = pointedAt(join(own, "gitdir")) === dotGit;
  return isConfirmed && entryAt(resolve(own, "../../objects")) ? mainFolderOf(own) : undefined;
}
