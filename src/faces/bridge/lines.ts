import { isUtf8 } from "node:buffer";
import { type CLIError, messageOf, UsageError } from "../../core/errors.ts";
import { isObject, type JsonObject } from "../../core/formats/json.ts";
import { isTooDeep, MAX_MESSAGE_BYTES, overLimit, TOO_DEEP } from "../../core/limits.ts";

const NEWLINE = 0x0a;

/** `number` counts from 1, blank lines included. */
export type InputLine = { number: number } & ({ value: JsonObject } | { problem: CLIError });

const refused = (number: number, why: string): InputLine => ({
  number,
  problem: new UsageError(`Line ${number} ${why}`),
});

function parse(bytes: Buffer, number: number): InputLine[] {
  if (!isUtf8(bytes)) return [refused(number, "is not UTF-8.")];
  // This takes off a byte-order mark and a carriage return too.
  const text = bytes.toString().trim();
  if (!text) return [];
  try {
    const value: unknown = JSON.parse(text);
    if (isTooDeep(value)) return [refused(number, `${TOO_DEEP}.`)];
    return [
      isObject(value) ? { number, value } : refused(number, 'is not an object such as {"type":"ping"}.'),
    ];
  } catch (error) {
    return [refused(number, `is not JSON: ${messageOf(error)}. Send one object a line.`)];
  }
}

/** Node's own line reader has no limit. Here a line is refused as it passes one, and its rest is not kept. */
export async function* readLines(input: AsyncIterable<Buffer>): AsyncGenerator<InputLine> {
  let number = 1;
  let size = 0;
  /** Undefined while the rest of a refused line goes by. */
  let pieces: Buffer[] | undefined = [];
  for await (const chunk of input) {
    for (let start = 0; start < chunk.length; ) {
      const found = chunk.indexOf(NEWLINE, start);
      const end = found < 0 ? chunk.length : found;
      pieces?.push(chunk.subarray(start, end));
      size += end - start;
      start = end + 1;
      if (pieces && size > MAX_MESSAGE_BYTES) {
        pieces = undefined;
        yield refused(number, `${overLimit(MAX_MESSAGE_BYTES)}.`);
      }
      if (found < 0) break;
      if (pieces) yield* parse(Buffer.concat(pieces), number);
      pieces = [];
      size = 0;
      number++;
    }
  }
  if (pieces) yield* parse(Buffer.concat(pieces), number);
}
