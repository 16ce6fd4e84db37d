import { randomUUID } from "node:crypto";
import {
  type AuthorizationServerMetadata,
  auth,
  computeScopeUnion,
  discoverOAuthServerInfo,
  type FetchLike,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type OAuthTokens,
  type StoredOAuthClientInformation,
  selectClientAuthMethod,
} from "@modelcontextprotocol/client";
import { CLIError } from "../../core/errors.ts";
import { isObject, parseJson } from "../../core/formats/json.ts";
import type { Terminal } from "../../core/host.ts";
import { type Account, findAccount } from "../accounts.ts";
import { waitForBrowser } from "../browser.ts";
import { listenForCallback } from "../callback.ts";
import { tokensOf } from "../issued-tokens.ts";
import { readSecret } from "../secret.ts";
import { saveAccount, type WriteContext } from "../store.ts";
import { accountIdOf, type McpSecret, type RemoteServer } from "./account.ts";
import { checkSecure, issuerError, issuerFetch, SILENT } from "./issuer.ts";

export interface McpSignIn extends RemoteServer {
  /** From the server's entry. */
  settings: {
    clientId?: string;
    clientSecret?: string;
    clientMetadataUrl?: string;
    callbackPort?: number;
    scopes?: string;
    authServerMetadataUrl?: string;
  };
  /** What the server said as it refused a request. Absent if it has refused none. */
  challenge?: { scope?: string; resourceMetadataUrl?: URL };
  /** Scopes beyond those of the last sign-in. */
  moreScopes?: string;
  terminal: Terminal | undefined;
  opensBrowser: boolean;
  /** The line that starts this sign-in again. */
  retry: string;
}

/** What the SDK works out and asks for during one sign-in. */
class SignInState implements OAuthClientProvider {
  readonly sdkLogger = SILENT;
  page: URL | undefined;
  granted: OAuthTokens | undefined;
  resource: string | undefined;
  #verifier = "";

  constructor(
    readonly redirectUrl: string,
    readonly discovery: OAuthDiscoveryState,
    public client: StoredOAuthClientInformation | undefined,
    readonly clientMetadataUrl: string | undefined,
  ) {}

  get clientMetadata() {
    return {
      client_name: "Belay",
      redirect_uris: [this.redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: this.#registersAs(),
    };
  }

  /** A public client, unless the issuer takes none. */
  #registersAs(): string {
    const methods = this.discovery.authorizationServerMetadata?.token_endpoint_auth_methods_supported;
    return (
      ["none", "client_secret_basic", "client_secret_post"].find((each) => methods?.includes(each)) ?? "none"
    );
  }

  state = () => randomUUID();
  discoveryState = () => this.discovery;
  clientInformation = () => this.client;
  codeVerifier = () => this.#verifier;
  tokens = () => undefined;

  saveClientInformation(client: StoredOAuthClientInformation): void {
    this.client = client;
  }

  saveCodeVerifier(verifier: string): void {
    this.#verifier = verifier;
  }

  saveResourceUrl(resource: string): void {
    this.resource = resource;
  }

  redirectToAuthorization(page: URL): void {
    this.page = page;
  }

  saveTokens(tokens: OAuthTokens): void {
    this.granted = tokens;
  }
}

async function metadataAt(address: string, fetchFn: FetchLike): Promise<OAuthDiscoveryState> {
  const metadata = parseJson(await (await fetchFn(address)).text());
  if (
    !isObject(metadata) ||
    typeof metadata.issuer !== "string" ||
    typeof metadata.token_endpoint !== "string"
  )
    throw new CLIError("FAILED", '"oauth.authServerMetadataUrl" does not lead to an issuer\'s metadata.');
  return {
    authorizationServerUrl: metadata.issuer,
    authorizationServerMetadata: metadata as AuthorizationServerMetadata,
  };
}

/**
 * Metadata must name the issuer that it was looked up for, or one server could pass for another. Some services with
 * tenants name their root instead, which is taken if the whole sign-in stays at that origin.
 */
async function discoverIssuer(url: URL, resourceMetadataUrl: URL | undefined, fetchFn: FetchLike) {
  const found = await discoverOAuthServerInfo(url, {
    resourceMetadataUrl,
    fetchFn,
    skipIssuerMetadataValidation: true,
  });
  const { authorizationServerUrl: expected, authorizationServerMetadata: metadata } = found;
  const bare = (address: string) => address.replace(/\/$/, "");
  if (!metadata || bare(metadata.issuer) === bare(expected)) return found;
  const { origin } = new URL(expected);
  const { authorization_endpoint, token_endpoint, registration_endpoint = origin } = metadata;
  const isLocal = [authorization_endpoint, token_endpoint, registration_endpoint].every(
    (each) => new URL(each).origin === origin,
  );
  if (bare(metadata.issuer) === origin && isLocal) return found;
  throw new CLIError(
    "FAILED",
    `The issuer ${expected} says that it is ${metadata.issuer}, so nothing was sent to it.`,
  );
}

async function discover({ name, url, settings, challenge }: McpSignIn, fetchFn: FetchLike) {
  const resourceMetadataUrl = challenge?.resourceMetadataUrl;
  const found = settings.authServerMetadataUrl
    ? await metadataAt(settings.authServerMetadataUrl, fetchFn)
    : await discoverIssuer(url, resourceMetadataUrl, fetchFn);
  if (!challenge && !found.authorizationServerMetadata)
    throw new CLIError("NOT_FOUND", `MCP server '${name}' works without a sign-in, and offers none.`);
  return { ...found, resourceMetadataUrl: resourceMetadataUrl?.href };
}

/** The client that was registered by hand, if any. After one sign-in, its secret goes to no other issuer. */
async function givenClient(
  request: McpSignIn,
  issuer: string,
  last: Account | undefined,
  context: WriteContext,
) {
  const { clientId, clientSecret } = request.settings;
  if (!clientId) return undefined;
  const isSame = last?.client?.clientId === clientId;
  if (isSame && last.mcp && last.client?.issuer !== issuer) {
    const change = `The server now names the issuer ${issuer}, in place of ${last.client?.issuer}.`;
    throw new CLIError("FAILED", `${change} If that is right, sign out of it first.`);
  }
  const stored =
    isSame && !clientSecret ? await readSecret<McpSecret>(last, context).catch(() => {}) : undefined;
  return { client_id: clientId, client_secret: clientSecret ?? stored?.clientSecret, issuer };
}

/** Sends the person to the issuer's page, and trades what they bring back for tokens. */
async function authorize(request: McpSignIn, context: WriteContext) {
  const { url: serverUrl, settings, challenge, moreScopes } = request;
  const fetchFn = issuerFetch(context);
  const discovery = await discover(request, fetchFn);
  const metadata = discovery.authorizationServerMetadata;
  const issuer = metadata?.issuer ?? discovery.authorizationServerUrl;
  const last = findAccount(accountIdOf(request), context.env);
  const client = await givenClient(request, issuer, last, context);
  if (metadata && !metadata.registration_endpoint && !client && !settings.clientMetadataUrl)
    throw new CLIError(
      "FAILED",
      `${issuer} lets no client register itself. Register one there, and give it as "oauth.clientId".`,
    );
  const scope = computeScopeUnion(
    settings.scopes ?? challenge?.scope,
    moreScopes && last?.mcp?.scope,
    moreScopes,
  );

  // A fixed port is for a client that is registered already, as Claude Code has it registered.
  const fixed = settings.callbackPort
    ? { name: "localhost", path: "/callback", setting: "oauth.callbackPort" }
    : undefined;
  const listener = await listenForCallback(settings.callbackPort ?? 0, fixed);
  try {
    const state = new SignInState(listener.redirectUri, discovery, client, settings.clientMetadataUrl);
    await auth(state, { serverUrl, scope, fetchFn });
    context.secrets.add(state.client?.client_secret);
    const page = checkSecure(state.page as URL);
    const answer = await waitForBrowser(page, listener, request, context);
    const returned = { authorizationCode: answer.get("code") ?? "", iss: answer.get("iss") ?? undefined };
    await auth(state, { serverUrl, scope, fetchFn, ...returned });
    return { state, issuer, asked: page.searchParams.get("scope") ?? undefined };
  } finally {
    listener.close();
  }
}

/** Signs a person in to a server, and stores the tokens with all that it takes to renew them. */
export async function signInToServer(request: McpSignIn, context: WriteContext): Promise<Account> {
  checkSecure(request.url);
  const { state, issuer, asked } = await authorize(request, context).catch((error) => {
    throw issuerError(error, context);
  });
  const { client, granted, resource, discovery } = state;
  if (!client || !granted) throw new CLIError("FAILED", "The sign-in ended without tokens.");
  const metadata = discovery.authorizationServerMetadata;
  const mcp = {
    tokenEndpoint: metadata?.token_endpoint ?? new URL("/token", issuer).href,
    clientAuth: selectClientAuthMethod(client, metadata?.token_endpoint_auth_methods_supported ?? []),
    scope: granted.scope ?? asked,
    signedInAt: new Date().toISOString(),
  };
  const account = { ...accountIdOf(request), kind: "mcp", origin: request.url.origin, mcp } as const;
  const secret: McpSecret = { ...tokensOf(granted), clientSecret: client.client_secret };
  return saveAccount(
    { ...account, client: { issuer, clientId: client.client_id, resource } },
    secret,
    context,
  );
}
