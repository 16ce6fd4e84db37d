// Which key a store has, and where this machine keeps it. The store itself holds only the key's id.

import { findAccount } from "../auth/accounts.ts";
import { readSecret } from "../auth/secret.ts";
import { saveAccount } from "../auth/store.ts";
import { CLIError, configError, messageOf } from "../core/errors.ts";
import type { Env } from "../core/host.ts";
import { Secrets } from "../core/secrets.ts";
import { Records } from "./records.ts";
import type { OperationStore } from "./store.ts";
import { newSecret, StoreKey } from "./store-key.ts";
import { KEY_VARIABLE } from "./variables.ts";

const SERVICE = "delivery";
const CURRENT = ["keys", "current"] as const;
const MIN_LENGTH = 32;

export const NEW_KEY = "belay environment key new";

/** `source` says where the text came from. */
export function parseKey(text: string, source: string): StoreKey {
  const secret = text.trim();
  if (secret.length >= MIN_LENGTH && !/\s/.test(secret)) return new StoreKey(secret);
  throw configError(source, `must be a key: one word of ${MIN_LENGTH} random characters or more.`);
}

export class Keys {
  readonly #records: Records;
  readonly #held = new Map<string, StoreKey>();

  constructor(
    store: OperationStore,
    private readonly env: Env,
    readonly isCluster: boolean,
  ) {
    this.#records = new Records(store);
  }

  /** The one in the environment, which is how workers and CI are given a cluster's. */
  get given(): StoreKey | undefined {
    const text = this.isCluster ? this.env[KEY_VARIABLE] : undefined;
    return text ? parseKey(text, KEY_VARIABLE) : undefined;
  }

  currentId(): Promise<string | undefined> {
    return this.#records.get(...CURRENT);
  }

  makeCurrent({ id }: StoreKey): Promise<void> {
    return this.#records.put(...CURRENT, id);
  }

  /** Puts it in the credential store. Earlier keys stay there, so that a backup can still be read. */
  async keep({ id, secret }: StoreKey): Promise<void> {
    const context = {
      env: this.env,
      secrets: new Secrets(),
      signal: new AbortController().signal,
      warn() {},
    };
    await saveAccount({ service: SERVICE, name: id, kind: "delivery" }, { key: secret }, context);
  }

  async #stored(id: string): Promise<StoreKey | undefined> {
    const { env } = this;
    const account = findAccount({ service: SERVICE, name: id }, env);
    if (!account) return undefined;
    const { key } = await readSecret<{ key: string }>(account, { env, secrets: new Secrets() }).catch(
      (error) => {
        throw this.#missing(id, messageOf(error).replace(", or sign in again", ""));
      },
    );
    return new StoreKey(key);
  }

  /** Undefined if this machine does not have it. */
  async find(id: string): Promise<StoreKey | undefined> {
    const { given } = this;
    const key = given?.id === id ? given : (this.#held.get(id) ?? (await this.#stored(id)));
    if (key) this.#held.set(id, key);
    return key;
  }

  #missing(id: string, cause?: string): CLIError {
    const problem = this.isCluster
      ? `The cluster's jobs and variables need the key ${id}, which this machine lacks.`
      : `The variables are encrypted with the key ${id}, which this machine lacks.`;
    const ways = `pipe it to 'belay environment key add' here${this.isCluster ? `, or set ${KEY_VARIABLE} to it` : ""}`;
    const advice = `Nothing is lost. Run 'belay environment key show' on a machine that has it, and ${ways}.`;
    const wrong = this.given && `${KEY_VARIABLE} holds another, ${this.given.id}.`;
    return new CLIError("KEY_MISSING", [problem, cause ?? wrong, advice].filter(Boolean).join(" "), {
      retry: "belay environment key add",
      agent: "Only a person can add the key. Tell them.",
    });
  }

  async require(id: string): Promise<StoreKey> {
    return (await this.find(id)) ?? Promise.reject(this.#missing(id));
  }

  /** A machine that may be gone in an hour must not invent the key that a team depends on. */
  async #first(): Promise<StoreKey> {
    const { given } = this;
    if (given) return given;
    if (this.isCluster) {
      const message = `The cluster has no key yet, with which to sign jobs and encrypt variables. Run '${NEW_KEY}' once, on your own machine, and give the key to each worker and teammate.`;
      throw new CLIError("KEY_MISSING", message, { retry: NEW_KEY });
    }
    const key = new StoreKey(newSecret());
    await this.keep(key);
    return key;
  }

  /** The store's key. This machine's own store gets one when it is first needed. */
  async current(): Promise<StoreKey> {
    const known = await this.currentId();
    if (known) return this.require(known);
    const { id } = await this.#first();
    return this.require(await this.#records.update<string>(...CURRENT, (now) => now ?? id));
  }
}
