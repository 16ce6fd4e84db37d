// What the SDK's OAuth functions need from Belay, and what Belay makes of their results.

import { type FetchLike, OAuthError } from "@modelcontextprotocol/client";
import type { Context } from "../../core/context.ts";
import { CLIError, isCLIError, messageOf } from "../../core/errors.ts";
import { readBody, sendRequest } from "../../core/http/request.ts";
import { MIB } from "../../core/limits.ts";
import { ellipsize, oneLine } from "../../core/text.ts";

const MAX_REPLY_BYTES = MIB;
const MAX_REASON_LENGTH = 400;

const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])$/;

/** The SDK would log to the console, which belongs to the result. */
export const SILENT = { debug() {}, warn() {} };

/** A server names these addresses, and one of them is handed to the browser. */
export function checkSecure(url: URL): URL {
  if (url.protocol === "https:" || (url.protocol === "http:" && LOOPBACK.test(url.hostname))) return url;
  throw new CLIError("FAILED", `The sign-in would use ${url.protocol}//${url.host}, which is not HTTPS.`);
}

/** A `fetch` that follows the proxy variables, and reaches only secure addresses. */
export function issuerFetch({ env, signal }: Pick<Context, "env" | "signal">): FetchLike {
  return async (url, { method, headers, body } = {}) => {
    const request = { method, headers: Object.fromEntries(new Headers(headers)), body: body?.toString() };
    const response = await sendRequest({ url: checkSecure(new URL(url)), ...request, env, signal });
    const text = String(await readBody(response, MAX_REPLY_BYTES));
    const { location, "content-type": type = "" } = response.headers;
    const kept = { "content-type": type, ...(location && { location }) };
    return new Response(text || null, { status: response.status, headers: kept });
  };
}

/** `UNAUTHENTICATED` if the issuer said no, as opposed to being out of reach or out of order. */
export function issuerError(thrown: unknown, { secrets }: Pick<Context, "secrets">): CLIError {
  if (isCLIError(thrown)) return thrown;
  const code = thrown instanceof OAuthError ? thrown.code : undefined;
  // A reply that does not parse is quoted whole, and may hold a token.
  const text = secrets.redactText(messageOf(thrown).replace(/ Raw body:.*/s, ""));
  const reason = ellipsize(oneLine(code && code !== text ? `${code}: ${text}` : text), MAX_REASON_LENGTH);
  const isRefusal =
    code !== undefined && !/^(server_error|temporarily_unavailable|too_many_requests)$/.test(code);
  return new CLIError(isRefusal ? "UNAUTHENTICATED" : "FAILED", `The sign-in failed: ${reason}`);
}
