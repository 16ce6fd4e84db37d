import type { Account } from "../../auth/accounts.ts";
import type { Tokens } from "../../auth/issued-tokens.ts";
import { readSecret } from "../../auth/secret.ts";
import { removeAccount } from "../../auth/store.ts";
import { messageOf } from "../../core/errors.ts";
import { accountRequired, providerAccounts } from "../../project/models/accounts.ts";
import { type AuthInvocation, noSuchAccount, projectOf, providerNamed } from "./providers.ts";

interface LogoutRequest {
  provider?: string;
  account?: string;
  all?: boolean;
  /** Only accounts of this kind. */
  kind?: Account["kind"];
}

/** An issuer that cannot be reached must not keep a person signed in. */
async function revoke(account: Account, inv: AuthInvocation): Promise<void> {
  if (!account.client) return;
  try {
    const { revokeTokens } = await import("../../auth/oauth.ts");
    await revokeTokens(account.client, await readSecret<Tokens>(account, inv), inv);
  } catch (error) {
    inv.signal.throwIfAborted();
    inv.warn(`The tokens of '${account.name}' are removed here, but were not revoked: ${messageOf(error)}`);
  }
}

async function accountsToRemove(inv: AuthInvocation, { provider, account, all, kind }: LogoutRequest) {
  const stored = providerAccounts(inv.env, provider).filter((each) => !kind || each.kind === kind);
  // A provider that settings no longer name may still have accounts.
  if (provider !== undefined && stored.length === 0) providerNamed(provider, await projectOf(inv));
  const matching = stored.filter(({ name }) => account === undefined || name === account);
  if (account !== undefined && matching.length === 0) throw noSuchAccount(account, stored);
  if (matching.length > 1 && !all)
    throw accountRequired(
      matching,
      "Name one with: belay logout PROVIDER --account NAME. Or use: belay logout --all",
    );
  return matching;
}

export async function logout(inv: AuthInvocation, request: LogoutRequest): Promise<object> {
  const accounts = await accountsToRemove(inv, request);
  for (const account of accounts) {
    await revoke(account, inv);
    await removeAccount(account, inv);
  }
  for (const service of new Set(accounts.map((account) => account.service))) {
    const [left, ...others] = providerAccounts(inv.env, service);
    if (left && !left.selected && others.length === 0)
      inv.warn(`'${left.name}' is now the only account for ${service}, so it is the one in use.`);
  }
  const items = accounts.map(({ service, name }) => ({ provider: service, account: name }));
  const message = items.length ? "Signed out." : "There is no stored account to sign out of.";
  return { message, count: items.length, items };
}
