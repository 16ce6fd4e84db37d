import { createServer, type IncomingMessage, type Server } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { join } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { CLIError, isCLIError, messageOf, toEnvelope, UsageError } from "../../core/errors.ts";
import { decodeText, makeFolder } from "../../core/files.ts";
import { isObject, type JsonObject, own, parseJson } from "../../core/formats/json.ts";
import { readBody } from "../../core/http/request.ts";
import { hasBearerToken, listen } from "../../core/http/server.ts";
import { checkNesting } from "../../core/limits.ts";
import { tryLock } from "../../core/lock.ts";
import type { Embedder } from "../../models/embeddings/embedder.ts";
import { KINDS, TOKEN_VARIABLE } from "./protocol.ts";
import { ROUTES } from "./routes.ts";
import { RegistryStore } from "./store.ts";

const STATUSES: Record<string, number> = {
  USAGE: 400,
  INVALID_CONFIG: 400,
  UNAUTHENTICATED: 401,
  READ_ONLY: 403,
  NOT_FOUND: 404,
  NO_SUCH_ROUTE: 404,
  TOO_LARGE: 413,
  SCAN_BLOCKED: 422,
};

export interface RegistryOptions {
  folder: string;
  host: string;
  port: number;
  /** Without it, nothing can be published. */
  token?: string;
  /** With it, a search ranks by meaning too. */
  embedder?: Embedder;
  /** Hears of failures that are the server's own. A client is told only that there was one. */
  warn(message: string): void;
}

function checkToken(request: IncomingMessage, token: string | undefined): void {
  if (!token)
    throw new CLIError("READ_ONLY", `This registry is read-only: it was started without ${TOKEN_VARIABLE}.`);
  if (!hasBearerToken(request, token))
    throw new CLIError("UNAUTHENTICATED", "The publishing token is missing or wrong.");
}

async function jsonBody(request: IncomingMessage, maxBytes: number): Promise<JsonObject> {
  // A web page cannot send this type to another site without that site's leave.
  if (!/^application\/json\b/i.test(request.headers["content-type"] ?? ""))
    throw new UsageError("Send the body with Content-Type: application/json.");
  const tooLarge = new CLIError("TOO_LARGE", `The request is over the limit of ${maxBytes} bytes.`);
  if (Number(request.headers["content-length"]) > maxBytes) throw tooLarge;
  const bytes = await readBody({ body: request.iterator({ destroyOnReturn: false }) }, maxBytes).catch(() => {
    throw tooLarge;
  });
  const body = checkNesting(parseJson(decodeText(bytes)), "The body");
  if (!isObject(body)) throw new UsageError("The body must be one JSON object.");
  return body;
}

async function answer(
  request: IncomingMessage,
  stores: RegistryStore[],
  token: string | undefined,
): Promise<object> {
  const [path = "", ...query] = (request.url ?? "").split("?");
  const [api, kind, ...words] = path
    .split("/")
    .filter(Boolean)
    .map((word) => percentDecode(word));
  const store = api === "api" ? stores.find((each) => each.kind === kind) : undefined;
  const route = ROUTES.find(
    (each) =>
      each.method === request.method &&
      each.path.length === words.length &&
      each.path.every((word, index) => word === "NAME" || word === words[index]),
  );
  if (!store || !route)
    throw new CLIError("NO_SUCH_ROUTE", "There is no such route. Start at /api/skills or /api/tools.");
  if (route.needsToken) checkToken(request, token);
  const body = route.maxBodyBytes ? await jsonBody(request, route.maxBodyBytes) : {};
  return route.answer({ store, name: words[0] ?? "", query: new URLSearchParams(query.join("?")), body });
}

function refusal(thrown: unknown, { warn }: RegistryOptions): [status: number, body: object] {
  const status = isCLIError(thrown) && own(STATUSES, thrown.code);
  if (status) return [status, toEnvelope(thrown)];
  warn(messageOf(thrown));
  return [500, toEnvelope(new CLIError("FAILED", "The registry failed. Its log says why."))];
}

async function openServer(options: RegistryOptions): Promise<Server> {
  const { folder, host, port, token } = options;
  const stores = KINDS.map((kind) => new RegistryStore(folder, kind, options));
  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request, stores, token).then(
      (value) => [200, value] as const,
      (thrown) => refusal(thrown, options),
    );
    // A client that is still sending would not get to read its refusal.
    request.resume();
    response.writeHead(status, { "content-type": "application/json", "x-content-type-options": "nosniff" });
    response.end(JSON.stringify(body));
  });
  await listen(server, host, port);
  return server;
}

/** Serves the registry that is kept in a folder, creating it if need be. */
export async function startRegistry(options: RegistryOptions): Promise<{ url: string; close(): void }> {
  const { folder } = options;
  makeFolder(folder, 0o700);
  const unlock = tryLock(join(folder, "server.lock"));
  if (!unlock) throw new CLIError("ALREADY_EXISTS", `Another registry is serving ${folder}.`);
  const server = await openServer(options).catch((error) => {
    unlock();
    throw error;
  });
  const { address, port } = server.address() as AddressInfo;
  return {
    url: `http://${isIPv6(address) ? `[${address}]` : address}:${port}`,
    close() {
      server.close().closeAllConnections();
      unlock();
    },
  };
}
