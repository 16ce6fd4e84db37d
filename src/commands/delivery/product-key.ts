// Under which name this machine stores a product. It must outlast the writing of names into belay.yaml.

import { shortHash } from "../../core/text.ts";
import type { DeliveryScope } from "../../delivery/context.ts";
import { ProductStore } from "../../delivery/store.ts";
import type { Shared } from "../../operations/job.ts";

/** By what a product is called: the key that it is stored under, where that is another. */
const ALIASES = "product-aliases";

/** By folder: the name that its `belay.yaml` last gave. */
const LAST_NAMES = "product-folders";

/** `ORGANISATION/PRODUCT`, if the file gives both. */
export const writtenName = ({ config }: DeliveryScope): string | undefined =>
  config.organisation && config.product ? `${config.organisation}/${config.product}` : undefined;

export const folderKey = (folder: string): string => shortHash(folder);

export const keyOf = async ({ records }: Shared, name: string): Promise<string> =>
  (await records.get<string>(ALIASES, name)) ?? name;

export const setAlias = ({ records }: Shared, name: string, key: string): Promise<void> =>
  records.put(ALIASES, name, key);

/**
 * The key of the product in `folder`. One that is named for the first time keeps what it had. `former` is a name that
 * the folder has given up, and under which all that it stored is still to be found.
 */
export async function findProduct(
  local: Shared,
  folder: string,
  written: string | undefined,
): Promise<{ key: string; former?: string }> {
  const unnamed = folderKey(folder);
  const name = written ?? unnamed;
  const key = await keyOf(local, name);
  const last = (await local.records.get<string>(LAST_NAMES, unnamed)) ?? unnamed;
  if (last === name) return { key };
  const lastKey = await keyOf(local, last);
  const isEmpty = (each: string) => new ProductStore(local, each).isEmpty();
  const isLeftBehind = lastKey !== key && !(await isEmpty(lastKey));
  const isFresh = isLeftBehind && (await isEmpty(key));
  if (isFresh && last !== unnamed) return { key, former: last };
  if (isFresh) await setAlias(local, name, lastKey);
  await local.records.put(LAST_NAMES, unnamed, name);
  if (isFresh) return { key: lastKey };
  if (!isLeftBehind) return { key };
  return { key, former: last === unnamed ? folder : last };
}

/** The key that `findProduct` would give, with nothing written. */
export async function peekProduct(
  local: Shared,
  folder: string,
  written: string | undefined,
): Promise<string> {
  const unnamed = folderKey(folder);
  const key = await keyOf(local, written ?? unnamed);
  const wasNamed = ((await local.records.get<string>(LAST_NAMES, unnamed)) ?? unnamed) !== unnamed;
  return wasNamed || !(await new ProductStore(local, key).isEmpty()) ? key : keyOf(local, unnamed);
}
