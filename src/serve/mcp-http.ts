import { createServer, type IncomingMessage } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import {
  createMcpHandler,
  isLegacyRequest,
  type Server,
  WebStandardStreamableHTTPServerTransport as Transport,
  validateHostHeader,
  validateOriginHeader,
} from "@modelcontextprotocol/server";
import { LRUCache } from "lru-cache";
import { untilAborted } from "../core/abort.ts";
import { hasBearerToken, listen } from "../core/http/server.ts";
import type { Secrets } from "../core/secrets.ts";
import { outliveCrashes, type ServerHost, serverFactory } from "./mcp.ts";
import type { McpOffer } from "./mcp-tools.ts";

const PATH = "/mcp";
const MAX_BODY_BYTES = 4 * 2 ** 20;
/** Many clients never end theirs, so the one that was used longest ago makes room. */
const MAX_SESSIONS = 256;

export interface ListenAddress {
  /** As in a URL, so an IPv6 address has its brackets. */
  hostname: string;
  port: number;
  token: string;
  /** The names that `Host` and `Origin` may have. */
  allowedHosts: string[];
}

interface Refusal {
  status: number;
  message: string;
  headers?: Record<string, string>;
}

const errorBody = (message: string) => ({ jsonrpc: "2.0", error: { code: -32_000, message }, id: null });

/** Decided from the headers, before any of the body is read. */
function refusalOf(request: IncomingMessage, endpoint: ListenAddress): Refusal | undefined {
  const { headers, url = "" } = request;
  const { allowedHosts, token } = endpoint;
  const checks = [
    validateHostHeader(headers.host, allowedHosts),
    validateOriginHeader(headers.origin, allowedHosts),
  ];
  const failed = checks.find((check) => !check.ok);
  if (failed) return { status: 403, message: `${failed.message}. --allow-host accepts another name.` };
  if (url.split("?")[0] !== PATH) return { status: 404, message: `The endpoint is ${PATH}.` };
  if (hasBearerToken(request, token)) return undefined;
  const message = "Send this server's token, as 'Authorization: Bearer TOKEN'.";
  return { status: 401, message, headers: { "www-authenticate": 'Bearer realm="belay"' } };
}

/** Before 2026-07-28, a question to the person and a cancellation can only travel within a session. */
function sessionHandler(newServer: () => Server) {
  const sessions = new LRUCache<string, Transport>({
    max: MAX_SESSIONS,
    dispose: (transport, _id, reason) => reason === "evict" && void transport.close(),
  });
  return async (request: Request): Promise<Response> => {
    const id = request.headers.get("mcp-session-id");
    if (id !== null) {
      const unknown = () =>
        Response.json(errorBody("That session has ended. Start another."), { status: 404 });
      return sessions.get(id)?.handleRequest(request) ?? unknown();
    }
    const transport: Transport = new Transport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (started) => void sessions.set(started, transport),
      onsessionclosed: (ended) => void sessions.delete(ended),
    });
    await newServer().connect(transport);
    return transport.handleRequest(request);
  };
}

/** Serves streamable HTTP until the process is asked to stop, and then rejects with the reason. */
export async function serveOnHttp(
  offer: McpOffer,
  endpoint: ListenAddress,
  host: ServerHost,
  secrets: Secrets,
  onListening: (url: string) => void,
): Promise<never> {
  const newServer = serverFactory(offer, host, secrets);
  const stateless = createMcpHandler(newServer, { legacy: "reject" });
  const inSession = sessionHandler(newServer);
  const fetch = async (request: Request) =>
    (await isLegacyRequest(request)) ? inSession(request) : stateless.fetch(request);
  const handle = toNodeHandler({ fetch }, { maxRequestBodySize: MAX_BODY_BYTES });
  const listener = createServer((request, response) => {
    const refusal = refusalOf(request, endpoint);
    if (!refusal) return void handle(request, response);
    response.writeHead(refusal.status, { "content-type": "application/json", ...refusal.headers });
    response.end(JSON.stringify(errorBody(refusal.message)));
  });
  const { port } = await listen(listener, endpoint.hostname, endpoint.port);
  outliveCrashes(offer.name, host, secrets);
  onListening(`http://${endpoint.hostname}:${port}${PATH}`);
  return untilAborted(new Promise<never>(() => {}), host.signal).finally(() => {
    listener.close();
    listener.closeAllConnections();
  });
}
