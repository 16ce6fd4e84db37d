import type { IncomingHttpHeaders } from "node:http";
import { CLIError } from "../core/errors.ts";
import { isObject, parseJson } from "../core/json.ts";
import { isTooDeep } from "../core/limits.ts";
import { ellipsize, oneLine } from "../core/text.ts";

const OVERFLOW =
  /prompt is too long|context_length_exceeded|maximum context length|exceeds? the (available )?context (size|window|limit)|exceeded max context length|input token count.*exceeds/i;
const USED_UP =
  /usage_limit|reached your[^."]* usage limit|credit balance|insufficient (balance|credits)|quota[^."]{0,30}(used up|exhausted)|(used up|exhausted)[^."]{0,30}quota|quota.*per ?day/i;
const SHORT_LIMIT = /per ?minute|rate.limit.reached/i;
const COME_BACK = /(retry|try again) (in|after) \d|resource has been exhausted/i;
/** A server that was started wrongly says so with a 500, and waiting will not help. */
const MISCONFIGURED = /requires --jinja/;
const BAD_KEY = /authentication_error|invalid_api_key|api key (is )?not valid/i;

/** An error inside a stream has no status, so its type stands in for one. */
const STATUS_BY_TYPE: [RegExp, number][] = [
  [/authentication|invalid_api_key/, 401],
  [/not_found/, 404],
  [/rate_limit|quota/, 429],
  [/invalid_|context_length|exceed_context/, 400],
];

function bodyOf(text: string): unknown {
  const value = parseJson(text);
  return value === undefined || value === null || isTooDeep(value) ? ellipsize(text, 500) : value;
}

/** What a provider said when it refused or broke off a request. */
export class Failure extends Error {
  readonly status: number;
  readonly body: unknown;
  /** The whole body, for finding the codes and field names that providers put in different places. */
  readonly text: string;
  readonly retryAfterMs: number | undefined;

  constructor(body: unknown, response?: { status: number; headers: IncomingHttpHeaders }) {
    const parsed = typeof body === "string" ? bodyOf(body) : body;
    super(ellipsize(oneLine(wordsOf(parsed)), 600));
    this.body = parsed;
    this.text = JSON.stringify(parsed) ?? "";
    this.status = response?.status ?? statusOf(parsed);
    this.retryAfterMs = response && retryAfterMs(response.headers, this.text);
  }

  get isOverflow(): boolean {
    return OVERFLOW.test(this.text) && this.status !== 429;
  }

  /** Passing limits are worded as quotas too, but then the provider says to come back. */
  get isSpentQuota(): boolean {
    const { status, text } = this;
    if (status === 402 || text.includes("insufficient_quota")) return true;
    if (![400, 403, 429].includes(status) || SHORT_LIMIT.test(text)) return false;
    if (USED_UP.test(text)) return true;
    const passes = status === 429 && (this.retryAfterMs !== undefined || COME_BACK.test(text));
    return /quota|billing/i.test(text) && !passes;
  }

  get isBadKey(): boolean {
    return this.status === 401 || this.status === 403 || BAD_KEY.test(this.text);
  }

  get isTransient(): boolean {
    const mayPass = [408, 409, 429].includes(this.status) || this.status >= 500;
    return mayPass && !this.isSpentQuota && !this.isOverflow && !MISCONFIGURED.test(this.text);
  }
}

function wordsOf(body: unknown): string {
  if (Array.isArray(body) && body.length === 1 && isObject(body[0]) && "error" in body[0])
    return wordsOf(body[0]);
  if (!isObject(body)) return typeof body === "string" ? body : (JSON.stringify(body) ?? "");
  const inner = body.error ?? body.message ?? body.detail;
  return inner ? wordsOf(inner) : JSON.stringify(body);
}

function statusOf(body: unknown): number {
  const error = isObject(body) && isObject(body.error) ? body.error : body;
  if (!isObject(error)) return 500;
  if (typeof error.code === "number" && error.code >= 400 && error.code < 600) return error.code;
  return STATUS_BY_TYPE.find(([pattern]) => pattern.test(`${error.type} ${error.code}`))?.[1] ?? 500;
}

function retryAfterMs(headers: IncomingHttpHeaders, text: string): number | undefined {
  const header = headers["retry-after"] ?? /(?:"retryDelay":"|retry in )([\d.]+) ?s/i.exec(text)?.[1];
  const waits = [
    Number(headers["retry-after-ms"]),
    Number(header) * 1000,
    Date.parse(header ?? "") - Date.now(),
  ];
  return waits.find((wait) => wait >= 0);
}

interface Blame {
  provider: string;
  model: string;
  /** Where the credential came from, such as a variable's name. */
  credentialSource: string | undefined;
}

/** One message that names the cause, with the provider's own words, status and body. */
export function explainFailure(failure: Failure, { provider, model, credentialSource }: Blame): CLIError {
  const { status, body, message } = failure;
  const said = message ? `: ${message}` : ".";
  const error = (code: string, text: string) => new CLIError(code, text, { details: { status, body } });
  if (failure.isOverflow) return error("CONTEXT_LIMIT", `The conversation no longer fits ${model}${said}`);
  if (failure.isSpentQuota)
    return error("QUOTA_EXHAUSTED", `${provider} says that the quota is used up${said}`);
  if (failure.isBadKey) {
    const what = credentialSource ? `rejected the credentials from ${credentialSource}` : "needs a key";
    return error("UNAUTHENTICATED", `${provider} ${what} (HTTP ${status})${said}`);
  }
  if (status === 404)
    return error("NOT_FOUND", `${provider} has no model '${model}' at this URL (HTTP 404)${said}`);
  return error("PROVIDER_ERROR", `${provider} failed (HTTP ${status})${said}`);
}
