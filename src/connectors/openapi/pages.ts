// An API's pages. A document does not say how they are turned, so this reads the signs that servers commonly give.

import LinkHeader from "http-link-header";
import { CLIError, UsageError } from "../../core/errors.ts";
import { asObject, isObject, own } from "../../core/formats/json.ts";
import { kebabCase } from "../../core/text.ts";
import type { ApiEndpoint, ApiInput } from "./api.ts";
import { type ApiResponse, withQuery } from "./send.ts";

/** Where an object keeps its page's facts, if not at its top. */
const ENVELOPES = ["meta", "pagination", "paging", "links", "_links", "response_metadata"];

// Names are in kebab-case, so that one covers each way to spell it.
const NEXT_FIELD = /^(next|next-(page|url|link|page-url)|odata-next-link)$/;
const TOKEN_FIELD = /^next(-page)?(-(cursor|token))?$/;
const MORE_FIELD = /^(has-more|has-next|has-next-page|more)$/;
const TOTAL_FIELD = /^(total|total-count)$/;
const LIST_FIELD = /^(items|data|results|values?|records|entries)$/;
const TOKEN_PARAMETER = /^(cursor|start-cursor|page-cursor|page-token|next-token|next-page-token|after)$/;
const NUMBER_PARAMETER = /^page(-number)?$/;
const OFFSET_PARAMETER = /^(offset|skip)$/;

/** One reply to a GET. */
export interface ApiPage {
  /** What was asked for, without credentials. */
  url: URL;
  reply: ApiResponse;
  /** The body, if it is JSON. */
  value: unknown;
}

const queryOf = ({ parameters }: ApiEndpoint) => parameters.filter((each) => each.in === "query");

const parameterLike = (endpoint: ApiEndpoint, pattern: RegExp) =>
  queryOf(endpoint).find(({ name }) => pattern.test(kebabCase(name)))?.name;

/** The API's own `cursor` parameter, which the toolkit's `--cursor` fills. */
export const ownCursorOf = (endpoint: ApiEndpoint): ApiInput | undefined =>
  queryOf(endpoint).find(
    ({ label, types, list, required }) =>
      label === "--cursor" && types.join() === "string" && !list && !required,
  );

/** Whether an operation gains `--cursor` and `--all`. One that names a single thing, and takes no query, does not. */
export function isPaged(endpoint: ApiEndpoint): boolean {
  const { method, path, parameters, body } = endpoint;
  const own = ownCursorOf(endpoint);
  const clashes = parameters.some((each) => each !== own && each.label.startsWith("--cursor"));
  return method === "GET" && !body && !clashes && (queryOf(endpoint).length > 0 || !path.endsWith("}"));
}

/** The rows of a page: the body, or the list that it holds. */
function rowsOf(value: unknown): unknown[] | undefined {
  if (Array.isArray(value)) return value;
  const lists = Object.entries(asObject(value)).filter(([, each]) => Array.isArray(each));
  const named = lists.filter(([key]) => LIST_FIELD.test(kebabCase(key)));
  const [list, other] = named.length ? named : lists;
  return other ? undefined : (list?.[1] as unknown[] | undefined);
}

/** The values of the fields with such a name, beside a page's rows. */
function factsLike({ value }: ApiPage, pattern: RegExp): unknown[] {
  if (!isObject(value) || !Object.values(value).some(Array.isArray)) return [];
  return [value, ...ENVELOPES.map((name) => own(value, name))]
    .flatMap((place) => Object.entries(asObject(place)))
    .filter(([key]) => pattern.test(kebabCase(key)))
    .map(([, fact]) => (isObject(fact) ? (fact.href ?? fact.link) : fact));
}

/** How many rows there are in all, if the server says. */
export function totalOf(page: ApiPage): number | undefined {
  const { "x-total-count": count, "x-total": total } = page.reply.headers;
  const said = [count, total, ...factsLike(page, TOTAL_FIELD)].find((each) => /^\d+$/.test(`${each}`));
  return said === undefined ? undefined : Number(said);
}

/** Undefined if the header cannot be read. */
function linksOf({ reply }: ApiPage): LinkHeader | undefined {
  try {
    return LinkHeader.parse(String(reply.headers.link ?? ""));
  } catch {
    return undefined;
  }
}

/** The next page's address, as the server spelled it. */
export function nextLinkOf(page: ApiPage): string | undefined {
  const isLink = (fact: unknown): fact is string => typeof fact === "string" && /^(https?:|[/?])/.test(fact);
  // Some servers always send the link, and mark the one that leads to nothing.
  const inHeader = linksOf(page)
    ?.rel("next")
    .find(({ results }) => results !== "false");
  return inHeader?.uri ?? factsLike(page, NEXT_FIELD).find(isLink);
}

const withPair = (url: URL, name: string, value: unknown) =>
  withQuery(url, (each) => each === name, [String(new URLSearchParams({ [name]: `${value}` }))]);

const isToken = (fact: unknown) => typeof fact === "number" || (typeof fact === "string" && fact !== "");

/** Where the server says that the next page is. */
function statedNext(endpoint: ApiEndpoint, page: ApiPage): URL | undefined {
  const more = factsLike(page, MORE_FIELD);
  if (more.includes(false)) return undefined;
  const link = nextLinkOf(page);
  if (link !== undefined) return URL.parse(link, page.reply.url.href) ?? undefined;
  const token = factsLike(page, TOKEN_FIELD).find(isToken);
  const takesToken = parameterLike(endpoint, TOKEN_PARAMETER) ?? parameterLike(endpoint, NUMBER_PARAMETER);
  if (token !== undefined && takesToken) return withPair(page.url, takesToken, token);
  const last = rowsOf(page.value)?.at(-1);
  const takesId = parameterLike(endpoint, /^(starting-after|after|after-id)$/);
  if (more.includes(true) && takesId && isObject(last) && isToken(last.id))
    return withPair(page.url, takesId, last.id);
  return undefined;
}

/** A cursor must not carry what a line cannot: a credential, or another method. */
const isOffLimits = ({ security }: ApiEndpoint, name: string) =>
  name === "_method" || security.flat().some((scheme) => scheme.kind === "apiKey" && scheme.name === name);

/**
 * The cursor of the page after this one: the pairs of its query that `first`, the line's own URL, does not have. It is
 * never an address, so whoever makes one up still calls this operation.
 */
export function cursorAfter(endpoint: ApiEndpoint, page: ApiPage, first: URL): string | undefined {
  const next = statedNext(endpoint, page);
  if (next?.origin !== first.origin) return undefined;
  const own = ownCursorOf(endpoint);
  if (own) return next.searchParams.get(own.name) ?? undefined;
  const isSame = (name: string) =>
    `${next.searchParams.getAll(name)}` === `${first.searchParams.getAll(name)}`;
  const changes = withQuery(next, (name) => isSame(name) || isOffLimits(endpoint, name));
  // On another path, it may be the path that names the page.
  const turnsPage =
    next.pathname === first.pathname ||
    [TOKEN_PARAMETER, NUMBER_PARAMETER, OFFSET_PARAMETER].some((pattern) =>
      changes.searchParams.has(parameterLike(endpoint, pattern) ?? ""),
    );
  return (turnsPage && changes.search.slice(1)) || undefined;
}

/** The line's own URL, at the page that a cursor names. */
export function atCursor(endpoint: ApiEndpoint, first: URL, cursor: string): URL {
  const own = ownCursorOf(endpoint);
  if (own) return withPair(first, own.name, cursor);
  const pairs = new URLSearchParams(cursor);
  if (!cursor.includes("=") || [...pairs.keys()].some((name) => isOffLimits(endpoint, name)))
    throw new UsageError("--cursor takes the nextCursor of the page before.");
  return withQuery(first, (name) => pairs.has(name), [String(pairs)]);
}

type FetchPage = (url: URL) => Promise<ApiPage>;

const NO_WAY_ON = "the server has more pages, and does not say how to ask for them";

const incomplete = (problem: string) =>
  new CLIError("UPSTREAM_ERROR", `The list is not complete: ${problem}.`);

function rowsIn({ value }: ApiPage): unknown[] {
  const rows = value === undefined ? undefined : rowsOf(value);
  if (!rows) throw incomplete("a page does not hold one list");
  return rows;
}

/** Follows the server's word from page to page. */
async function* statedRows(endpoint: ApiEndpoint, first: ApiPage, fetchPage: FetchPage) {
  const seen = new Set([first.url.href]);
  for (let page = first; ; ) {
    yield* page.reply.bytes.length ? rowsIn(page) : [];
    const next = statedNext(endpoint, page);
    if (!next && !linksOf(page)) throw incomplete("the server's Link header cannot be read");
    if (!next && factsLike(page, MORE_FIELD).includes(true)) throw incomplete(NO_WAY_ON);
    if (!next) return;
    if (next.origin !== first.url.origin)
      throw incomplete(`its next page is at ${next.origin}, and the API is at ${first.url.origin}`);
    if (seen.has(next.href)) throw incomplete("its pages go round in a circle");
    seen.add(next.href);
    page = await fetchPage(next);
  }
}

const areSame = (left: unknown, right: unknown) => JSON.stringify(left) === JSON.stringify(right);

/** Counts a page number or an offset up, until a page is empty or the total is reached. */
async function* countedRows(name: string, first: ApiPage, fetchPage: FetchPage) {
  const isOffset = OFFSET_PARAMETER.test(kebabCase(name));
  const start = Number(first.url.searchParams.get(name) ?? 0);
  const total = totalOf(first) ?? Infinity;
  const firstRows = rowsIn(first);
  yield* firstRows;
  let [count, rows, repeated] = [firstRows.length, firstRows, 0];
  for (let step = 1; rows.length > 0 && count < total; step++) {
    const before = rows;
    const page = await fetchPage(withPair(first.url, name, start + (isOffset ? count : step)));
    rows = page.reply.bytes.length ? rowsIn(page) : [];
    // Pages may count from 0 or from 1, so page 1 may start the list again.
    if (!isOffset && start + step === 1 && areSame(rows[0], firstRows[0])) repeated = count;
    // Some servers answer a page beyond the end with the last one.
    else if (areSame(rows, before)) return;
    const fresh = rows.slice(repeated);
    repeated -= rows.length - fresh.length;
    count += fresh.length;
    yield* fresh;
  }
}

/** The rows of this page and of all that follow. Undefined if the reply is no list, and so is whole. */
export function everyRow(
  endpoint: ApiEndpoint,
  first: ApiPage,
  fetchPage: FetchPage,
): AsyncGenerator<unknown> | undefined {
  if (statedNext(endpoint, first)) return statedRows(endpoint, first, fetchPage);
  const rows = rowsOf(first.value);
  if (!rows) return undefined;
  const more = factsLike(first, MORE_FIELD);
  const saysLast =
    more.includes(false) ||
    linksOf(first)?.refs.some(({ rel }) => /^(first|prev|last)$/.test(rel)) ||
    factsLike(first, NEXT_FIELD).includes(null);
  const counter = parameterLike(endpoint, NUMBER_PARAMETER) ?? parameterLike(endpoint, OFFSET_PARAMETER);
  if (counter && !saysLast) return countedRows(counter, first, fetchPage);
  const saysMore =
    more.includes(true) || factsLike(first, TOKEN_FIELD).some(isToken) || (totalOf(first) ?? 0) > rows.length;
  if (saysMore && !saysLast) throw incomplete(NO_WAY_ON);
  // An object that merely has a list among its fields is no page.
  const isList = Array.isArray(first.value) || saysLast || parameterLike(endpoint, TOKEN_PARAMETER);
  return isList ? statedRows(endpoint, first, fetchPage) : undefined;
}
