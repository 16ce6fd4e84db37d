import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import { CLIError } from "../core/errors.ts";
import { isObject, parseJson } from "../core/json.ts";
import { cut, oneLine } from "../core/text.ts";
import type { Draft } from "./draft.ts";
import { Failure } from "./failure.ts";
import type { Reader } from "./wires/wire.ts";

const MAX_STRAY_LENGTH = 65_536;

/** Some servers write an error as bare JSON, outside any event, and may leave the connection open after it. */
function failOnBareError(text: string): void {
  const value = text.trimEnd().endsWith("}") ? parseJson(text) : undefined;
  if (isObject(value) && (value.error || value.object === "error" || value.type === "error"))
    throw new Failure(value);
}

/** Feeds a reply's events to `read` until it is whole. A reply that stops short is a failure. */
export async function readStream(body: AsyncIterable<Buffer>, read: Reader, draft: Draft): Promise<void> {
  let ended = false;
  let sawEvent = false;
  let stray = "";
  let unfinishedLine = "";
  const parser = createParser({
    onEvent({ data, event: name }) {
      sawEvent = true;
      if (ended) return;
      const event = parseJson(data);
      if (name === "error") throw new Failure(event ?? data);
      if (isObject(event)) ended = read(event);
      else if (data.trim() === "[DONE]") ended = true;
      else if (data.trim()) throw new Failure(`the stream held an event that is not JSON: ${cut(data, 100)}`);
    },
    onError({ line = "" }) {
      stray = cut(stray + line.replace(/^error: ?(.*)/, '{"error":$1}'), MAX_STRAY_LENGTH);
    },
  });

  const decoder = new StringDecoder();
  for await (const chunk of body) {
    const text = decoder.write(chunk);
    parser.feed(text);
    if (ended) return;
    const lineEnd = text.lastIndexOf("\n");
    unfinishedLine = cut(lineEnd < 0 ? unfinishedLine + text : text.slice(lineEnd + 1), MAX_STRAY_LENGTH);
    failOnBareError(stray + unfinishedLine);
  }
  // A last event may lack its blank line.
  parser.feed("\n\n");
  if (ended || draft.stop) return;
  if (sawEvent || !stray) throw new Failure("the reply ended before it was finished");
  throw new CLIError(
    "PROVIDER_ERROR",
    `The server did not stream a model's reply. Check its URL. It sent: ${cut(oneLine(stray), 200)}`,
  );
}
