import type { CustomFetch } from "openid-client";
import { CLIError } from "../core/errors.ts";
import { isObject, parseJson } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import { readBody, sendRequest } from "../core/http/request.ts";
import { MIB } from "../core/limits.ts";
import { ellipsize, oneLine } from "../core/text.ts";

const MAX_REPLY_BYTES = MIB;

/** The standard makes `error` a code. OpenAI sometimes makes it an object. */
function reasonIn(body: unknown): string {
  if (!isObject(body)) return "";
  const { error, error_description } = body;
  const parts = isObject(error) ? [error.code, error.message] : [error, error_description];
  return ellipsize(oneLine(parts.filter((part) => typeof part === "string").join(": ")), 300);
}

function statusError(url: URL, status: number, text: string): CLIError {
  const body = parseJson(text);
  const reason = reasonIn(body);
  const message = `${url.origin}${url.pathname} answered HTTP ${status}${reason && ` (${reason})`}.`;
  return new CLIError("UPSTREAM_ERROR", message, { details: { status, body } });
}

/** A `fetch` for openid-client that follows the proxy variables, and throws for any status but success. */
export function oauthFetch({ env, signal }: { env: Env; signal: AbortSignal }): CustomFetch {
  return async (url, { method, headers, body }) => {
    const response = await sendRequest({ url, method, headers, body: body?.toString(), env, signal });
    const text = String(await readBody(response, MAX_REPLY_BYTES));
    const { status } = response;
    if (status >= 300) throw statusError(new URL(url), status, text);
    const type = response.headers["content-type"] ?? "";
    return new Response(text || null, { status, headers: { "content-type": type } });
  };
}
