import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import { CLIError } from "../core/errors.ts";
import { isObject, parseJson } from "../core/formats/json.ts";
import { markWideIntegers } from "../core/formats/wide-integers.ts";
import { checkNesting, MAX_MESSAGE_BYTES, MIB, tooLarge } from "../core/limits.ts";
import { cut, oneLine } from "../core/text.ts";
import type { ReplyDraft } from "./draft.ts";
import { Failure } from "./failure.ts";
import type { Reader, Wire } from "./wires/wire.ts";

const MAX_STRAY_LENGTH = 65_536;

/** A token comes wrapped in about 300 bytes, so this is several times the longest reply of any model. */
const MAX_REPLY_BYTES = 256 * MIB;

/** Some servers write an error as bare JSON, outside any event, and may leave the connection open after it. */
function failOnBareError(text: string): void {
  const value = text.trimEnd().endsWith("}") ? parseJson(text) : undefined;
  if (isObject(value) && (value.error || value.object === "error" || value.type === "error"))
    throw new Failure(text);
}

const EVENT = "An event in the model's reply";

/** These count as silence: a server that only pings has stalled. */
const KEEP_ALIVE = /^(ping|keep[-_]?alive|heartbeat)$/;

export interface Patience {
  /** When the request was sent, by `Date.now()`. */
  sentAt: number;
  firstByteTimeoutMs: number;
  idleTimeoutMs: number;
}

/** Pings keep a connection's own timers from firing, so the same limits are held against the model's events. */
function watchProgress({ sentAt, firstByteTimeoutMs, idleTimeoutMs }: Patience) {
  let since = sentAt;
  let limitMs = firstByteTimeoutMs;
  return {
    note() {
      since = Date.now();
      limitMs = idleTimeoutMs;
    },
    failIfStalled() {
      if (Date.now() - since <= limitMs) return;
      const message = `The server sent nothing but pings for ${limitMs / 1000} seconds.`;
      throw new CLIError("NETWORK_ERROR", message, { details: { cause: "STALLED" } });
    },
  };
}

/** Turns lines of JSON into server-sent events, so that one reader serves both. */
const linesAsEvents = (text: string) => text.replaceAll("\n", "\n\ndata: ");

/** Feeds a reply's events to `read` until it is whole. A reply that gives no reason for stopping is a failure. */
export async function readStream(
  body: AsyncIterable<Buffer>,
  read: Reader,
  draft: ReplyDraft,
  patience: Patience,
  framing: Wire["framing"],
): Promise<void> {
  const progress = watchProgress(patience);
  let ended = false;
  let sawEvent = false;
  let replyBytes = 0;
  let eventBytes = 0;
  let stray = "";
  let unfinishedLine = "";
  const parser = createParser({
    onEvent({ data, event: name }) {
      if (framing === "lines" && !data.trim()) return;
      sawEvent = true;
      eventBytes = 0;
      if (ended) return;
      if (name === "error") throw new Failure(checkNesting(parseJson(data), EVENT) ?? data);
      // Some servers send a call's arguments as an object, where a wide integer would be rounded.
      const event = checkNesting(parseJson(markWideIntegers(data)), EVENT);
      if (KEEP_ALIVE.test(name ?? "") || (isObject(event) && KEEP_ALIVE.test(String(event.type)))) return;
      if (data.trim()) progress.note();
      if (isObject(event)) ended = read(event);
      else if (data.trim() === "[DONE]") ended = true;
      else if (data.trim()) throw new Failure(`the stream held an event that is not JSON: ${cut(data, 100)}`);
    },
    onError({ line = "" }) {
      stray = cut(stray + line.replace(/^error: ?(.*)/, '{"error":$1}'), MAX_STRAY_LENGTH);
    },
  });

  const decoder = new StringDecoder();
  if (framing === "lines") parser.feed("data: ");
  for await (const chunk of body) {
    replyBytes += chunk.length;
    eventBytes += chunk.length;
    if (replyBytes > MAX_REPLY_BYTES) throw tooLarge("The model's reply", MAX_REPLY_BYTES);
    if (eventBytes > MAX_MESSAGE_BYTES) throw tooLarge(EVENT, MAX_MESSAGE_BYTES);
    const text = decoder.write(chunk);
    parser.feed(framing === "lines" ? linesAsEvents(text) : text);
    if (ended) break;
    const lineEnd = text.lastIndexOf("\n");
    unfinishedLine = cut(lineEnd < 0 ? unfinishedLine + text : text.slice(lineEnd + 1), MAX_STRAY_LENGTH);
    failOnBareError(stray + unfinishedLine);
    progress.failIfStalled();
  }
  // A last event may lack its blank line.
  parser.feed("\n\n");
  if (draft.stop) return;
  if (sawEvent || !stray) throw new Failure("the reply ended before it was finished");
  throw new CLIError(
    "PROVIDER_ERROR",
    `The server did not stream a model's reply. Check its URL. It sent: ${cut(oneLine(stray), 200)}`,
  );
}
