import { CLIError } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import type { Secrets } from "../../core/secrets.ts";

/** What running a tool, or checking it, takes from outside. */
export interface ToolCallContext {
  /** The tool's own folder. */
  folder: string;
  cwd: string;
  env: Env;
  secrets: Secrets;
  signal: AbortSignal;
}

export function timeoutError(what: string, timeoutMs: number): CLIError {
  return new CLIError("TIMEOUT", `${what} timed out after ${timeoutMs} ms.`);
}
