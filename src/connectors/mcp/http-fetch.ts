import { setMaxListeners } from "node:events";
import { STATUS_CODES } from "node:http";
import { ReadableStream } from "node:stream/web";
import type { FetchLike } from "@modelcontextprotocol/client";
import { withDigits } from "../../core/formats/wide-integers.ts";
import type { Env } from "../../core/host.ts";
import { type HttpResponse, sendRequest } from "../../core/http/request.ts";
import { MAX_MESSAGE_BYTES } from "../../core/limits.ts";
import { VERSION } from "../../core/package.ts";
import { EVENT_END, exactEvent, exactMessage } from "./exact-results.ts";

const BODILESS_STATUSES = [204, 205, 304];

/**
 * A body, one whole message at a time. The SDK would hold a message until its end, however far off. A stream of events
 * may go on for ever.
 */
async function* messagesOf({ body, headers }: HttpResponse, onOverflow: () => void): AsyncGenerator<Buffer> {
  const isStream = headers["content-type"]?.startsWith("text/event-stream");
  const decoder = new TextDecoder();
  let held = "";
  let tail = "";
  let size = 0;
  for await (const chunk of body) {
    const text = decoder.decode(chunk, { stream: true });
    const endsEvent = isStream && EVENT_END.test(tail + text);
    held += text;
    tail = (tail + text).slice(-2);
    size = endsEvent ? 0 : size + chunk.length;
    if (size > MAX_MESSAGE_BYTES) return onOverflow();
    if (!endsEvent) continue;
    // The space keeps the last piece apart, even when it is empty.
    const events = `${held} `.split(EVENT_END);
    held = events.pop()?.slice(0, -1) ?? "";
    yield Buffer.from(events.map(exactEvent).join(""));
  }
  held += decoder.decode();
  if (held) yield Buffer.from(isStream ? held : exactMessage(held));
}

/** Global fetch ignores proxies, and gives up on a stream that is quiet for five minutes. */
export function fetchThroughCore(env: Env, onOverflow: () => void): FetchLike {
  return async (url, init = {}) => {
    const signal = init.signal ?? new AbortController().signal;
    // It is shared by all of a transport's requests.
    setMaxListeners(0, signal);
    const response = await sendRequest({
      url,
      method: init.method,
      headers: { "user-agent": `belay/${VERSION}`, ...Object.fromEntries(new Headers(init.headers)) },
      body: typeof init.body === "string" ? withDigits(init.body) : undefined,
      env,
      signal,
      // Each request to the server has a limit of its own.
      firstByteTimeoutMs: Infinity,
      idleTimeoutMs: Infinity,
    });
    const { status, headers, discard } = response;
    const isBodiless = BODILESS_STATUSES.includes(status);
    if (isBodiless) discard();
    return new Response(isBodiless ? null : ReadableStream.from(messagesOf(response, onOverflow)), {
      status,
      statusText: STATUS_CODES[status],
      headers: Object.entries(headers).map(([name, value]): [string, string] => [name, `${value}`]),
    });
  };
}
