import { sleep } from "../../core/abort.ts";
import { isObject, type JsonObject, objectsIn, parseJson } from "../../core/formats/json.ts";
import {
  type HttpRequest,
  type HttpResponse,
  httpUrl,
  readBody,
  retryAfterMs,
  sendRequest,
} from "../../core/http/request.ts";
import { noteCarriedSecrets } from "../../core/redaction/carried.ts";
import { ellipsize, oneLine } from "../../core/text.ts";
import { textOf } from "../../models/message.ts";
import type { Plan, ToolContext } from "../agent.ts";

const DEFAULT_RESULTS = 8;
const MAX_RESULTS = 20;
const BRAVE_URL = "https://api.search.brave.com";
const RETRY_DELAYS_MS = [1000, 2000, 4000];
const MAX_WAIT_MS = 30_000;
const YEAR_MS = 365 * 86_400_000;

const SEARCHER_PROMPT =
  "Search the web for the query. Report briefly what the best sources say, with their URLs.";

/** What to search with when the provider has no search of its own. */
export interface SearchService {
  searxngUrl?: string;
  braveKey?: string;
  braveUrl?: string;
}

/** `base` may be the server's root, or already the whole endpoint. */
function endpoint(base: string, path: string, parameters: Record<string, string>): URL {
  const url = httpUrl(base, "The search endpoint");
  if (!/\/search\/?$/.test(url.pathname)) url.pathname = url.pathname.replace(/\/*$/, path);
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  return url;
}

function requestFor(
  query: string,
  count: number,
  { searxngUrl, braveKey, braveUrl = BRAVE_URL }: SearchService,
) {
  if (searxngUrl) return { url: endpoint(searxngUrl, "/search", { q: query, format: "json" }) };
  if (!braveKey) {
    throw new Error(
      "This provider has no web search. The user can set SEARXNG_URL or BRAVE_API_KEY to add one.",
    );
  }
  const url = endpoint(braveUrl, "/res/v1/web/search", { q: query, count: String(count) });
  return { url, headers: { accept: "application/json", "x-subscription-token": braveKey } };
}

/**
 * How long a rate limit lasts. Brave's headers have a number for each window, a second and then a month. A month whose
 * limit is 0 has none, and so is never used up.
 */
function limitedForMs(response: HttpResponse): number {
  const windows = (name: string) => String(response.headers[`x-ratelimit-${name}`]).split(",").map(Number);
  const [limits, remaining] = [windows("limit"), windows("remaining")];
  const isUsedUp = (index: number) => index === 0 || (remaining[index] === 0 && limits[index] !== 0);
  const seconds = windows("reset").filter((reset, index) => reset > 0 && isUsedUp(index));
  return Math.max(retryAfterMs(response), ...seconds.map((each) => each * 1000));
}

async function sendWithinLimit(request: HttpRequest): Promise<HttpResponse> {
  for (let attempt = 0; ; attempt++) {
    const response = await sendRequest(request);
    if (response.status !== 429) return response;
    response.discard();
    const [askedMs, delayMs] = [limitedForMs(response), RETRY_DELAYS_MS[attempt]];
    if (askedMs > MAX_WAIT_MS) {
      const until = new Date(Date.now() + Math.min(askedMs, YEAR_MS)).toISOString();
      throw new Error(`The search service's quota is used up until ${until} (HTTP 429). Go on without it.`);
    }
    if (delayMs === undefined)
      throw new Error(`The search service refused ${attempt + 1} tries as too frequent (HTTP 429).`);
    // The random part keeps searches that were refused together from coming back together.
    await sleep(Math.max(askedMs, delayMs) + Math.random() * delayMs, request.signal);
  }
}

/** Why a service gave no results, as far as it says. */
function causeOf(status: number, answer: unknown, { searxngUrl }: SearchService): string {
  if (searxngUrl && status === 403)
    return " The user must add json to search.formats in SearXNG's settings.yml.";
  const error = isObject(answer) ? answer.error : undefined;
  const detail = isObject(error) ? (error.detail ?? error.code) : error;
  return typeof detail === "string" ? ` It says: ${ellipsize(oneLine(detail), 300)}` : "";
}

/** SearXNG answers as usual when the engines behind it have refused, which is not the same as finding nothing. */
function nothingFound({ unresponsive_engines: engines }: JsonObject): string {
  if (!Array.isArray(engines) || engines.length === 0) return "No results.";
  const failures = engines.map((engine) => [engine].flat().join(": ")).join("; ");
  return `No results, but some engines did not answer: ${ellipsize(oneLine(failures), 300)}`;
}

async function searchService(
  query: string,
  count: number,
  service: SearchService,
  { env, signal }: ToolContext,
) {
  const request = requestFor(query, count, service);
  const response = await sendWithinLimit({ ...request, env, signal });
  const answer = parseJson(String(await readBody(response, 5 * 2 ** 20)));
  if (response.status >= 300 || !isObject(answer)) {
    const cause = causeOf(response.status, answer, service);
    throw new Error(`${request.url.origin} gave no JSON results (HTTP ${response.status}).${cause}`);
  }
  const { results } = isObject(answer.web) ? answer.web : answer;
  const entries = objectsIn(results)
    .slice(0, count)
    .map((result) => {
      const extract = String(result.content ?? result.description ?? "").replace(/<\/?strong>/g, "");
      return `${result.title}\n${result.url}\n${ellipsize(oneLine(extract), 500)}`.trim();
    });
  return entries.join("\n\n") || nothingFound(answer);
}

/** A hosted search runs as a request of its own, so that the gate sees it and the conversation stays portable. */
async function searchWeb(
  query: string,
  wanted: number | undefined,
  service: SearchService,
  context: ToolContext,
) {
  const count = Math.min(wanted || DEFAULT_RESULTS, MAX_RESULTS);
  if (!context.hasHostedSearch) return searchService(query, count, service, context);
  const { message, sources } = await context.askAside({
    system: SEARCHER_PROMPT,
    prompt: query,
    hostedSearch: true,
  });
  const links = [...new Set(sources.map(({ title, url }) => `${title}\n${url}`))].slice(0, count);
  return [textOf(message), ...links].filter(Boolean).join("\n\n") || "No results.";
}

export function planSearch(
  { query, max_results }: { query: string; max_results?: number },
  service: SearchService,
  context: ToolContext,
): Plan {
  return {
    action: { kind: "lookup", tool: "WebSearch", carriesSecret: noteCarriedSecrets(query, context.secrets) },
    run: () => searchWeb(query, max_results, service, context),
  };
}
