import { own, stringsIn } from "../../core/formats/json.ts";
import type { Env } from "../../core/host.ts";
import type { Secrets } from "../../core/secrets.ts";
import type { Tier } from "../../gate/policy.ts";
import type { Program } from "../../program/program.ts";
import { sqlInstall } from "./databases.ts";
import { arrangeMounts, type Mount, START_FOLDER } from "./mounts.ts";
import type { WorkspacePolicy } from "./policies.ts";
import { type HistoryEntry, Sessions } from "./sessions.ts";

export interface WorkspaceLimits {
  /** For one line, less the time that a person takes to answer. */
  timeoutSeconds: number;
  /** For what one line prints, and for what one pipe or variable holds. */
  outputBytes: number;
  /** Commands run by one line, and rounds of one loop. */
  steps: number;
  /** For a script program without a `limit.timeoutSeconds` of its own. */
  scriptSeconds: number;
  scriptMemoryBytes: number;
  scriptOutputBytes: number;
}

export const DEFAULT_LIMITS: WorkspaceLimits = {
  timeoutSeconds: 600,
  outputBytes: 64 * 2 ** 20,
  steps: 1_000_000,
  scriptSeconds: 30,
  scriptMemoryBytes: 256 * 2 ** 20,
  scriptOutputBytes: 16 * 2 ** 20,
};

/** A program under a head word. Opening it may run its code, or start its server, so that waits until it is used. */
export interface Installed {
  readonly head: string;
  /** It comes from a document or a server. A snapshot has no tree to name, so it does not open it. */
  readonly isConnector?: boolean;
  /** It comes with a mount. A snapshot leaves it out, and another program may take its word. */
  readonly isBuiltIn?: boolean;
  open(): Promise<Program>;
  /** Stops its server, or closes its client. A later `open` starts it again, since a copy of the workspace may share it. */
  close?(): void | Promise<void>;
}

/** Puts a yes-or-no question to a person. Undefined means that nobody is there. */
export type Ask = (
  question: string,
  signal: AbortSignal,
) => boolean | undefined | Promise<boolean | undefined>;

export interface CoreSettings {
  /** Where a new shell starts. */
  readonly cwd: string;
  /** A new shell's exported variables. */
  readonly env: Readonly<Record<string, string>>;
  readonly tier: Tier;
  readonly ask?: Ask;
  readonly policies: readonly WorkspacePolicy[];
  readonly limits: WorkspaceLimits;
  readonly secrets: Secrets;
  /** This machine, for connectors and script runtimes. The shell sees none of it. */
  readonly host: { env: Env; cwd: string };
}

/** All that a virtual workspace holds. `Workspace` is its public face; Belay's own commands use it directly. */
export interface Core extends CoreSettings {
  readonly mounts: readonly Mount[];
  readonly installs: Map<string, Installed>;
  readonly sessions: Sessions;
  readonly history: HistoryEntry[];
}

function noteSecrets({ resource }: Mount, secrets: Secrets): void {
  const values = resource.secretValues ?? resource.secretKeys?.map((key) => own(resource.config, key));
  for (const value of stringsIn(values)) secrets.add(value);
}

export function createCore(
  mounts: readonly Mount[],
  settings: Pick<CoreSettings, "secrets" | "host"> & Partial<CoreSettings>,
): Core {
  const {
    secrets,
    host,
    ask,
    env = {},
    tier = "balanced",
    policies = [],
    limits = DEFAULT_LIMITS,
  } = settings;
  for (const mount of mounts) noteSecrets(mount, secrets);
  const { cwd = mounts.some(({ path }) => path === START_FOLDER) ? START_FOLDER : "/" } = settings;
  const arranged = arrangeMounts(mounts);
  const sql = sqlInstall(arranged);
  return {
    cwd,
    env,
    tier,
    ask,
    policies,
    limits,
    secrets,
    host,
    mounts: arranged,
    installs: new Map(sql && [[sql.head, sql]]),
    sessions: new Sessions(),
    history: [],
  };
}

export async function closeCore({ mounts, installs }: Core): Promise<void> {
  const closing = [...installs.values()].map((installed) => installed.close?.());
  await Promise.all([...closing, ...mounts.map(({ resource }) => resource.close?.())]);
}
