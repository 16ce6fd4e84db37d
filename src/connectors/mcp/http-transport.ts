import {
  extractWWWAuthenticateParams,
  type FetchLike,
  INTERNAL_ERROR,
  isJSONRPCRequest,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { untilAborted } from "../../core/abort.ts";
import { CLIError } from "../../core/errors.ts";
import { shellLine } from "../../core/text.ts";
import { type HttpAddress, hasOwnAuthorization } from "./config.ts";
import { fetchThroughCore } from "./http-fetch.ts";
import { OVERFLOW } from "./process-transport.ts";
import type { Challenge, McpSource } from "./source.ts";

const FAREWELL_MS = 1000;

export const BROKEN_OFF = "The connection ended before the answer came.";

/** The server no longer knows the session, so it has turned the request away without running it. */
export class SessionEnded extends Error {}

/** Says that the server wants a sign-in, or a wider one. Its details are the server's challenge. */
function signInNeeded(
  status: number,
  { scope, resourceMetadataUrl }: Challenge,
  { head, configFile }: McpSource,
) {
  const scopes = status === 403 && scope ? [`--scopes=${scope}`] : [];
  const file = configFile ? ["--mcp-config", configFile] : [];
  const retry = shellLine(["belay", "mcp", "login", head, ...scopes, ...file]);
  const problem =
    status === 403
      ? "Its sign-in does not cover this"
      : 'It needs a sign-in, or a credential in its "headers"';
  return new CLIError("UNAUTHENTICATED", `${problem} (HTTP ${status}). To sign in, a person runs: ${retry}`, {
    retry,
    details: { status, scope, resourceMetadataUrl: resourceMetadataUrl?.href },
  });
}

class SessionTransport extends StreamableHTTPClientTransport {
  /** Fails a request whose stream ends first, for which the SDK would wait on. A second answer is ignored. */
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    const onRequestStreamEnd = () => {
      options?.onRequestStreamEnd?.();
      const error = { code: INTERNAL_ERROR, message: BROKEN_OFF };
      if (isJSONRPCRequest(message)) this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    };
    return super.send(message, { ...options, onRequestStreamEnd });
  }

  /** Tells the server that its session is over, so that it can let go of it. */
  override async close(): Promise<void> {
    await untilAborted(this.terminateSession(), AbortSignal.timeout(FAREWELL_MS)).catch(() => {});
    await super.close();
  }
}

/** The protocol says 404. Servers that follow the SDKs' examples say 400, and name the session. */
async function endsSession(response: Response): Promise<boolean> {
  if (response.status === 404) return true;
  return (
    response.status === 400 &&
    /\b(no valid|invalid|unknown) session|not initialized/i.test(await response.clone().text())
  );
}

/** A transport to a server at a URL, with what the SDK does not keep of its failures. */
export class HttpLink {
  readonly transport: Transport;
  /** Why Belay hung up. */
  fate: string | undefined;
  /** The last failure to authorise a request, which the SDK may report as a fault of the network. */
  refusal: unknown;
  readonly #send: FetchLike;

  constructor(
    readonly address: HttpAddress,
    readonly source: McpSource,
  ) {
    const { transport, url, headers } = address;
    this.#send = fetchThroughCore(source.env, () => {
      this.fate = OVERFLOW;
      // Left open, the SDK would ask for the same stream again.
      void this.transport.close();
    });
    const options = { requestInit: { headers }, fetch: this.#fetch };
    this.transport =
      transport === "sse" ? new SSEClientTransport(url, options) : new SessionTransport(url, options);
  }

  readonly #fetch: FetchLike = async (url, init = {}) => {
    const usesOAuth = !hasOwnAuthorization(this.address) && new URL(url).origin === this.address.url.origin;
    const response = await (usesOAuth ? this.#authorized(url, init) : this.#send(url, init));
    const isInSession = this.address.transport === "sse" || new Headers(init.headers).has("mcp-session-id");
    if (init.method !== "POST" || !isInSession || !(await endsSession(response))) return response;
    await response.body?.cancel();
    throw new SessionEnded(
      `It answered HTTP ${response.status}: it does not know the session that it began.`,
    );
  };

  /** Sends a request with the access token, and once more with another if that is refused. */
  async #authorized(url: string | URL, init: RequestInit): Promise<Response> {
    const { tokens } = this.source;
    const refuse = (error: unknown): never => {
      this.refusal = error;
      throw error;
    };
    let token = await tokens?.current().catch(refuse);
    for (let isRetry = false; ; isRetry = true) {
      const headers = new Headers(init.headers);
      if (token) headers.set("authorization", `Bearer ${token}`);
      const response = await this.#send(url, { ...init, headers });
      const { status } = response;
      const { error, ...challenge } = extractWWWAuthenticateParams(response);
      if (status !== 401 && !(status === 403 && error === "insufficient_scope")) return response;
      await response.text();
      token = isRetry ? undefined : await tokens?.replace(token, challenge).catch(refuse);
      if (!token) refuse(signInNeeded(status, challenge, this.source));
    }
  }
}
