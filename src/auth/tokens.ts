import { type Account, findAccount } from "./accounts.ts";
import type { Tokens } from "./oauth.ts";
import { readSecret, signInError } from "./secret.ts";
import type { WriteContext } from "./store.ts";
import { withStoreLock, writeAccount } from "./store.ts";

const REFRESH_MARGIN_MS = 120_000;

const lasts = ({ expiresAt = Infinity }: Tokens, forMs: number) => expiresAt > Date.now() + forMs;

/** The caller holds the lock: an issuer that rotates refresh tokens ends a sign-in that uses one twice. */
async function renew(known: Account, context: WriteContext, retry: string): Promise<Tokens> {
  const account = findAccount(known, context.env);
  if (!account?.client || account.origin !== known.origin)
    throw signInError(`The account '${known.name}' was signed out during this run.`, retry);
  // Another process may have done it while this one waited.
  const stored = await readSecret<Tokens>(account, context, retry);
  if (lasts(stored, stored.refreshToken ? REFRESH_MARGIN_MS : 0)) return stored;
  const expired = `The sign-in of the account '${account.name}' has expired`;
  if (!stored.refreshToken) throw signInError(`${expired}.`, retry);

  const { isRefusal, refreshTokens } = await import("./oauth.ts");
  const tokens = await refreshTokens(account.client, stored.refreshToken, context).catch((error) => {
    if (isRefusal(error)) throw signInError(`${expired}, and cannot be renewed: ${error.message}`, retry);
    // An issuer that is down need not stop a token that still works.
    if (lasts(stored, 0)) return stored;
    throw error;
  });
  if (tokens !== stored) await writeAccount(account, tokens, context, account.place);
  return tokens;
}

/** Resolves to a function that gives a current access token. `retry` is the line that signs in again. */
export async function openTokens(account: Account, context: WriteContext, retry: string) {
  let tokens = await readSecret<Tokens>(account, context, retry);
  return async (): Promise<string> => {
    if (!lasts(tokens, REFRESH_MARGIN_MS)) {
      tokens = await withStoreLock(context, () => renew(account, context, retry));
    }
    return tokens.accessToken;
  };
}
