// Bedrock wraps each of Claude's events in a binary frame, and words its errors in its own way.

import { EventStreamCodec } from "@smithy/core/event-streams";
import { messageOf } from "../../core/errors.ts";
import { isObject, parseJson } from "../../core/formats/json.ts";
import { type HttpResponse, readBody } from "../../core/http/request.ts";
import { MAX_MESSAGE_BYTES, MIB, tooLarge } from "../../core/limits.ts";
import { Failure } from "../failure.ts";

/** A frame starts with its own length. */
const LENGTH_BYTES = 4;

/** The status that each exception has when it comes before the stream. Any other is the server's fault. */
const STATUSES = new Map([
  ["validationException", 400],
  ["modelTimeoutException", 408],
  ["throttlingException", 429],
  ["serviceUnavailableException", 503],
]);

const UNKNOWN_MODEL = /model identifier is invalid/;

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

/** What an error's body says, under either spelling of the field. */
function messageIn(text: string): string | undefined {
  const body = parseJson(text);
  const message = isObject(body) ? (body.message ?? body.Message) : undefined;
  return typeof message === "string" ? message : undefined;
}

function decode(frame: Buffer) {
  try {
    return codec.decode(frame);
  } catch (error) {
    throw new Failure(`the stream held a damaged frame: ${messageOf(error)}`);
  }
}

/** One frame as a server-sent event. Throws a `Failure` if it holds an exception. */
function eventOf(frame: Buffer): string {
  const { headers, body } = decode(frame);
  const header = (name: string) => String(headers[name]?.value ?? "");
  const text = Buffer.from(body).toString();
  if (header(":message-type") !== "event") {
    const type = header(":exception-type") || header(":error-code");
    const message = messageIn(text) ?? (header(":error-message") || text || type);
    throw new Failure({ error: { type, message, code: STATUSES.get(type) ?? 500 } });
  }
  const payload = parseJson(text);
  if (!isObject(payload) || typeof payload.bytes !== "string") return ":\n";
  const json = Buffer.from(payload.bytes, "base64").toString();
  return `data: ${json.replace(/[\r\n]/g, " ")}\n\n`;
}

/** A frame that the stream leaves unfinished is dropped, and the reply is then seen to have no end. */
async function* eventsOf(body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let pending = Buffer.alloc(0);
  for await (const chunk of body) {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= LENGTH_BYTES) {
      const length = pending.readUInt32BE();
      if (length > MAX_MESSAGE_BYTES) throw tooLarge("An event in the model's reply", MAX_MESSAGE_BYTES);
      if (pending.length < length) break;
      yield Buffer.from(eventOf(pending.subarray(0, length)));
      pending = pending.subarray(length);
    }
  }
}

async function failureOf(response: HttpResponse): Promise<Failure> {
  const text = String(await readBody(response, MIB));
  const message = messageIn(text);
  if (message === undefined) return new Failure(text, response);
  // Bedrock answers 400 for a model that it does not have.
  const status = UNKNOWN_MODEL.test(message) ? 404 : response.status;
  return new Failure({ message }, { status, headers: response.headers });
}

/** A gateway may have turned the frames into server-sent events already. */
export async function translate(response: HttpResponse): Promise<HttpResponse> {
  if (response.status >= 400) throw await failureOf(response);
  const isFramed = response.headers["content-type"]?.includes("application/vnd.amazon.eventstream");
  return isFramed ? { ...response, body: eventsOf(response.body) } : response;
}
