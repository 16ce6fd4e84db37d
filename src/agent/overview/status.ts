import { withTimeout } from "../../core/abort.ts";
import type { Env } from "../../core/host.ts";
import { inertGit } from "../../core/process/git.ts";

const GIT_TIMEOUT_MS = 2000;

/** A submodule has filters of its own, and finding renames may fetch. The index is left as it is. */
const STATUS =
  "--no-optional-locks status --porcelain -z --branch --no-renames --ignore-submodules=all".split(" ");

/** What `git status` prints. Undefined if git is missing, refuses the folder, or is slow. */
export function gitStatus(root: string, env: Env, signal: AbortSignal): Promise<string | undefined> {
  const limit = { timeoutMs: GIT_TIMEOUT_MS, reason: () => new Error("git took too long."), signal };
  const site = { cwd: root, env: { ...env, LC_ALL: "C", GIT_NO_LAZY_FETCH: "1" } };
  return withTimeout(limit, (own) => inertGit(STATUS, { ...site, signal: own })).catch(() => undefined);
}
