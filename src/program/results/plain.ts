// What a handler returns, as plain JSON data. `JSON.stringify` alone would print much of it as `{}`.

import { CLIError, errorCode, messageOf } from "../../core/errors.ts";
import { isObject, type JsonObject } from "../../core/formats/json.ts";
import { isIOResult } from "../invocation.ts";

/** The handler has run by now, which whoever reads this must know before trying again. */
export function badResult(problem: string): CLIError {
  return new CLIError("INVALID_RESULT", `The command ran, but ${problem}`);
}

export const kindOf = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1);

export const isError = (value: unknown): value is Error =>
  value instanceof Error || kindOf(value) === "Error";

/** The bytes of a buffer, in any of its forms. A list of wider numbers, such as a `Float32Array`, is not one. */
export function bytesOf(value: unknown): Uint8Array | undefined {
  if (value instanceof Uint8Array) return value;
  if (value instanceof DataView) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return value instanceof ArrayBuffer ? new Uint8Array(value) : undefined;
}

const describeBytes = (bytes: Uint8Array): JsonObject => ({
  bytes: bytes.length,
  base64: Buffer.from(bytes).toString("base64"),
});

/** Its other fields are left out: an HTTP client's error holds the request, with its credentials. */
function describeError(error: Error): JsonObject {
  const { status, body } = error as { status?: unknown; body?: unknown };
  const causes = error instanceof AggregateError ? error.errors : undefined;
  return { message: messageOf(error), code: errorCode(error), status, body, cause: error.cause, causes };
}

/** What a value is, if it holds no data until something waits for it. */
function unfinished(value: object): string | undefined {
  if ("then" in value && typeof value.then === "function") return "a promise. Await it";
  if (Symbol.asyncIterator in value) return "a stream. Return it by itself, or collect it";
  if (isIOResult(value)) return "an IOResult. Return it by itself";
  const kind = kindOf(value);
  return ["Response", "Blob", "File"].includes(kind)
    ? `a ${kind}. Return it by itself, or read it`
    : undefined;
}

/** A replacer for `JSON.stringify`. `this[key]` is the value as it was before its own `toJSON`. */
function replace(this: JsonObject, key: string, value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (typeof value !== "object" || value === null) return value;
  const given = this[key];
  if (isError(given)) return describeError(given);
  const bytes = bytesOf(given);
  if (bytes) return describeBytes(bytes);
  if (Array.isArray(value)) return value;
  const problem = unfinished(value);
  if (problem) throw badResult(`${key ? `'${key}' in ` : ""}its result is ${problem}.`);
  if (value instanceof RegExp) return String(value);
  if (!(Symbol.iterator in value) || kindOf(value) === "Object") return value;
  const items = [...(value as Iterable<[string, unknown]>)];
  return "get" in value ? Object.fromEntries(items) : items;
}

export function toJson(value: unknown): unknown {
  try {
    return JSON.parse(JSON.stringify(value, replace) ?? "null");
  } catch (error) {
    const isEndless = error instanceof RangeError || /circular/i.test(messageOf(error));
    if (!isEndless) throw error;
    throw badResult("its result contains itself, or is too large for JSON. Return only the data.");
  }
}

/** The one object that stands for a result: never a bare list, null or empty. */
export function toDocument(result: unknown): JsonObject {
  const json = toJson(result);
  const value = Array.isArray(json) ? { count: json.length, items: json } : json;
  if (typeof value === "string") return { message: value };
  if (!isObject(value)) return value === null ? { ok: true } : { value };
  if (Array.isArray(value.items) && value.items.length === 0)
    return { count: 0, ...value, message: value.message ?? "No results." };
  return Object.keys(value).length ? value : { ok: true };
}
