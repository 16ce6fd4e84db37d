import { type AccountId, findAccount } from "../../auth/accounts.ts";
import { readSecret, type StoreContext } from "../../auth/secret.ts";
import type { CLISpec } from "../../program/spec.ts";

export const accountIdOf = (spec: CLISpec, name: string): AccountId => ({
  service: `program:${spec.name}`,
  name,
});

/** An account's stored secrets by field name. They are read only if one of those `wanted` is among them. */
export async function storedSecrets(
  id: AccountId,
  wanted: string[],
  context: StoreContext,
  loginLine: string,
): Promise<Record<string, string>> {
  const account = findAccount(id, context.env);
  if (!account?.fields?.some((name) => wanted.includes(name))) return {};
  return readSecret(account, context, loginLine);
}
