import { resolve } from "node:path";
import { configError } from "../../core/errors.ts";
import { Secrets } from "../../core/secrets.ts";
import { TIERS, type Tier } from "../../gate/policy.ts";
import type { MountInfo, MountMode } from "../../program/doors.ts";
import type { CLISpec } from "../../program/spec.ts";
import type { Resource } from "../resources/resource.ts";
import { type Ask, type Core, closeCore, createCore, DEFAULT_LIMITS, type WorkspaceLimits } from "./core.ts";
import type { ExecuteOptions, ExecuteResult } from "./execute.ts";
import { install } from "./installs.ts";
import { describeMount, type MountOptions, toMount } from "./mounts.ts";
import type { WorkspacePolicy } from "./policies.ts";
import type { HistoryEntry } from "./sessions.ts";

type Mounts = Readonly<Record<string, Resource | MountOptions>>;

export interface WorkspaceOptions {
  /** For each mount that names none. */
  mode?: MountMode;
  /** Where a new shell starts. Default: `/workspace` if that is a mount, or else `/`. */
  cwd?: string;
  /** A new shell's variables. It has none of this process's. */
  env?: Readonly<Record<string, string>>;
  /** Default `balanced`. */
  tier?: Tier;
  /** Answers the gate's questions. Without it, a line that needs a person stops with status 3. */
  ask?: Ask;
  /** Asked in this order. */
  policies?: readonly WorkspacePolicy[];
  limits?: Partial<WorkspaceLimits>;
}

function checkOptions({ tier, limits = {} }: WorkspaceOptions): void {
  if (tier !== undefined && !TIERS.includes(tier))
    throw configError("Workspace", `"tier" is '${tier}'. Use one of: ${TIERS.join(", ")}.`);
  for (const [name, value] of Object.entries(limits)) {
    if (!Object.hasOwn(DEFAULT_LIMITS, name))
      throw configError(
        "Workspace",
        `there is no limit '${name}'. Use: ${Object.keys(DEFAULT_LIMITS).join(", ")}.`,
      );
    if (!(value > 0)) throw configError("Workspace", `limits.${name} must be a number above zero.`);
  }
}

function coreFrom(mounts: Mounts, options: WorkspaceOptions): Core {
  checkOptions(options);
  const mounted = Object.entries(mounts).map(([path, given]) => toMount(path, given, options.mode));
  return createCore(mounted, {
    ...options,
    cwd: options.cwd && resolve("/", options.cwd),
    limits: { ...DEFAULT_LIMITS, ...options.limits },
    secrets: new Secrets(),
    host: { env: process.env, cwd: process.cwd() },
  });
}

/** Mounts, a shell and installed programs, with no access to the host but what the mounts give. */
export class Workspace {
  readonly #core: Core;

  constructor(mounts: Mounts = {}, options: WorkspaceOptions = {}) {
    this.#core = coreFrom(mounts, options);
  }

  get mounts(): MountInfo[] {
    return this.#core.mounts.map(describeMount).sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  /** The head words of the installed programs. */
  get clis(): string[] {
    return [...this.#core.installs.keys()];
  }

  /** The last thousand lines, oldest first. */
  get history(): readonly HistoryEntry[] {
    return [...this.#core.history];
  }

  /** Installs a tree under a head word, with a config of its own. Throws if either is wrong. */
  registerCli(head: string, spec: CLISpec, config?: object | null): void {
    install(this.#core, head, spec, config);
  }

  unregisterCli(head: string): void {
    if (!this.#core.installs.delete(head)) throw configError(`Install '${head}'`, "there is none to remove.");
  }

  /** Runs a line of Bash. A failure, a refusal and a cancellation are all results: none of them throws. */
  async execute(line: string, options?: ExecuteOptions): Promise<ExecuteResult> {
    return (await import("./execute.ts")).execute(this.#core, line, options);
  }

  /** Lets go of the mounts' connections. */
  close(): Promise<void> {
    return closeCore(this.#core);
  }
}
