import { isObject, parseJson } from "../../core/formats/json.ts";
import { httpUrl, readBody, sendRequest } from "../../core/http/request.ts";
import { noteCarriedSecrets } from "../../core/redaction/carried.ts";
import { ellipsize, oneLine } from "../../core/text.ts";
import { textOf } from "../../models/message.ts";
import type { Plan, ToolContext } from "../agent.ts";

const DEFAULT_RESULTS = 8;
const MAX_RESULTS = 20;
const BRAVE_URL = "https://api.search.brave.com";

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

async function searchService(
  query: string,
  count: number,
  service: SearchService,
  { env, signal }: ToolContext,
) {
  const request = requestFor(query, count, service);
  const response = await sendRequest({ ...request, env, signal });
  const answer = parseJson(String(await readBody(response, 5 * 2 ** 20)));
  if (response.status >= 300 || !isObject(answer)) {
    throw new Error(`${request.url.origin} gave no JSON results (HTTP ${response.status}).`);
  }
  const { results } = isObject(answer.web) ? answer.web : answer;
  const entries = (Array.isArray(results) ? results.filter(isObject) : []).slice(0, count).map((result) => {
    const extract = String(result.content ?? result.description ?? "").replace(/<\/?strong>/g, "");
    return `${result.title}\n${result.url}\n${ellipsize(oneLine(extract), 500)}`.trim();
  });
  return entries.join("\n\n") || "No results.";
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
