import { type CLIError, toEnvelope } from "../core/errors.ts";
import { decodeText } from "../core/files.ts";
import { isObject, type JsonObject, parseJson } from "../core/formats/json.ts";
import { keepingDigits, withDigits } from "../core/formats/wide-integers.ts";
import { checkNesting } from "../core/limits.ts";
import type { Secrets } from "../core/secrets.ts";
import { printable } from "../core/text.ts";
import { type IOResult, isIOResult } from "./invocation.ts";
import { renderTable } from "./table.ts";

/** What an invocation printed, whichever route it took. */
export interface Output {
  stdout: string | Uint8Array;
  stderr: string | Uint8Array;
  exitCode: number;
  /** The handler's own word on whether it changed anything. */
  mutated?: boolean;
}

export interface OutputFormat {
  json: boolean;
  secrets: Secrets;
}

export const asText = (output: string | Uint8Array): string =>
  typeof output === "string" ? output : decodeText(output);

export const jsonLine = (value: object): string => `${withDigits(JSON.stringify(value))}\n`;

/** Plain JSON data. Dates, big integers, maps and sets would otherwise be lost or throw. */
function toJson(value: unknown): unknown {
  const replace = (_key: string, item: unknown) => {
    if (typeof item === "bigint") return String(item);
    if (item instanceof Map) return Object.fromEntries(item);
    return item instanceof Set ? [...item] : item;
  };
  return JSON.parse(JSON.stringify(value, replace) ?? "null");
}

/** The one object that stands for a result: never a bare list, null or empty. */
function toDocument(result: unknown): JsonObject {
  const value = toJson(result);
  if (Array.isArray(value)) return toDocument({ count: value.length, items: value });
  if (typeof value === "string") return { message: value };
  if (!isObject(value)) return value === null ? { ok: true } : { value };
  if (Array.isArray(value.items) && value.items.length === 0)
    return { count: 0, ...value, message: value.message ?? "No results." };
  return Object.keys(value).length ? value : { ok: true };
}

function rawDocument(text: string, { stderr, exitCode }: IOResult): JsonObject {
  const parsed = checkNesting(parseJson(text), "The output");
  const document = toDocument(typeof parsed === "object" ? parsed : text && { stdout: text });
  if (exitCode === 0 || "error" in document) return text ? document : { ok: true };
  const message = asText(stderr).trim() || `Failed with exit code ${exitCode}.`;
  return { error: { code: "FAILED", message, details: text ? document : undefined } };
}

function rawJson(result: IOResult, secrets: Secrets): string {
  if (result.data) return jsonLine(secrets.redact(toDocument(result.data)));
  const print = (text: string) => jsonLine(secrets.redact(rawDocument(text, result)));
  const text = asText(result.stdout);
  return typeof parseJson(text) === "object" ? keepingDigits(text, print) : print(text);
}

function renderRaw(result: IOResult, { json, secrets }: OutputFormat): Output {
  const { exitCode, mutated } = result;
  const redact = (bytes: string | Uint8Array) => {
    return typeof bytes === "string" ? secrets.redactText(bytes) : secrets.redactBytes(bytes);
  };
  if (!json) return { stdout: redact(result.stdout), stderr: redact(result.stderr), exitCode, mutated };
  const note = exitCode === 0 ? asText(redact(result.stderr)).trim() : "";
  const stderr = note && jsonLine({ type: "warning", message: note });
  return { stdout: rawJson(result, secrets), stderr, exitCode, mutated };
}

export function renderResult(result: unknown, format: OutputFormat): Output {
  if (isIOResult(result)) return renderRaw(result, format);
  const document = format.secrets.redact(toDocument(result));
  if (format.json) return { stdout: jsonLine(document), stderr: "", exitCode: 0 };
  return { stdout: result === undefined ? "" : renderTable(document), stderr: "", exitCode: 0 };
}

function errorText(error: CLIError, prog: string): string {
  const { code, message, retry, details } = error;
  const status = details?.status;
  const upstream = code === "UPSTREAM_ERROR" && !message.includes(`${status}`) ? ` (HTTP ${status})` : "";
  const lines = [code === "USAGE" ? message : `${prog}: ${message}${upstream}`, retry && `Run: ${retry}`];
  return `${lines.filter(Boolean).join("\n")}\n`;
}

export function renderError(error: CLIError, prog: string, { json, secrets }: OutputFormat): Output {
  const { exitCode } = error;
  // Whoever starts a program without a terminal is not a person, and may not know about --json yet.
  if (json || error.code === "TTY_REQUIRED") {
    return { stdout: jsonLine(secrets.redact(toDocument(toEnvelope(error)))), stderr: "", exitCode };
  }
  return { stdout: "", stderr: printable(secrets.redactText(errorText(error, prog))), exitCode };
}
