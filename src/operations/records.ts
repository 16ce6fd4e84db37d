import { CLIError } from "../core/errors.ts";
import { isObject, type JsonObject, parseJson } from "../core/formats/json.ts";
import { checkVersion } from "../core/formats/records.ts";
import type { OperationStore, RecordName } from "./store.ts";
import type { StoreKey } from "./store-key.ts";

/** The versions of the wrapper around each value. An earlier Belay would drop a signature, so it must refuse one. */
const PLAIN_VERSION = 1;
const SIGNED_VERSION = 2;

function unwrap(text: string, where: string): JsonObject {
  const record = parseJson(text);
  if (!isObject(record)) throw new CLIError("DAMAGED_FILE", `The stored record ${where} is damaged.`);
  checkVersion(`The stored record ${where}`, record.version, SIGNED_VERSION);
  return record;
}

/** How records are signed. One that lacks the key's signature is read unless `onUnsigned` throws. */
export interface Signing {
  key: StoreKey;
  onUnsigned(name: RecordName): void;
}

/** Small JSON values that callers and workers share. A collection or a key is any short text, slashes included. */
export class Records {
  constructor(
    private readonly store: OperationStore,
    private readonly signing?: Signing,
  ) {}

  /** The same records, of which `get` and `update` check the signature, and `update` writes it. */
  signed(signing: Signing): Records {
    return new Records(this.store, signing);
  }

  #decode<Value>(text: string | undefined, name: RecordName): Value | undefined {
    if (text === undefined) return undefined;
    const { value, signature } = unwrap(text, name.join("/"));
    if (this.signing?.key.hasSigned(["record", ...name, value], signature) === false)
      this.signing.onUnsigned(name);
    return value as Value;
  }

  #encode(value: unknown, name: RecordName): string {
    const signature = this.signing?.key.sign(["record", ...name, value]);
    return JSON.stringify({ version: signature ? SIGNED_VERSION : PLAIN_VERSION, value, signature });
  }

  async get<Value>(collection: string, key: string): Promise<Value | undefined> {
    return this.#decode(await this.store.get(collection, key), [collection, key]);
  }

  /** In no order. One that is damaged is left out, so that it cannot hide the others. */
  async list<Value>(collection: string): Promise<Value[]> {
    const texts = (await this.store.list(collection)).filter((text) => isObject(parseJson(text)));
    return texts.map((text) => unwrap(text, `in ${collection}`).value as Value);
  }

  /** Where each value is whose collection starts with `prefix`. */
  names(prefix: string): Promise<RecordName[]> {
    return this.store.names(prefix);
  }

  /**
   * Replaces a value with no other change in between, on any machine, and resolves to the new one. Undefined stands
   * for none. `change` may be called more than once, and if it throws nothing is changed.
   */
  async update<Value, Next extends Value | undefined = Value>(
    collection: string,
    key: string,
    change: (value: Value | undefined) => Next,
  ): Promise<Next> {
    let value: Next | undefined;
    await this.store.update(collection, key, (text) => {
      value = change(this.#decode(text, [collection, key]));
      return value === undefined ? undefined : this.#encode(value, [collection, key]);
    });
    return value as Next;
  }

  async put(collection: string, key: string, value: unknown): Promise<void> {
    await this.update(collection, key, () => value);
  }

  remove(collection: string, key: string): Promise<void> {
    return this.store.update(collection, key, () => undefined);
  }
}
