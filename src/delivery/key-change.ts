import type { Shared } from "../operations/job.ts";
import type { StoreKey } from "../operations/store-key.ts";
import { PRODUCTS } from "./store.ts";
import { openValues, type StoredEnvironment, sealValues } from "./values.ts";

/** Where variables go that no key at hand opens, in case it is found again. */
const UNREADABLE = "unreadable-variables";

const environmentIn = (key: string) => /^environments\/(.+)/.exec(key)?.[1];

/** The keys that open the stored variables, and the environments for which this machine has none. */
export async function surveyKeys({ records, keys }: Shared) {
  const held = new Map<string, StoreKey>();
  const unreadable: string[] = [];
  for (const [collection, name] of await records.names(PRODUCTS)) {
    const id = environmentIn(name);
    const sealed = id && (await records.get<StoredEnvironment>(collection, name))?.sealed;
    if (!sealed) continue;
    const key = await keys.find(sealed.key).catch(() => undefined);
    if (key) held.set(key.id, key);
    else unreadable.push(`${id} of ${collection.slice(PRODUCTS.length)}`);
  }
  return { held, unreadable };
}

/**
 * Makes `key` the store's: encrypts every product's variables with it and, on a cluster, signs every record as it
 * stands. If it is cut short, it can be run again. Resolves to the number of records.
 */
export async function changeKey(shared: Shared, key: StoreKey, held: Map<string, StoreKey>): Promise<number> {
  const { keys } = shared;
  const records = keys.isCluster ? shared.records.signed({ key, onUnsigned() {} }) : shared.records;
  await keys.keep(key);
  await keys.makeCurrent(key);
  const names = await records.names(PRODUCTS);
  for (const [collection, name] of names) {
    const id = environmentIn(name);
    if (id === undefined) {
      await records.update(collection, name, (value) => value);
      continue;
    }
    const { sealed } = (await records.get<StoredEnvironment>(collection, name)) ?? {};
    const former = sealed && (sealed.key === key.id ? key : held.get(sealed.key));
    if (sealed && !former) await records.put(UNREADABLE, `${collection}/${id}/${sealed.key}`, sealed);
    await records.update<StoredEnvironment>(collection, name, (now = { production: false }) =>
      sealed && !former
        ? { production: now.production }
        : sealValues(id, now, openValues(id, now, former), key),
    );
  }
  return names.length;
}
