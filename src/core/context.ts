import type { Env } from "./host.ts";
import type { Secrets } from "./secrets.ts";

/** Where a piece of work runs, and how it is stopped and heard. Narrow it with `Pick`, or extend it. */
export interface Context {
  readonly cwd: string;
  readonly env: Env;
  readonly secrets: Secrets;
  readonly signal: AbortSignal;
  warn(message: string): void;
}
