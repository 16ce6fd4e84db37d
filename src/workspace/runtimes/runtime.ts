import type { Env } from "../../core/host.ts";
import type { Files } from "../../program/doors.ts";

interface ScriptLimits {
  timeoutMs: number;
  memoryBytes: number;
  /** For stdout and stderr together. */
  outputBytes: number;
}

/** One run of a script program. */
export interface ScriptJob {
  source: string;
  /** The word that it is installed under. */
  head: string;
  /** The words after the head. The script finds them from index 1. */
  args: readonly string[];
  stdin: Uint8Array;
  /** The shell's exported variables, with the install's config in `BELAY_CLI_CONFIG` and `MIRAGE_CLI_CONFIG`. */
  env: Readonly<Record<string, string>>;
  /** A folder of `files`. */
  cwd: string;
  files: Files;
  limits: ScriptLimits;
  signal: AbortSignal;
  /** This machine: where add-ons and the `local` interpreter are found. A sandboxed script sees none of it. */
  host: { env: Env; cwd: string };
}

export interface ScriptResult {
  stdout: Uint8Array;
  stderr: Uint8Array;
  exitCode: number;
}

/**
 * Resolves when the script ends, however it ends: its own failure is a message on stderr and a status.
 * At its time limit the status is 5, and at another limit 1, with a line on stderr that names the limit.
 * Rejects with the signal's reason once an abort has stopped the script.
 */
export type RunScript = (job: ScriptJob) => Promise<ScriptResult>;

export type Language = "javascript" | "python";

export interface Runtime {
  language: Language;
  /** It sees only the workspace's files, and has no network. */
  sandboxed: boolean;
  load(): Promise<RunScript>;
}
