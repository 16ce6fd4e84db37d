import {
  type AuthorizationServerMetadata,
  auth,
  ClientCredentialsProvider,
  computeScopeUnion,
  PrivateKeyJwtProvider,
  refreshAuthorization,
} from "@modelcontextprotocol/client";
import { errorCode } from "../../core/errors.ts";
import { createQueue } from "../../core/queue.ts";
import { type Account, findAccount } from "../accounts.ts";
import type { Tokens } from "../issued-tokens.ts";
import { tokensOf } from "../issued-tokens.ts";
import { readSecret } from "../secret.ts";
import { type WriteContext, withStoreLock } from "../store.ts";
import { isFresh, renew } from "../tokens.ts";
import { accountIdOf, type McpSecret, type RemoteServer } from "./account.ts";
import { checkSecure, issuerError, issuerFetch, SILENT } from "./issuer.ts";

const RENEWAL_MS = 30_000;

type TokenContext = Omit<WriteContext, "signal">;

/** No interrupt ends a renewal: the issuer may have spent the old refresh token by then. */
const uninterrupted = (context: TokenContext): WriteContext => ({
  ...context,
  signal: AbortSignal.timeout(RENEWAL_MS),
});

/** The refresh token goes only to the address that was fixed at sign-in. */
async function refresh(
  { client, mcp }: Account,
  stored: McpSecret & Tokens,
  context: WriteContext,
): Promise<Tokens> {
  const metadata = {
    token_endpoint: mcp?.tokenEndpoint,
    token_endpoint_auth_methods_supported: [mcp?.clientAuth],
  };
  const tokens = await refreshAuthorization(client?.issuer ?? "", {
    metadata: metadata as AuthorizationServerMetadata,
    clientInformation: { client_id: client?.clientId ?? "", client_secret: stored.clientSecret },
    refreshToken: stored.refreshToken ?? "",
    resource: client?.resource,
    fetchFn: issuerFetch(context),
  }).catch((error) => {
    throw issuerError(error, context);
  });
  return { ...stored, ...tokensOf(tokens) };
}

/** The tokens of a person's sign-in. They resolve to undefined where there is none, or it cannot be renewed. */
export function storedTokens(server: RemoteServer, context: TokenContext) {
  let tokens: Tokens | undefined;
  async function replace(refused?: string): Promise<string | undefined> {
    const account = findAccount(accountIdOf(server), context.env);
    if (!account?.mcp) return undefined;
    tokens = await readSecret<Tokens>(account, context);
    if (isFresh(tokens) && tokens.accessToken !== refused) return tokens.accessToken;
    const limited = uninterrupted(context);
    tokens = await withStoreLock(limited, () => renew(account, limited, { refresh, refused })).catch(
      (error) => {
        if (errorCode(error) === "UNAUTHENTICATED") return undefined;
        throw error;
      },
    );
    return tokens?.accessToken;
  }
  return { current: async () => (tokens && isFresh(tokens) ? tokens.accessToken : replace()), replace };
}

export interface OwnClient {
  issuer?: string;
  clientId?: string;
  clientSecret?: string;
  privateKey?: string;
  algorithm?: string;
  scopes?: string;
}

/** The tokens of a client that signs in as itself, as in a CI job. They are never stored. */
export function clientTokens({ url }: RemoteServer, client: OwnClient, context: TokenContext) {
  const {
    issuer: expectedIssuer,
    clientId = "",
    clientSecret = "",
    privateKey,
    algorithm = "RS256",
  } = client;
  const common = { clientId, expectedIssuer, logger: SILENT };
  const provider = privateKey
    ? new PrivateKeyJwtProvider({ ...common, privateKey, algorithm })
    : new ClientCredentialsProvider({ ...common, clientSecret });
  const current = async () => provider.tokens()?.access_token;
  const inTurn = createQueue();
  const replace = (refused: string | undefined, challenge: { scope?: string; resourceMetadataUrl?: URL }) =>
    inTurn(async () => {
      if ((await current()) !== refused) return current();
      const scope = client.scopes ?? computeScopeUnion(provider.tokens()?.scope, challenge.scope);
      const fetchFn = issuerFetch(uninterrupted(context));
      await auth(provider, { ...challenge, serverUrl: checkSecure(url), scope, fetchFn }).catch((error) => {
        throw issuerError(error, context);
      });
      context.secrets.add(await current());
      return current();
    });
  return { current, replace };
}
