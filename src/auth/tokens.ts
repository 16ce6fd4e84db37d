import { errorCode } from "../core/errors.ts";
import { type Account, findAccount, type OAuthClient } from "./accounts.ts";
import type { Tokens } from "./issued-tokens.ts";
import { readSecret, signInError } from "./secret.ts";
import { type WriteContext, withStoreLock, writeAccount } from "./store.ts";

const REFRESH_MARGIN_MS = 120_000;

const lasts = ({ expiresAt = Infinity }: Tokens, forMs: number) => expiresAt > Date.now() + forMs;

/** Whether tokens are far enough from their end to be used as they are. */
export const isFresh = (tokens: Tokens): boolean => lasts(tokens, REFRESH_MARGIN_MS);

interface Renewal {
  /** Trades the refresh token in. It fails as `UNAUTHENTICATED` if the issuer says no. */
  refresh(account: Account, stored: Tokens, context: WriteContext): Promise<Tokens>;
  /** An access token that a server has turned down, however long it should have lasted. */
  refused?: string;
  retry?: string;
}

/** The caller holds the lock: an issuer that rotates refresh tokens ends a sign-in that uses one twice. */
export async function renew(
  known: Account,
  context: WriteContext,
  { refresh, refused, retry }: Renewal,
): Promise<Tokens> {
  const account = findAccount(known, context.env);
  if (!account?.client || account.origin !== known.origin)
    throw signInError(`The account '${known.name}' was signed out during this run.`, retry);
  // Another process may have done it while this one waited.
  const stored = await readSecret<Tokens>(account, context, retry);
  const works = (forMs: number) => stored.accessToken !== refused && lasts(stored, forMs);
  if (works(stored.refreshToken ? REFRESH_MARGIN_MS : 0)) return stored;
  const expired = `The sign-in of the account '${account.name}' has expired`;
  if (!stored.refreshToken) throw signInError(`${expired}.`, retry);

  const tokens = await refresh(account, stored, context).catch((error) => {
    if (errorCode(error) === "UNAUTHENTICATED")
      throw signInError(`${expired}, and cannot be renewed: ${error.message}`, retry);
    // An issuer that is down need not stop a token that still works.
    if (works(0)) return stored;
    throw error;
  });
  if (tokens !== stored) await writeAccount(account, tokens, context, account.place);
  return tokens;
}

const refresh: Renewal["refresh"] = async ({ client }, { refreshToken = "" }, context) => {
  const { isRefusal, refreshTokens } = await import("./oauth.ts");
  return refreshTokens(client as OAuthClient, refreshToken, context).catch((error) => {
    throw isRefusal(error) ? signInError(error.message, undefined) : error;
  });
};

/** Resolves to a function that gives a current access token. `retry` is the line that signs in again. */
export async function openTokens(account: Account, context: WriteContext, retry: string) {
  let tokens = await readSecret<Tokens>(account, context, retry);
  return async (): Promise<string> => {
    if (!isFresh(tokens))
      tokens = await withStoreLock(context, () => renew(account, context, { refresh, retry }));
    return tokens.accessToken;
  };
}
