import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../core/errors.ts";
import { readText } from "../core/files.ts";
import { tempFolder } from "../core/folders.ts";
import type { Env } from "../core/host.ts";
import { runProcess } from "../core/process/run.ts";
import { looksSecret } from "../core/secrets.ts";
import type { Project } from "../project/project.ts";
import type { AgentWorkspace } from "../workspace/workspace.ts";

const TIMEOUT_MS = 30_000;

/** Whatever the file prints goes to stderr, so that stdout holds only the variables. */
const EXPORT_ALL = `. "$1" >&2; for name in $(compgen -e); do printf '%s=%s\\0' "$name" "\${!name}"; done`;

/** Bash sets the first four for itself, and Belay's own tell a command that no person is running it. */
const NOT_TAKEN = /^(_|PWD|OLDPWD|SHLVL|BELAY_.*)$/;

/** The file in which SessionStart hooks leave `export` lines for the agent's shell. */
export class EnvironmentFile {
  #folder: string | undefined;

  constructor(readonly project: Project) {}

  /** Its folder is made at the first call. */
  path(): string {
    this.#folder ??= mkdtempSync(join(tempFolder(this.project.env), "belay-exports-"));
    return join(this.#folder, "exports.sh");
  }

  remove(): void {
    if (this.#folder) rmSync(this.#folder, { recursive: true, force: true });
  }

  /** The workspace, with whatever the hooks exported. */
  async applyTo(workspace: AgentWorkspace): Promise<AgentWorkspace> {
    const { warn, secrets, signal } = this.project;
    if (!this.#folder || !readText(this.path())) return workspace;
    try {
      if (!workspace.movedTo) throw new Error("the virtual shell takes no variables from the host.");
      const added = await this.#changesTo(workspace.env);
      for (const [name, value] of Object.entries(added)) if (looksSecret(name)) secrets.add(value);
      return workspace.movedTo(workspace.cwd, added);
    } catch (error) {
      signal.throwIfAborted();
      warn(`What hooks wrote to CLAUDE_ENV_FILE is not used: ${messageOf(error)}`);
      return workspace;
    }
  }

  async #changesTo(env: Env): Promise<Env> {
    const { cwd, signal } = this.project;
    const chunks: Buffer[] = [];
    const { exitCode } = await runProcess(["bash", "--norc", "-c", EXPORT_ALL, "bash", this.path()], {
      cwd,
      env,
      signal,
      timeoutMs: TIMEOUT_MS,
      onStdout: (chunk) => chunks.push(chunk),
      onStderr() {},
    });
    if (exitCode !== 0) throw new Error("Bash could not run it.");
    const pairs = [
      ...Buffer.concat(chunks)
        .toString()
        .matchAll(/(\w+)=([^\0]*)\0/g),
    ];
    const changed = pairs.filter(([, name = "", value]) => !NOT_TAKEN.test(name) && env[name] !== value);
    return Object.fromEntries(changed.map(([, name, value]) => [name, value]));
  }
}
