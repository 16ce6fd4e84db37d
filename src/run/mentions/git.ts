import { join } from "node:path";
import type { ToolContext, ToolOutput } from "../../agent/agent.ts";
import { BoundedOutput } from "../../core/bounded-output.ts";
import type { Env } from "../../core/host.ts";
import { withoutPrograms } from "../../core/process/git.ts";
import { runProcess } from "../../core/process/run.ts";
import { plural } from "../../core/text.ts";

const MAX_COMMITS = 20;
const MAX_OUTPUT_BYTES = 8 * 2 ** 20;
const TIMEOUT_MS = 20_000;

/** A repository's configuration can name programs to compare with, and so can a submodule's. */
const PLAIN_DIFF = [
  "--no-ext-diff",
  "--no-textconv",
  "--ignore-submodules=dirty",
  "--submodule=short",
  "--no-color",
  "--no-relative",
];

const READ_ONLY: Env = {
  // A partial clone would otherwise fetch what it lacks, with whatever program its configuration names.
  GIT_ALLOW_PROTOCOL: "",
  GIT_OPTIONAL_LOCKS: "0",
};

async function runGit(args: string[], added: Env, { caller, env, signal }: ToolContext): Promise<string> {
  const [stdout, stderr] = [new BoundedOutput(MAX_OUTPUT_BYTES), new BoundedOutput(4000)];
  const { exitCode, timedOut } = await runProcess(
    ["git", "--no-pager", "-c", "core.quotePath=false", ...args],
    {
      cwd: caller.agent.cwd,
      env: { ...env, ...added, ...READ_ONLY },
      signal,
      timeoutMs: TIMEOUT_MS,
      onStdout: stdout.add,
      onStderr: stderr.add,
    },
  );
  if (timedOut) throw new Error(`git took over ${TIMEOUT_MS / 1000} seconds.`);
  if (exitCode !== 0) throw new Error(`git failed: ${stderr.text().trim().split("\n")[0]}`);
  return stdout.text();
}

/** Runs `diff` or `log` over the whole repository, less the files that Read could not open. */
async function patchOf(command: string[], context: ToolContext): Promise<string> {
  const git = await withoutPrograms((args, env) => runGit(args, env, context));
  const top = (await git(["rev-parse", "--show-toplevel"])).replace(/\n$/, "");
  const changed = await git([
    ...command,
    ...PLAIN_DIFF,
    "--format=",
    "--name-only",
    "--no-renames",
    "-z",
    "--",
  ]);
  if (Buffer.byteLength(changed) > MAX_OUTPUT_BYTES) throw new Error("Too many files have changed.");
  const hidden = [...new Set(changed.split("\0"))].filter(
    (name) => name && !context.mayRead(join(top, name)),
  );
  const paths = hidden.length ? [":/", ...hidden.map((name) => `:(top,literal,exclude)${name}`)] : [];
  const patch = await git([...command, ...PLAIN_DIFF, "--patch", "--", ...paths]);
  const note = hidden.length ? `[Left out, as secret or denied: ${plural(hidden.length, "file")}.]` : "";
  return (patch + note).trimEnd();
}

export async function workingDiff(staged: boolean, context: ToolContext): Promise<ToolOutput> {
  const patch = await patchOf(staged ? ["diff", "--cached"] : ["diff"], context);
  return { text: patch || `(no ${staged ? "staged" : "unstaged"} changes)` };
}

export async function recentCommits(count: string, context: ToolContext): Promise<ToolOutput> {
  if (!/^[1-9]\d*$/.test(count) || Number(count) > MAX_COMMITS)
    throw new Error(`Give a number of commits from 1 to ${MAX_COMMITS}.`);
  // With paths left out, git would otherwise skip a commit that touches only those, and reach an unchecked one.
  const log = ["log", `--max-count=${count}`, "--full-history", "--sparse", "--no-follow", "--format=medium"];
  return { text: await patchOf(log, context) };
}
