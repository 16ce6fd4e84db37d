import { setMaxListeners } from "node:events";
import { STATUS_CODES } from "node:http";
import { ReadableStream } from "node:stream/web";
import {
  type FetchLike,
  INTERNAL_ERROR,
  isJSONRPCRequest,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { untilAborted } from "../../core/abort.ts";
import type { Env } from "../../core/host.ts";
import { type HttpResponse, sendRequest } from "../../core/http/request.ts";
import { MAX_MESSAGE_BYTES } from "../../core/limits.ts";
import { VERSION } from "../../core/package.ts";
import type { HttpAddress } from "./config.ts";

const FAREWELL_MS = 1000;
const BODILESS_STATUSES = [204, 205, 304];

/** The transports that were closed because a message passed the limit. */
export const overflowed = new WeakSet<Transport>();

const EVENT_ENDS = ["\n\n", "\r\r", "\n\r\n"];

/** The SDK holds a message until its end, however far off. A stream of events may go on for ever. */
async function* bounded(
  { body, headers }: HttpResponse,
  onOverflow: () => Promise<void>,
): AsyncGenerator<Buffer> {
  const isStream = headers["content-type"]?.startsWith("text/event-stream");
  let size = 0;
  for await (const chunk of body) {
    size = isStream && EVENT_ENDS.some((end) => chunk.includes(end)) ? 0 : size + chunk.length;
    if (size > MAX_MESSAGE_BYTES) return void onOverflow();
    yield chunk;
  }
}

/** Global fetch ignores proxies, and gives up on a stream that is quiet for five minutes. */
function fetchThroughCore(env: Env, onOverflow: () => Promise<void>): FetchLike {
  return async (url, init = {}) => {
    const signal = init.signal ?? new AbortController().signal;
    // It is shared by all of a transport's requests.
    setMaxListeners(0, signal);
    const response = await sendRequest({
      url,
      method: init.method,
      headers: { "user-agent": `belay/${VERSION}`, ...Object.fromEntries(new Headers(init.headers)) },
      body: typeof init.body === "string" ? init.body : undefined,
      env,
      signal,
      // Each request to the server has a limit of its own.
      firstByteTimeoutMs: Infinity,
      idleTimeoutMs: Infinity,
    });
    const { status, headers, discard } = response;
    const isBodiless = BODILESS_STATUSES.includes(status);
    if (isBodiless) discard();
    return new Response(isBodiless ? null : ReadableStream.from(bounded(response, onOverflow)), {
      status,
      statusText: STATUS_CODES[status],
      headers: Object.entries(headers).map(([name, value]): [string, string] => [name, `${value}`]),
    });
  };
}

class SessionTransport extends StreamableHTTPClientTransport {
  /** Fails a request whose stream ends first, for which the SDK would wait on. A second answer is ignored. */
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    const onRequestStreamEnd = () => {
      options?.onRequestStreamEnd?.();
      const error = { code: INTERNAL_ERROR, message: "The connection ended before the answer came." };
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

export function httpTransport({ transport, url, headers }: HttpAddress, env: Env): Transport {
  // Left open, the SDK would ask for the same stream again.
  function hangUp(): Promise<void> {
    overflowed.add(made);
    return made.close();
  }
  const options = { requestInit: { headers }, fetch: fetchThroughCore(env, hangUp) };
  const made =
    transport === "sse" ? new SSEClientTransport(url, options) : new SessionTransport(url, options);
  return made;
}
