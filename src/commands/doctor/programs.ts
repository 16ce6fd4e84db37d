import { join } from "node:path";
import { BoundedOutput } from "../../core/bounded-output.ts";
import type { Context } from "../../core/context.ts";
import { errorCode } from "../../core/errors.ts";
import { isExecutable } from "../../core/files.ts";
import { runProcess } from "../../core/process/run.ts";
import { ellipsize } from "../../core/text.ts";
import { type Diagnosis, ok } from "./finding.ts";

const TIMEOUT_MS = 5000;
const MAX_LINE_LENGTH = 200;

export interface NeededProgram {
  name: string;
  /** What goes without it, to follow its name. */
  purpose: string;
  fix: string;
  ifMissing: "warning" | "failed";
  /** Where the project may have a copy. That is the project's code, so it is found but never run. */
  projectFolders?: string[];
}

export const BASH: NeededProgram = {
  name: "bash",
  purpose: "runs the agent's commands",
  fix: "Install Bash with the system's package manager.",
  ifMissing: "failed",
};

export const GIT: NeededProgram = {
  name: "git",
  purpose: "is needed for worktrees, @diff, skill repositories and builds",
  fix: "Install it from https://git-scm.com/downloads.",
  ifMissing: "warning",
};

/** Asks a program for its version, which also shows that it starts. */
export async function checkProgram(
  { name, purpose, fix, ifMissing, projectFolders = [] }: NeededProgram,
  site: Context,
): Promise<Diagnosis> {
  const ownCopy = projectFolders.map((folder) => join(folder, name)).find(isExecutable);
  if (ownCopy) return ok(ownCopy);
  const unusable = (problem: string) => ({ status: ifMissing, detail: `It ${purpose}, but ${problem}`, fix });
  const output = new BoundedOutput(2000);
  try {
    const { exitCode, timedOut } = await runProcess([name, "--version"], {
      cwd: "/",
      // Terraform would otherwise ask its maker for news.
      env: { ...site.env, CHECKPOINT_DISABLE: "1" },
      signal: site.signal,
      timeoutMs: TIMEOUT_MS,
      onStdout: output.add,
      onStderr: output.add,
    });
    const firstLine = ellipsize(
      site.secrets.redactText(output.text()).trim().split("\n")[0] ?? "",
      MAX_LINE_LENGTH,
    );
    if (timedOut) return unusable(`gave no version within ${TIMEOUT_MS / 1000} seconds.`);
    return exitCode === 0 ? ok(firstLine || "Installed.") : unusable(`fails to start: ${firstLine}`);
  } catch (error) {
    if (errorCode(error) !== "NOT_FOUND") throw error;
    return unusable("is not on PATH.");
  }
}
