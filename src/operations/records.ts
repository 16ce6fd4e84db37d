import { CLIError } from "../core/errors.ts";
import { isObject, parseJson } from "../core/formats/json.ts";
import { checkVersion } from "../core/formats/records.ts";
import type { OperationStore } from "./store.ts";

/** The version of the wrapper around each value, and of every value that Belay keeps in one. */
const RECORD_VERSION = 1;

function decode<Value>(text: string, where: string): Value {
  const record = parseJson(text);
  if (!isObject(record)) throw new CLIError("DAMAGED_FILE", `The stored record ${where} is damaged.`);
  checkVersion(`The stored record ${where}`, record.version, RECORD_VERSION);
  return record.value as Value;
}

/** Small JSON values that callers and workers share. A collection or a key is any short text, slashes included. */
export class Records {
  constructor(private readonly store: OperationStore) {}

  async get<Value>(collection: string, key: string): Promise<Value | undefined> {
    const text = await this.store.get(collection, key);
    return text === undefined ? undefined : decode(text, `${collection}/${key}`);
  }

  /** In no order. One that is damaged is left out, so that it cannot hide the others. */
  async list<Value>(collection: string): Promise<Value[]> {
    const texts = (await this.store.list(collection)).filter((text) => isObject(parseJson(text)));
    return texts.map((text) => decode(text, `in ${collection}`));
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
      value = change(text === undefined ? undefined : decode(text, `${collection}/${key}`));
      return value === undefined ? undefined : JSON.stringify({ version: RECORD_VERSION, value });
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
