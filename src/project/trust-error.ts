import { CLIError } from "../core/errors.ts";

/** Refuses work that waits for trust. `retry` is the line that grants it. */
export function trustRequired(message: string, retry: string): CLIError {
  const agent = "Nothing ran. Only the person can trust a project: ask them.";
  return new CLIError("TRUST_REQUIRED", message, { retry, agent });
}
