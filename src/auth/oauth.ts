import * as openid from "openid-client";
import { CLIError, isCLIError, messageOf } from "../core/errors.ts";
import { isLoopback } from "../core/http/proxy.ts";
import type { OAuthClient } from "./accounts.ts";
import { type Tokens, tokensOf } from "./issued-tokens.ts";
import { oauthFetch } from "./oauth-http.ts";
import { hide } from "./secret.ts";
import type { WriteContext } from "./store.ts";

export interface Authorization extends OAuthClient {
  scope: string;
  /** Further parameters for the sign-in page. */
  parameters?: Record<string, string>;
  /** `clientId` only asks for a client, whose id comes back with the code. */
  registers?: boolean;
}

export interface OAuthGrant {
  tokens: Tokens;
  client: OAuthClient;
  identity?: string;
  scopes: string[];
}

/** Takes a person to the sign-in page, and resolves to the parameters that the issuer sent back. */
export type Visit = (page: URL) => Promise<URLSearchParams>;

/** openid-client wraps what `fetch` throws, and keeps the useful words in the cause. */
function explain(thrown: unknown, issuer: string): CLIError {
  const cause = thrown instanceof Error && thrown.cause instanceof Error ? thrown.cause : thrown;
  if (isCLIError(cause)) return cause;
  return new CLIError("OAUTH_ERROR", `The reply from ${issuer} cannot be accepted: ${messageOf(cause)}.`);
}

/** Runs `work` against an issuer's published endpoints. */
async function withIssuer<T>(
  { issuer, clientId }: OAuthClient,
  context: WriteContext,
  work: (configure: (clientId: string) => openid.Configuration) => Promise<T>,
): Promise<T> {
  const url = new URL(issuer);
  const fetch = oauthFetch(context);
  const execute = isLoopback(url.hostname) ? [openid.allowInsecureRequests] : [];
  try {
    const options = { [openid.customFetch]: fetch, execute };
    const found = await openid.discovery(url, clientId, undefined, openid.None(), options);
    return await work((id) => {
      const config = id === clientId ? found : new openid.Configuration(found.serverMetadata(), id);
      config[openid.customFetch] = fetch;
      for (const extend of execute) extend(config);
      return config;
    });
  } catch (thrown) {
    throw explain(thrown, issuer);
  }
}

const resourceOf = ({ resource }: OAuthClient): Record<string, string> => (resource ? { resource } : {});

/** The reply's tokens, which from now on are kept out of all output. */
function hiddenTokensOf(reply: openid.TokenEndpointResponse, { secrets }: WriteContext): Tokens {
  const { access_token, refresh_token, id_token } = reply;
  hide({ access_token, refresh_token, id_token }, secrets);
  return tokensOf(reply);
}

function issuedClientId(answer: URLSearchParams, { clientId }: Authorization): string {
  const issued = answer.get("client_id");
  if (issued && issued !== clientId) return issued;
  throw new CLIError("OAUTH_ERROR", "No client id came back. Paste the whole address, not only its code.");
}

/** The authorization code flow, with PKCE. */
export function authorize(request: Authorization, redirectUri: string, visit: Visit, context: WriteContext) {
  const { issuer, resource, scope } = request;
  return withIssuer(request, context, async (configure): Promise<OAuthGrant> => {
    const verifier = openid.randomPKCECodeVerifier();
    const state = openid.randomState();
    const nonce = scope.split(" ").includes("openid") ? openid.randomNonce() : undefined;
    const page = openid.buildAuthorizationUrl(configure(request.clientId), {
      ...request.parameters,
      ...resourceOf(request),
      ...(nonce && { nonce }),
      scope,
      state,
      redirect_uri: redirectUri,
      code_challenge: await openid.calculatePKCECodeChallenge(verifier),
      code_challenge_method: "S256",
    });

    const answer = await visit(page);
    hide({ verifier, code: answer.get("code") ?? undefined }, context.secrets);
    const clientId = request.registers ? issuedClientId(answer, request) : request.clientId;
    const config = configure(clientId);
    // A code pasted alone has lost the issuer's name. Only this one issuer was asked.
    if (!answer.has("iss")) answer.set("iss", config.serverMetadata().issuer);
    openid.enableNonRepudiationChecks(config);
    const checks = { pkceCodeVerifier: verifier, expectedState: state, expectedNonce: nonce };
    const landing = new URL(`${redirectUri}?${answer}`);
    const reply = await openid.authorizationCodeGrant(config, landing, checks, resourceOf(request));

    const claims = reply.claims();
    return {
      tokens: hiddenTokensOf(reply, context),
      client: { issuer, clientId, resource },
      identity: typeof claims?.email === "string" ? claims.email : claims?.sub,
      scopes: (reply.scope ?? scope).split(" "),
    };
  });
}

export function refreshTokens(client: OAuthClient, refreshToken: string, context: WriteContext) {
  return withIssuer(client, context, async (configure): Promise<Tokens> => {
    const reply = await openid.refreshTokenGrant(
      configure(client.clientId),
      refreshToken,
      resourceOf(client),
    );
    const tokens = hiddenTokensOf(reply, context);
    // An issuer that does not rotate them sends no new one.
    return { ...tokens, refreshToken: tokens.refreshToken ?? refreshToken };
  });
}

/** Tells the issuer that a sign-in is over, if it has a way to be told. */
export function revokeTokens(client: OAuthClient, tokens: Tokens, context: WriteContext): Promise<void> {
  return withIssuer(client, context, async (configure) => {
    const config = configure(client.clientId);
    if (config.serverMetadata().revocation_endpoint)
      await openid.tokenRevocation(config, tokens.refreshToken ?? tokens.accessToken);
  });
}

/** Whether the issuer said no, as opposed to being out of reach or out of order. */
export function isRefusal(error: unknown): error is CLIError {
  return isCLIError(error) && [400, 401, 403].includes(Number(error.details?.status));
}
