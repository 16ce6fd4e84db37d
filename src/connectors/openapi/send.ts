import type { IncomingHttpHeaders } from "node:http";
import { CLIError } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import { REDIRECTS } from "../../core/http/headers.ts";
import { type HttpResponse, readBody, sendRequest } from "../../core/http/request.ts";
import { MAX_REDIRECTS } from "../../core/limits.ts";
import { VERSION } from "../../core/package.ts";
import { isRead } from "./api.ts";
import type { ApiCredential } from "./auth.ts";
import type { RequestBody } from "./body.ts";
import { webAddress } from "./config.ts";
import { percentEncode } from "./styles.ts";

const MAX_RESPONSE_BYTES = 64 * 2 ** 20;

export interface ApiRequest {
  method: string;
  url: URL;
  accept: string;
  payload?: RequestBody;
  /** These two are for the API's own origin alone. */
  headers: Map<string, string>;
  queryKeys: ApiCredential[];
}

export interface ApiResponse {
  /** Where it came from, after any redirects. */
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
}

/** Every other pair keeps its exact spelling, on which a signed URL depends. */
export function withQuery(
  url: URL,
  isDropped: (name: string, value: string) => boolean,
  added: string[] = [],
): URL {
  const pairs = url.search.slice(1).split("&");
  const kept = pairs.filter((pair) => [...new URLSearchParams(pair)].some((entry) => !isDropped(...entry)));
  return Object.assign(new URL(url), { search: [...kept, ...added].join("&") });
}

function sendOnce(request: ApiRequest, env: Env, signal: AbortSignal): Promise<HttpResponse> {
  const { method, accept, payload, headers, queryKeys } = request;
  const keys = queryKeys.map(({ name, value }) => `${percentEncode(name)}=${percentEncode(value)}`);
  return sendRequest({
    method,
    url: withQuery(request.url, (name) => queryKeys.some((key) => key.name === name), keys),
    headers: {
      "user-agent": `belay/${VERSION}`,
      accept,
      ...Object.fromEntries(headers),
      ...(payload && { "content-type": payload.contentType }),
    },
    body: payload?.content,
    env,
    signal,
    // The caller limits the whole exchange.
    firstByteTimeoutMs: Infinity,
    idleTimeoutMs: Infinity,
  });
}

/** The request that a redirect asks for. Undefined if the response is not one, or is not safe to follow. */
function redirected(
  request: ApiRequest,
  { status, headers: { location } }: HttpResponse,
): ApiRequest | undefined {
  if (!REDIRECTS.includes(status) || !location || !URL.canParse(location, request.url.href)) return undefined;
  const url = new URL(location, request.url);
  if (!webAddress(url.origin)) return undefined;
  // After a 301 or 302, nobody can say whether a write happened: a GET would fake success, a repeat might double it.
  if (!isRead(request.method) && status < 303) return undefined;
  const becomesGet = status === 303 && request.method !== "HEAD";
  const next = becomesGet ? { ...request, url, method: "GET", payload: undefined } : { ...request, url };
  if (url.origin === request.url.origin) return next;
  if (!isRead(next.method) || next.payload) return undefined;
  // A server that copies the query into its redirect has copied the key as well.
  const isKey = (_name: string, value: string) => request.queryKeys.some((key) => value.includes(key.value));
  return { ...next, url: withQuery(url, isKey), headers: new Map(), queryKeys: [] };
}

/** Follows redirects. Once one leaves the origin, the credentials are gone for good. */
export async function send(first: ApiRequest, env: Env, signal: AbortSignal): Promise<ApiResponse> {
  let request = first;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await sendOnce(request, env, signal);
    const next = redirected(request, response);
    if (!next) {
      const { status, headers } = response;
      return { url: request.url, status, headers, bytes: await readBody(response, MAX_RESPONSE_BYTES) };
    }
    response.discard();
    request = next;
  }
  throw new CLIError("UPSTREAM_ERROR", `${first.url.origin} redirects more than ${MAX_REDIRECTS} times.`);
}
