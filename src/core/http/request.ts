import { type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";
import { startTimer } from "../abort.ts";
import { CLIError, errorCode, isCLIError, messageOf } from "../errors.ts";
import type { Env } from "../host.ts";
import { tooLarge } from "../limits.ts";
import { proxyFor } from "./proxy.ts";

// Built on node:http because global fetch slows start-up, ignores proxies and has a fixed time limit.

export interface HttpRequest {
  url: string | URL;
  method?: string;
  headers?: Record<string, string>;
  /** A list is sent as one body, without being copied into one. */
  body?: string | Uint8Array | Uint8Array[];
  /** Where the proxy variables are read. */
  env: Env;
  signal: AbortSignal;
  /** The wait for the first byte of the reply's body. Default 30 seconds. */
  firstByteTimeoutMs?: number;
  /** The longest silence after that. Default 30 seconds. */
  idleTimeoutMs?: number;
}

export interface HttpResponse {
  status: number;
  headers: IncomingHttpHeaders;
  /** Read it once, or call `discard`. Leaving the loop early closes the connection. */
  body: AsyncIterable<Buffer>;
  discard(): void;
}

const DEFAULT_TIMEOUT_MS = 30_000;

const NETWORK_CAUSES = new Map([
  ["ECONNREFUSED", "the connection was refused"],
  ["ENOTFOUND", "the host name is unknown"],
  ["EAI_AGAIN", "the host name could not be looked up"],
  ["ECONNRESET", "the connection was dropped"],
]);

/** Names only the origin, since a path or query may hold a secret. `details.cause` is the system's code. */
function networkError(url: URL, thrown: unknown): CLIError {
  if (isCLIError(thrown)) return thrown;
  const cause = errorCode(thrown);
  const known = NETWORK_CAUSES.get(cause ?? "");
  const problem = known ? `${known} (${cause})` : messageOf(thrown);
  return new CLIError("NETWORK_ERROR", `Cannot reach ${url.origin}: ${problem}.`, { details: { cause } });
}

/** Parses a URL from a user. `what` names its source in the error. */
export function httpUrl(text: string, what: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw new CLIError("USAGE", `${what} must be a URL starting with http:// or https://, not '${text}'.`);
}

/** Resolves once the headers arrive, whatever the status. Redirects are not followed. */
export async function sendRequest(options: HttpRequest): Promise<HttpResponse> {
  const { method = "GET", body, signal } = options;
  const url = new URL(options.url);
  const proxy = proxyFor(url, options.env);
  const agent = proxy && (await import("./proxy-agent.ts")).proxyAgent(proxy, url);
  const send = url.protocol === "https:" ? process.getBuiltinModule("node:https").request : request;
  signal.throwIfAborted();

  const parts = body === undefined ? [] : [body].flat();
  const bytes = parts.reduce((sum, part) => sum + Buffer.byteLength(part), 0);
  const length = body === undefined ? {} : { "content-length": bytes };
  const outgoing = send(url, { method, headers: { ...options.headers, ...length }, agent });
  const watch = watchExchange(url, options, () => outgoing.destroy());
  try {
    const incoming = await new Promise<IncomingMessage>((resolve, reject) => {
      watch.onFailure(reject);
      outgoing.on("error", reject).on("response", resolve);
      for (const part of parts) outgoing.write(part);
      outgoing.end();
    });
    const discard = () => {
      watch.stop();
      incoming.destroy();
    };
    return {
      status: incoming.statusCode ?? 0,
      headers: incoming.headers,
      body: chunksOf(incoming, watch),
      discard,
    };
  } catch (error) {
    watch.stop();
    throw watch.explain(error);
  }
}

type Watch = ReturnType<typeof watchExchange>;

/** Ends an exchange that is aborted or goes silent, and remembers why. */
function watchExchange(url: URL, options: HttpRequest, destroy: () => void) {
  const { signal, firstByteTimeoutMs = DEFAULT_TIMEOUT_MS, idleTimeoutMs = DEFAULT_TIMEOUT_MS } = options;
  let failure: unknown;
  let notify: ((reason: unknown) => void) | undefined;
  function fail(reason: unknown) {
    failure = reason;
    notify?.(reason);
    destroy();
  }
  const allow = (silenceMs: number) =>
    startTimer(silenceMs, () => {
      const message = `${url.origin} sent nothing for ${silenceMs / 1000} seconds.`;
      fail(new CLIError("NETWORK_ERROR", message, { details: { cause: "STALLED" } }));
    });
  const abort = () => fail(signal.reason);
  let timer = allow(firstByteTimeoutMs);
  signal.addEventListener("abort", abort);
  return {
    /** A request that is still waiting for its proxy reports nothing when destroyed. */
    onFailure(listener: (reason: unknown) => void) {
      notify = listener;
    },
    sawData() {
      clearTimeout(timer);
      timer = allow(idleTimeoutMs);
    },
    stop() {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
    },
    explain: (error: unknown) => failure ?? networkError(url, error),
  };
}

async function* chunksOf(incoming: IncomingMessage, watch: Watch): AsyncGenerator<Buffer> {
  try {
    for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
      watch.sawData();
      yield chunk;
    }
  } catch (error) {
    throw watch.explain(error);
  } finally {
    watch.stop();
    release(incoming);
  }
}

/** A reader may stop just before the body's end. If that end comes, the connection serves the next request. */
function release(incoming: IncomingMessage): void {
  if (incoming.readableEnded) return;
  incoming.on("error", () => {}).resume();
  if (!incoming.complete) setTimeout(() => incoming.destroy(), 100).unref();
}

/** The whole body, refused as soon as it passes `maxBytes`. */
export async function readBody(response: Pick<HttpResponse, "body">, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response.body) {
    size += chunk.length;
    if (size > maxBytes) throw tooLarge("The response", maxBytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** How long a server asks to be left alone. Zero or less if it does not say. */
export function retryAfterMs({ headers: { "retry-after": header = "0" } }: HttpResponse): number {
  return (/^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now()) || 0;
}
