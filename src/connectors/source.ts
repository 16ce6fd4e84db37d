import type { Env } from "../core/host.ts";
import type { Secrets } from "../core/secrets.ts";

/** What every connector is told about the install that it turns into a program. */
export interface ConnectorSource {
  head: string;
  /** Names the install in errors, such as `belay.yaml: clis.pets`. */
  where: string;
  /** Relative paths in the install start here. */
  folder: string;
  env: Env;
  /** A connector adds every credential that it is given or reads. */
  secrets: Secrets;
  signal: AbortSignal;
}
