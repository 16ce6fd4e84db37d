import { accountInUse, placeOf } from "../../auth/accounts.ts";
import { readSecret, signInError } from "../../auth/secret.ts";
import { selectAccount } from "../../auth/store.ts";
import type { Env } from "../../core/host.ts";
import { shellLine } from "../../core/text.ts";
import { COMPATIBLE, type Provider } from "../../models/providers.ts";
import { loginLine, providerAccounts } from "../../project/models/accounts.ts";
import { findCredential, givenCredential } from "../../project/models/credentials.ts";
import type { Project } from "../../project/project.ts";
import {
  type AuthInvocation,
  accountProviders,
  noSuchAccount,
  projectOf,
  providerNamed,
} from "./providers.ts";

export { login } from "./login.ts";
export { logout } from "./logout.ts";

export function list(env: Env): object {
  const accounts = providerAccounts(env);
  const items = accounts
    .map((account) => ({
      provider: account.service,
      account: account.name,
      kind: account.kind,
      selected: account === accountInUse(accounts.filter(({ service }) => service === account.service)),
      store: account.place,
      identity: account.identity,
    }))
    .sort((a, b) => a.provider.localeCompare(b.provider) || a.account.localeCompare(b.account));
  return items.length ? items : { items, message: "No account is stored.", next: "belay login" };
}

export async function select(inv: AuthInvocation, provider: string, name: string): Promise<object> {
  const accounts = providerAccounts(inv.env, provider);
  // A provider that settings no longer name may still have accounts.
  if (accounts.length === 0) providerNamed(provider, await projectOf(inv));
  const account = accounts.find((each) => each.name === name);
  if (!account) throw noSuchAccount(name, accounts);
  await selectAccount(account, inv);
  return { message: `Selected the account '${name}' for ${provider}.`, provider, account: name };
}

/** No row, or one. Nothing is sent anywhere. */
async function identityAt(provider: Provider, project: Project): Promise<object[]> {
  const given = givenCredential(provider, {}, project);
  if (given) return [{ provider: provider.id, kind: given.kind, source: given.source }];
  const account = (await findCredential(provider, {}, project))?.account;
  if (!account) return [];
  // The index alone would vouch for a secret that is gone.
  await readSecret(account, project, loginLine(account));
  const { kind, name, identity } = account;
  return [{ provider: provider.id, kind, source: placeOf(account, project.env), account: name, identity }];
}

export async function whoami(inv: AuthInvocation, word: string | undefined): Promise<object[]> {
  const project = await projectOf(inv);
  // Its variable is OpenAI's, which has a row already.
  const repeats = (provider: Provider) => provider === COMPATIBLE && givenCredential(provider, {}, project);
  const providers =
    word === undefined
      ? accountProviders(project).filter((provider) => !repeats(provider))
      : [providerNamed(word, project)];
  const rows = (await Promise.all(providers.map((provider) => identityAt(provider, project)))).flat();
  if (rows.length) return rows;
  const retry = shellLine(["belay", "login", ...(word ? [word] : [])]);
  throw signInError(
    `Not signed in${word ? ` to ${word}` : ""}: no key is set, and no account is stored.`,
    retry,
  );
}
