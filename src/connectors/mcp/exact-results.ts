// The SDK parses messages with JSON.parse, which would round a 64-bit id. So their text is changed on its way there.

import { isObject, parseJson } from "../../core/formats/json.ts";
import { markWideIntegers } from "../../core/formats/wide-integers.ts";
import { isTooDeep } from "../../core/limits.ts";

export const EVENT_END = /(?<=\n\n|\r\r|\n\r\n)/;

/** A message with the wide integers of its structured content marked. Elsewhere the protocol wants numbers. */
export function exactMessage(json: string): string {
  const marked = markWideIntegers(json);
  if (marked === json) return json;
  const [message, exact] = [json, marked].map(parseJson);
  if (!isObject(message) || !isObject(exact) || isTooDeep(message)) return json;
  if (!isObject(message.result) || !isObject(exact.result)) return json;
  const { structuredContent } = exact.result;
  return JSON.stringify({ ...message, result: { ...message.result, structuredContent } });
}

/** The same for one server-sent event, whose message may be spread over several lines. */
export function exactEvent(event: string): string {
  const lines = event.split(/\r\n|\r|\n/).filter(Boolean);
  const isData = (line: string) => line.startsWith("data:");
  const json = lines
    .filter(isData)
    .map((line) => line.slice("data:".length))
    .join("\n");
  const exact = exactMessage(json);
  return exact === json
    ? event
    : `${[...lines.filter((line) => !isData(line)), `data: ${exact}`].join("\n")}\n\n`;
}
