import type { Env } from "../core/host.ts";
import type { Secrets } from "../core/secrets.ts";

/** All that memory and shares need of a project. */
export interface StoreSite {
  readonly root: string;
  readonly env: Env;
  readonly secrets: Secrets;
  readonly signal: AbortSignal;
  warn(message: string): void;
}
