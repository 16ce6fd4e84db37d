import { isUtf8 } from "node:buffer";
import { CLIError } from "../../core/errors.ts";
import { decodeText } from "../../core/files.ts";
import { isObject } from "../../core/formats/json.ts";
import type { Secrets } from "../../core/secrets.ts";
import { ellipsize, oneLine, plural, printable } from "../../core/text.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import { type ApiEndpoint, isJsonType } from "./api.ts";
import { ASK_FOR_CREDENTIALS } from "./auth.ts";
import { type ApiPage, nextLinkOf, totalOf } from "./pages.ts";
import { joined } from "./prose.ts";
import type { ApiResponse } from "./send.ts";
import { parseExact } from "./values.ts";

const MAX_REASON_LENGTH = 300;
const MAX_ERROR_TEXT_LENGTH = 10_000;
const TEXT_TYPE = /^$|^text\/|json|xml|yaml|javascript|urlencoded|charset=/i;

/** The sentence that an error's body holds, under one of its usual names. */
function reasonOf(body: unknown): string {
  if (!isObject(body)) return typeof body === "string" ? body : JSON.stringify(body);
  const inner = isObject(body.error) ? body.error.message : body.error;
  const reason = [body.message, body.detail, body.error_description, inner, body.title].find(
    (each) => typeof each === "string",
  );
  // What failed validation is in a list beside the sentence.
  return reason ? `${reason}${body.errors ? ` ${JSON.stringify(body.errors)}` : ""}` : JSON.stringify(body);
}

export function toError(
  { status, headers, bytes }: ApiResponse,
  endpoint: ApiEndpoint,
  where: string,
  secrets: Secrets,
): CLIError {
  // Secrets go before anything is shortened, since half of one would not be recognised.
  const text = secrets.redactText(decodeText(bytes));
  const body = secrets.redact(parseExact(text)) ?? (ellipsize(text, MAX_ERROR_TEXT_LENGTH) || undefined);
  const { location, "retry-after": retryAfter } = headers;
  const details = { status, body, location, retryAfter };
  const reason =
    status < 400 && location
      ? `the redirect to ${location} was not followed`
      : ellipsize(oneLine(reasonOf(body ?? "")), MAX_REASON_LENGTH);
  const message = joined([`${endpoint.method} ${endpoint.path} answered HTTP ${status}`, reason], ": ") ?? "";
  if (status !== 401) return new CLIError("UPSTREAM_ERROR", message, { details });
  const advice = `${message.replace(/\.$/, "")}. Check the credentials in the config of ${where}.`;
  return new CLIError("UNAUTHENTICATED", advice, { details, agent: ASK_FOR_CREDENTIALS });
}

/** A list that is one page of several must not pass for the whole. */
function toList(items: unknown[], page: ApiPage): object {
  const total = totalOf(page);
  return {
    count: items.length,
    total: total === items.length ? undefined : total,
    items,
    nextPage: nextLinkOf(page),
  };
}

export function jsonOf({ headers, bytes }: ApiResponse): unknown {
  const contentType = headers["content-type"];
  return !contentType || isJsonType(contentType) ? parseExact(decodeText(bytes)) : undefined;
}

/** Anything but JSON is passed on byte for byte, unless that would be into a person's terminal. */
function toRaw({ status, bytes }: ApiResponse, contentType: string, inv: CLIInvocation): IOResult {
  if (TEXT_TYPE.test(contentType) && isUtf8(bytes)) {
    const text = decodeText(bytes);
    return new IOResult({
      stdout: inv.terminal ? printable(text) : bytes,
      data: { status, contentType, text },
    });
  }
  if (inv.terminal) {
    const what = `${plural(bytes.length, "byte")} of ${printable(contentType) || "binary data"}`;
    return new IOResult({ stderr: `The response is ${what}. Redirect the output to a file to keep it.\n` });
  }
  if (!inv.globals.json) return new IOResult({ stdout: bytes });
  const clean = Buffer.from(inv.secrets.redactBytes(bytes));
  return new IOResult({
    data: { status, contentType, bytes: clean.length, base64: clean.toString("base64") },
  });
}

export function toResult(page: ApiPage, { method }: ApiEndpoint, inv: CLIInvocation): unknown {
  const { reply, value } = page;
  const { status, bytes } = reply;
  const { "set-cookie": _session, ...headers } = reply.headers;
  if (bytes.length === 0) {
    const asksForHeaders = method === "HEAD" || method === "OPTIONS";
    return { ok: true, status, ...(asksForHeaders ? { headers } : { location: headers.location }) };
  }
  if (value === undefined) return toRaw(reply, headers["content-type"] ?? "", inv);
  return Array.isArray(value) ? toList(value, page) : value;
}
