import { type AccountId, DEFAULT_ACCOUNT, findAccount } from "../auth/accounts.ts";
import { readSecret, type StoreContext } from "../auth/secret.ts";
import type { CLISpec } from "../program/spec.ts";

export const accountIdOf = (spec: CLISpec): AccountId => ({
  service: `program:${spec.name}`,
  name: DEFAULT_ACCOUNT,
});

/** A program's stored secrets by field name. They are read only if one of those `wanted` is among them. */
export async function storedSecrets(
  spec: CLISpec,
  wanted: string[],
  context: StoreContext,
  loginLine: () => string,
): Promise<Record<string, string>> {
  const account = findAccount(accountIdOf(spec), context.env);
  if (!account?.fields?.some((name) => wanted.includes(name))) return {};
  return readSecret(account, context, loginLine());
}
