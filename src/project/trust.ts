import { existsSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../core/digest.ts";
import { CLIError } from "../core/errors.ts";
import { projectDataFolder } from "../core/folders.ts";
import { own } from "../core/formats/json.ts";
import { readRecord } from "../core/formats/records.ts";
import type { Env } from "../core/host.ts";

export const TRUST_VERSION = 1;

/** For each thing that a person has trusted, such as a settings file, the hash of what they trusted. */
export type Grants = Record<string, string>;

export interface TrustRecord {
  version: typeof TRUST_VERSION;
  project: string;
  grants: Grants;
}

/** Outside the project, so that nothing in a clone can vouch for itself. */
export const trustFile = (root: string, env: Env): string => join(projectDataFolder(root, env), "trust.json");

/** The name under which a run keeps that it may run the project's own code. That code changes all day, so it has no hash. */
export const PROJECT_CODE = "the project's own code";

/** Says which of a project's files may take effect in this run. */
export class Trust {
  /** What this run has relied on. A parked run keeps it, so that `--trust` does not cover later changes. */
  readonly used: Grants = {};
  /** What was asked about, and is waiting for trust. */
  readonly waiting: string[] = [];
  #stored: Grants | undefined;

  /** `given` is true for `--trust`, or what an earlier run relied on. */
  constructor(
    readonly root: string,
    readonly env: Env,
    readonly given: boolean | Grants,
  ) {}

  /** The hash that is trusted under this name, whatever the project holds now. */
  grantFor(name: string): string | undefined {
    this.#stored ??= readRecord<TrustRecord>(trustFile(this.root, this.env), TRUST_VERSION)?.grants ?? {};
    return (typeof this.given === "object" ? own(this.given, name) : undefined) ?? own(this.#stored, name);
  }

  /** Whether the project's tests, builds and scripts may run on the host: a person has trusted it, with any files or none. */
  allowsCode(): boolean {
    const isGiven = typeof this.given === "object" ? PROJECT_CODE in this.given : this.given;
    const trusted = isGiven || existsSync(trustFile(this.root, this.env));
    if (trusted) this.used[PROJECT_CODE] = "";
    return trusted;
  }

  allows(name: string, content: string | Uint8Array): boolean {
    const hash = digest(content);
    const trusted = this.given === true || this.grantFor(name) === hash;
    if (trusted) this.used[name] = hash;
    else this.waiting.push(name);
    return trusted;
  }
}

/** Refuses work that waits for trust. `retry` is the line that grants it. */
export function trustRequired(message: string, retry: string): CLIError {
  const agent = "Nothing ran. Only the person can trust a project: ask them.";
  return new CLIError("TRUST_REQUIRED", message, { retry, agent });
}
