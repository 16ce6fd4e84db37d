import { CLIError } from "../core/errors.ts";
import { plural } from "../core/text.ts";

/** A run's `--timeout`, as `withTimeout` takes it. */
export function timeLimit(seconds: number, signal: AbortSignal) {
  const reason = () => new CLIError("TIMEOUT", `Timed out after ${plural(seconds, "second")}.`);
  return { timeoutMs: seconds * 1000, reason, signal };
}
