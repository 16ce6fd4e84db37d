// Sorts whatever a handler returns into data, raw output or a stream, and refuses the rest.

import { decodeText } from "../../core/files.ts";
import { parseJson } from "../../core/formats/json.ts";
import { mapWideIntegers } from "../../core/formats/wide-integers.ts";
import { IOResult, isIOResult } from "../invocation.ts";
import { badResult, bytesOf, isError, kindOf } from "./plain.ts";

/** What a handler gives piece by piece: rows, or the chunks of raw output. */
export class Stream {
  constructor(
    readonly pieces: AsyncIterable<unknown> | Iterable<unknown>,
    /** Its strings are parts of one text, and not rows. */
    readonly isText = false,
  ) {}
}

function streamOf(value: unknown): Stream | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  if (Symbol.asyncIterator in value) {
    const isNodeText = "readableObjectMode" in value && !value.readableObjectMode;
    return new Stream(value as AsyncIterable<unknown>, isNodeText || "getReader" in value);
  }
  return Symbol.iterator in value && "next" in value ? new Stream(value as Iterable<unknown>) : undefined;
}

async function rawOutput(value: unknown, name: string): Promise<string | Uint8Array> {
  const whole = typeof value === "string" ? value : bytesOf(value);
  if (whole !== undefined) return whole;
  const stream = streamOf(value);
  if (!stream)
    throw badResult(`the ${name} of its IOResult is neither text nor bytes. For an object, use data.`);
  const chunks: Uint8Array[] = [];
  for await (const chunk of stream.pieces) chunks.push(Buffer.from(await rawOutput(chunk, name)));
  return Buffer.concat(chunks);
}

async function checkedRaw(result: IOResult, stdout: unknown): Promise<IOResult> {
  const streams = {
    stdout: await rawOutput(stdout, "stdout"),
    stderr: await rawOutput(result.stderr, "stderr"),
  };
  const { exitCode } = result;
  // The system keeps one byte of it, so 256 would be a success.
  if (!Number.isInteger(exitCode) || exitCode < 0 || exitCode > 255)
    throw badResult(`its exitCode is ${exitCode}, and not a whole number from 0 to 255.`);
  return new IOResult({ ...result, ...streams });
}

/** JSON text as data, with integers that would be rounded kept as text. Undefined if it is not JSON. */
export const parseExactly = (text: string): unknown =>
  parseJson(text) === undefined ? undefined : parseJson(mapWideIntegers(text, (digits) => `"${digits}"`));

async function fromResponse(response: Response): Promise<unknown> {
  if (!response.ok) throw response;
  if (response.bodyUsed)
    throw badResult("the Response that it returned has been read already. Return the data.");
  if (!response.body) return undefined;
  const type = response.headers.get("content-type") ?? "";
  if (!/[/+]json\s*(;|$)/i.test(type)) return new Stream(response.body, true);
  const text = decodeText(new Uint8Array(await response.arrayBuffer()));
  const data = parseExactly(text);
  if (data === undefined && text.trim()) throw badResult(`the ${type} that it was sent is not valid JSON.`);
  return data;
}

/** An instance that keeps all of its state private would print as a bare success. */
function isOpaque(value: object): boolean {
  const isPlain = Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype) === null;
  const showsItself = "toJSON" in value || Symbol.iterator in value || value instanceof RegExp;
  return !isPlain && !showsItself && Object.keys(value).length === 0;
}

/** An `IOResult`, a `Stream` or data. A returned error is thrown, as is a `Response` that failed. */
export async function understand(returned: unknown): Promise<unknown> {
  if (typeof returned === "function" || typeof returned === "symbol")
    throw badResult(`it returned a ${typeof returned}. Return an object, a list or an IOResult.`);
  if (typeof returned !== "object" || returned === null) return returned;
  if (isError(returned)) throw returned;
  if (isIOResult(returned)) return checkedRaw(returned, returned.stdout);
  if (Array.isArray(returned)) {
    // The pair that Mirage's commands return.
    const [output, result] = returned;
    return returned.length === 2 && isIOResult(result)
      ? checkedRaw(result, output ?? result.stdout)
      : returned;
  }
  const kind = kindOf(returned);
  if (kind === "Response") return fromResponse(returned as Response);
  if (kind === "Blob" || kind === "File") return new Stream((returned as Blob).stream(), true);
  const bytes = bytesOf(returned);
  if (bytes) return new IOResult({ stdout: bytes });
  const stream = streamOf(returned);
  if (!stream && isOpaque(returned))
    throw badResult(
      `the ${returned.constructor?.name} that it returned has no fields to print. Return its data.`,
    );
  return stream ?? returned;
}
