import type { IncomingHttpHeaders } from "node:http";
import { CLIError } from "../core/errors.ts";
import { asObject, isObject, parseJson } from "../core/formats/json.ts";
import { isTooDeep } from "../core/limits.ts";
import { ellipsize, oneLine } from "../core/text.ts";

/** An overflow names what was measured and says that it is too much, in either order. */
const MEASURED =
  /context|prompt(?!_cache)|input (token|length|is|\()|(total|number of|model) tokens?|token (limit|count)|(request|payload|body) size|conversation/;
const EXCESS = /too[ _](long|large|big)|exceed|(greater|longer|larger) than|overflow/;
const OVERFLOW = new RegExp(
  [
    `(${MEASURED.source})[^.]{0,60}(${EXCESS.source})`,
    `(${EXCESS.source})[^.]{0,40}(context|token limit|input length)`,
    // Any refusal may speak of the request, so that word counts only where the request is what is too large.
    "(request|payload)([ _](body|entity))?( is)?[ _](too[ _](long|large|big)|exceeds the max\\w* (allowed )?size)",
    "maximum (context|prompt|input) (length|size)|too many (input )?tokens|reduce the length of",
  ].join("|"),
  "i",
);
/** These are worded like an overflow, but a shorter conversation would not help. */
const NOT_OVERFLOW =
  /rate.?limit|quota|throttl|deadline|timeout|timed out|string too long|\bimage\b|\btools?\b\W*\d/i;
/** The model wrote a call that its provider could not read. Another try samples another reply. */
const MALFORMED_REPLY =
  /tool_use_failed|output_parse_failed|malformed_function_call|unexpected_tool_call|error parsing tool call/i;
/** Google says to retry even when the plan allows none at all. */
const NO_ALLOWANCE = /limit: 0\b/;
const USED_UP =
  /usage_limit|reached your[^."]* usage limit|credit balance|insufficient (balance|credits)|quota[^."]{0,30}(used up|exhausted)|(used up|exhausted)[^."]{0,30}quota|quota.*per ?day/i;
const SHORT_LIMIT = /per ?minute|rate.limit.reached/i;
const COME_BACK = /(retry|try again) (in|after) \d|resource has been exhausted/i;
/** A server that was started wrongly says so with a 500, and waiting will not help. */
const MISCONFIGURED = /requires --jinja/;
const UNKNOWN_MODEL =
  /model_(not_found|decommissioned)|(invalid|unknown|not a valid) model|model[^."]{0,80}(not exist|decommissioned|retired)/i;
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
    // One request can be over a whole minute's allowance, and then no wait will help.
    if (this.status === 413 || /request too large/i.test(this.message)) return true;
    const words = `${this.message}. ${codesOf(this.body)}`;
    return this.status !== 429 && OVERFLOW.test(words) && !NOT_OVERFLOW.test(words);
  }

  get isMalformedReply(): boolean {
    return MALFORMED_REPLY.test(this.text);
  }

  /** Passing limits are worded as quotas too, but then the provider says to come back. */
  get isSpentQuota(): boolean {
    const { status, text } = this;
    if (status === 402 || text.includes("insufficient_quota") || NO_ALLOWANCE.test(text)) return true;
    if (![400, 403, 429].includes(status) || SHORT_LIMIT.test(text)) return false;
    if (USED_UP.test(text)) return true;
    const passes = status === 429 && (this.retryAfterMs !== undefined || COME_BACK.test(text));
    return /quota|billing/i.test(text) && !passes;
  }

  get isUnknownModel(): boolean {
    return this.status === 404 || ([400, 403, 410].includes(this.status) && UNKNOWN_MODEL.test(this.text));
  }

  get isBadKey(): boolean {
    return this.status === 401 || this.status === 403 || BAD_KEY.test(this.text);
  }

  /** A refusal of the request itself, for a reason that is not known here. */
  get isUnexplained(): boolean {
    const isKnown =
      this.isOverflow || this.isSpentQuota || this.isBadKey || this.isUnknownModel || this.isMalformedReply;
    return (this.status === 400 || this.status === 422) && !isKnown;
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
  if (!inner) return JSON.stringify(body);
  // A gateway's own message says only that the provider behind it failed.
  const { raw, provider_name: upstream } = asObject(body.metadata);
  if (!raw) return wordsOf(inner);
  const cause = wordsOf(typeof raw === "string" ? bodyOf(raw) : raw);
  return `${wordsOf(inner)}${typeof upstream === "string" ? ` (${upstream})` : ""}: ${cause}`;
}

/** Most providers wrap the error in a field of that name. */
const errorIn = (body: unknown) => (isObject(body) && isObject(body.error) ? body.error : body);

/** An error's code and type. The rest of a body may repeat the user's own text, which proves nothing. */
function codesOf(body: unknown): string {
  const error = errorIn(body);
  return isObject(error) ? `${error.code}. ${error.type}` : "";
}

function statusOf(body: unknown): number {
  const error = errorIn(body);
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
  /** What to try if the model is not there, as a sentence to append. */
  advice(): string;
}

/** One message that names the cause, with the provider's own words, status and body. */
export function explainFailure(failure: Failure, blame: Blame): CLIError {
  const { provider, model, credentialSource } = blame;
  const { status, body, message } = failure;
  const said = message ? `: ${message}` : ".";
  const error = (code: string, text: string) => new CLIError(code, text, { details: { status, body } });
  if (failure.isOverflow) return error("CONTEXT_LIMIT", `The conversation no longer fits ${model}${said}`);
  if (failure.isSpentQuota)
    return error("QUOTA_EXHAUSTED", `${provider} says that the quota is used up${said}`);
  if (failure.isUnknownModel)
    return error(
      "NOT_FOUND",
      `${provider} has no model '${model}' at this URL (HTTP ${status})${said}${blame.advice()}`,
    );
  if (failure.isBadKey) {
    const what = credentialSource ? `rejected the credentials from ${credentialSource}` : "needs a key";
    return error("UNAUTHENTICATED", `${provider} ${what} (HTTP ${status})${said}`);
  }
  return error("PROVIDER_ERROR", `${provider} failed (HTTP ${status})${said}`);
}
