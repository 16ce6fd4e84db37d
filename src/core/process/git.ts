import { BoundedOutput } from "../bounded-output.ts";
import type { Context } from "../context.ts";
import type { Env } from "../host.ts";
import { oneLine } from "../text.ts";
import { runProcess } from "./run.ts";

type Git = (args: string[]) => Promise<string>;

export type GitContext = Pick<Context, "cwd" | "env" | "signal">;

const MAX_OUTPUT_BYTES = 1_000_000;

/** Inside a hook these are set, and would turn every command on the user's own tree. */
export const NO_OTHER_REPOSITORY: Env = {
  GIT_DIR: undefined,
  GIT_COMMON_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
};

const NO_HOOKS = ["-c", "core.hooksPath=/dev/null", "-c", "log.showSignature=false"];

/**
 * Git with its hooks, file monitor, signature checks and filters off. Each can be the project's code, which no gate
 * has seen. `run` starts git with the given variables added, and resolves to its output.
 */
export async function withoutPrograms(run: (args: string[], env: Env) => Promise<string>): Promise<Git> {
  const blanking = (keys: string[]): Git => {
    // `-c` cannot spell a key that holds `=`.
    const blanked = ["core.fsmonitor", ...keys].map((key) => `--config-env=${key}=BELAY_BLANK`);
    return (args) => run([...NO_HOOKS, ...blanked, ...args], { BELAY_BLANK: "" });
  };
  // No flag turns filters off, so each is emptied by name.
  const keys = await blanking([])(["config", "--list", "--name-only", "-z"]);
  return blanking(keys.split("\0").filter((key) => key.startsWith("filter.")));
}

/** With the user's hooks and filters, so it is only for what they have asked for themselves. */
export async function runGit(args: string[], { cwd, env, signal }: GitContext): Promise<string> {
  const [output, errors] = [new BoundedOutput(MAX_OUTPUT_BYTES), new BoundedOutput(1000)];
  const { exitCode } = await runProcess(["git", ...args], {
    cwd,
    env: { ...env, ...NO_OTHER_REPOSITORY },
    signal,
    onStdout: output.add,
    onStderr: errors.add,
  });
  if (exitCode !== 0) throw new Error(`git failed: ${oneLine(errors.text())}`);
  return output.text().trim();
}

export async function inertGit(args: string[], site: GitContext): Promise<string> {
  const git = await withoutPrograms((words, env) => runGit(words, { ...site, env: { ...site.env, ...env } }));
  return git(args);
}
