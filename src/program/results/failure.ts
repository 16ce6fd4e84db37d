// Turns what a handler throws into a CLIError that keeps all of its reason.

import { amend, CLIError, errorCode, isCLIError, messageOf, storageProblem } from "../../core/errors.ts";
import { asObject, isObject } from "../../core/formats/json.ts";
import { bytesOf, kindOf, toJson } from "./plain.ts";
import { parseExactly } from "./returned.ts";

const MAX_CAUSES = 8;

const explained = new WeakSet<CLIError>();

/** Says that an error's message and details have its causes in them already. */
export function markExplained(error: CLIError): CLIError {
  explained.add(error);
  return error;
}

/** The error, then its cause, and so on. A failed connection has one error for each address that was tried. */
function chainOf(thrown: unknown): unknown[] {
  const chain = [thrown];
  for (const link of chain) {
    const below = isObject(link) ? [link.cause, ...(link instanceof AggregateError ? link.errors : [])] : [];
    const fresh = below.filter((each) => each !== undefined && each !== null && !chain.includes(each));
    chain.push(...fresh.slice(0, MAX_CAUSES - chain.length));
  }
  return chain;
}

/** HTTP clients put the status on the error or on its `response`, under a few usual names. */
function statusOf(thrown: unknown): number | undefined {
  const error = asObject(thrown);
  // A child process's error has its exit code under the same name.
  if ("pid" in error) return undefined;
  const response = asObject(error.response);
  const found = [error.status, error.statusCode, response.status, response.statusCode];
  return [...found, asObject(error.$metadata).httpStatusCode].find((each) => typeof each === "number");
}

async function bodyOf(thrown: unknown): Promise<unknown> {
  const error = asObject(thrown);
  const response = [error, error.response].find((each) => kindOf(each) === "Response") as
    | Response
    | undefined;
  const { data, body } = asObject(error.response);
  const unread = response && !response.bodyUsed ? await response.text() : undefined;
  const given = unread ?? (response ? error.data : (error.body ?? data ?? body ?? error.error ?? error.data));
  const bytes = bytesOf(given);
  const text = bytes ? Buffer.from(bytes).toString() : given;
  if (typeof text !== "string") return text === undefined ? undefined : toJson(text);
  const parsed = parseExactly(text);
  return typeof parsed === "object" ? parsed : text || undefined;
}

function wordsOf(thrown: unknown): string {
  if (kindOf(thrown) !== "Response") return storageProblem(thrown) ?? messageOf(thrown);
  const { status, statusText } = thrown as Response;
  return `HTTP ${status} ${statusText}`.trim();
}

/** The first text that the chain has under this name. Database drivers explain themselves in `detail` and `hint`. */
const firstText = (chain: unknown[], name: string) =>
  chain.map((link) => asObject(link)[name]).find((text) => typeof text === "string");

export async function explain(thrown: unknown): Promise<CLIError> {
  if (isCLIError(thrown) && (thrown.cause === undefined || explained.has(thrown))) return thrown;
  return markExplained(await withReasons(thrown));
}

async function withReasons(thrown: unknown): Promise<CLIError> {
  const chain = chainOf(thrown);
  const [own = "", ...causes] = chain.map(wordsOf);
  const message = causes.reduce((text, cause) => (text.includes(cause) ? text : `${text}: ${cause}`), own);
  const upstream = chain.find((link) => statusOf(link) !== undefined);
  const status = statusOf(upstream);
  const found = {
    status,
    // A body that cannot be read must not take the place of the error that it belongs to.
    body: upstream && (await bodyOf(upstream).catch(() => undefined)),
    code: chain.flatMap((link) => (isCLIError(link) ? [] : (errorCode(link) ?? []))).at(0),
    detail: firstText(chain, "detail"),
    hint: firstText(chain, "hint"),
    cause: [...new Set(causes)].filter((cause) => !own.includes(cause)).join(": ") || undefined,
  };
  const known = Object.entries(found).filter(([, value]) => value !== undefined);
  const details = known.length ? Object.fromEntries(known) : undefined;
  if (isCLIError(thrown))
    return amend(thrown, { message, details: details && { ...details, ...thrown.details } });
  return new CLIError(codeFor(status), message, { details, cause: thrown });
}

function codeFor(status: unknown): string {
  if (status === undefined) return "FAILED";
  return status === 401 ? "UNAUTHENTICATED" : "UPSTREAM_ERROR";
}

/** The error with its stack, and those of its causes, for `BELAY_DEBUG`. */
export function withStack(error: CLIError): CLIError {
  const stacks = chainOf(error.cause ?? error).flatMap((link) => asObject(link).stack ?? []);
  return amend(error, { details: { stack: stacks.join("\nCaused by: ") || error.stack } });
}
