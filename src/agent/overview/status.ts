// `git status` for the project's overview. In a large repository it takes as long as all the rest of a run's start.

import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { withTimeout } from "../../core/abort.ts";
import type { Env } from "../../core/host.ts";
import { runGit, withoutPrograms } from "../../core/process/git.ts";

const GIT_TIMEOUT_MS = 2000;

/** A submodule has filters of its own, and finding renames may fetch. The index is left as it is. */
const STATUS =
  "--no-optional-locks status --porcelain -z --branch --no-renames --ignore-submodules=all".split(" ");

export interface GitStatus {
  /** Undefined if git is missing, refuses the folder, or is slow. */
  output: Promise<string | undefined>;
  /** False once a checkout, a commit or the like may have changed the answer. */
  isCurrent(): boolean;
}

/** False in a worktree, where `.git` is a file. A status there never counts as current, so none is begun early. */
export const hasGitFolder = (root: string): boolean => existsSync(join(root, ".git/HEAD"));

/** Changes with the branch and the index. */
function stampOf(root: string): string | undefined {
  if (!hasGitFolder(root)) return undefined;
  const times = ["HEAD", "index"].map(
    (name) => statSync(join(root, ".git", name), { throwIfNoEntry: false })?.ctimeMs,
  );
  return times.join();
}

function isRepository(root: string): boolean {
  const path = join(root, ".git");
  return hasGitFolder(root) || (existsSync(path) && statSync(path).isFile());
}

/** Resolves as soon as git is at work, so that it works while this process does. Undefined outside a repository. */
export async function beginStatus(
  root: string,
  env: Env,
  signal: AbortSignal,
): Promise<GitStatus | undefined> {
  if (!isRepository(root)) return undefined;
  const stamp = stampOf(root);
  const limit = { timeoutMs: GIT_TIMEOUT_MS, reason: () => new Error("git took too long."), signal };
  const run = (args: string[], added: Env) => {
    const site = { cwd: root, env: { ...env, ...added, LC_ALL: "C", GIT_NO_LAZY_FETCH: "1" } };
    return withTimeout(limit, (own) => runGit(args, { ...site, signal: own }));
  };
  const git = await withoutPrograms(run).catch(() => undefined);
  return {
    output: Promise.resolve(git?.(STATUS)).catch(() => undefined),
    isCurrent: () => stamp !== undefined && stamp === stampOf(root),
  };
}
