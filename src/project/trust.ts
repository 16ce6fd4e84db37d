import { join } from "node:path";
import { rebase, TRUST_FILE } from "../core/checkouts/records.ts";
import { digest } from "../core/digest.ts";
import { CLIError } from "../core/errors.ts";
import { checkoutOf, projectDataFolder } from "../core/folders.ts";
import { own } from "../core/formats/json.ts";
import { readRecord } from "../core/formats/records.ts";
import type { Env } from "../core/host.ts";

export const TRUST_VERSION = 1;

/** For each thing that a person has trusted, such as a settings file, the hash of what they trusted. */
export type Grants = Record<string, string>;

/** What a person trusted at one time. */
export interface GivenTrust {
  /** Where the checkout was. A few grants hold paths, which start there. */
  project: string;
  grants: Grants;
}

export interface TrustRecord extends GivenTrust {
  version: typeof TRUST_VERSION;
  /** What this replaced. It no longer holds here, but other worktrees whose files are still so go on relying on it. */
  earlier?: GivenTrust[];
}

/** A thing's name and content. `place` gives a path of this checkout's as it would be in the one that was trusted. */
export type PlacedSubject = (place: (path: string) => string) => [name: string, content: string | Uint8Array];

/** Outside the project, so that nothing in a clone can vouch for itself. */
export const trustFile = (root: string, env: Env): string => join(projectDataFolder(root, env), TRUST_FILE);

/** The name under which a run keeps that it may run the project's own code. That code changes all day, so it has no hash. */
export const PROJECT_CODE = "the project's own code";

/** Says which of a project's files may take effect in this run. */
export class Trust {
  /** What this run has relied on. A parked run keeps it, so that `--trust` does not cover later changes. */
  readonly used: Grants = {};
  /** What was asked about, and is waiting for trust. */
  readonly waiting: string[] = [];
  #stored: { own?: TrustRecord; shared: GivenTrust[] } | undefined;
  #allowsCode: boolean | undefined;

  /** `given` is true for `--trust`, or what an earlier run relied on. */
  constructor(
    readonly root: string,
    readonly env: Env,
    readonly given: boolean | Grants,
  ) {}

  #read() {
    if (this.#stored) return this.#stored;
    const [own, ...others] = checkoutOf(this)
      .allFolders()
      .map((folder) => readRecord<TrustRecord>(join(folder, TRUST_FILE), TRUST_VERSION));
    const current = others.flatMap((record) => record ?? []);
    this.#stored = { own, shared: [...current, ...current.flatMap(({ earlier = [] }) => earlier)] };
    return this.#stored;
  }

  /** All that was trusted under this name: by an earlier run, else in this checkout, and then in its other worktrees. */
  grantsFor(name: string): { project: string; hash: string }[] {
    return this.#sources().flatMap(({ project, grants }) => {
      const hash = own(grants, name);
      return hash === undefined ? [] : { project, hash };
    });
  }

  #sources(): GivenTrust[] {
    const { own, shared } = this.#read();
    const relied = typeof this.given === "object" ? [{ project: this.root, grants: this.given }] : [];
    return [...relied, ...(own ? [own] : []), ...shared];
  }

  /** The hash that is trusted under this name, whatever the project holds now. */
  grantFor(name: string): string | undefined {
    return this.grantsFor(name)[0]?.hash;
  }

  /**
   * Whether the project's tests, builds and scripts may run on the host: a person has trusted it, with any files or
   * none. Another worktree's trust counts if it covers this one's settings. Ask once those are loaded: the answer stays.
   */
  allowsCode(): boolean {
    const isGiven = typeof this.given === "object" ? PROJECT_CODE in this.given : this.given;
    const isStored = () =>
      this.#read().own !== undefined || (this.#read().shared.length > 0 && this.waiting.length === 0);
    this.#allowsCode ??= isGiven || isStored();
    if (this.#allowsCode) this.used[PROJECT_CODE] = "";
    return this.#allowsCode;
  }

  allows(name: string, content: string | Uint8Array): boolean {
    return this.allowsPlaced(() => [name, content]);
  }

  /** For a thing whose name or content has a path in it, which differs in another worktree and after a move. */
  allowsPlaced(subject: PlacedSubject): boolean {
    const [name, content] = subject((path) => path);
    const hash = digest(content);
    const covers = ({ project, grants }: GivenTrust) => {
      const [nameThere, contentThere] = subject((path) => rebase(path, this.root, project));
      return own(grants, nameThere) === (contentThere === content ? hash : digest(contentThere));
    };
    const trusted = this.given === true || this.#sources().some(covers);
    if (trusted) this.used[name] = hash;
    else this.waiting.push(name);
    return trusted;
  }

  /** The names of the files and entries that this run has relied on. */
  get trustedNames(): string[] {
    return Object.keys(this.used).filter((name) => name !== PROJECT_CODE);
  }
}

export const describeCodeTrust = (trust: Trust): string =>
  trust.allowsCode()
    ? "This project's own code is trusted: its tests, builds and scripts may run."
    : "This project's own code is not trusted yet, so the agent asks before it runs its tests, builds and scripts. 'belay trust' trusts it.";

/** Refuses work that waits for trust. `retry` is the line that grants it. */
export function trustRequired(message: string, retry: string): CLIError {
  const agent = "Nothing ran. Only the person can trust a project: ask them.";
  return new CLIError("TRUST_REQUIRED", message, { retry, agent });
}
