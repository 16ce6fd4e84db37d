import { configError, UsageError } from "../../core/errors.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { type ApiEndpoint, type ApiInput, isJsonType, TEMPLATE } from "./api.ts";
import type { ApiCredential } from "./auth.ts";
import { type ApiInstall, fitsHeader, type OpenApiConfig, webAddress } from "./config.ts";
import { formPairs, headerText, pathText, percentEncode } from "./styles.ts";
import { parseExact, toJson, wordsFor } from "./values.ts";

export interface Argument {
  input: ApiInput;
  value: unknown;
}

/** URL parsers and servers read these as steps through the path, not as names. */
const DOT_SEGMENT = /^(\.|%2e){1,2}$/i;

/** The characters that a cookie holds without encoding. */
const COOKIE_VALUE = /^[!#-+\--:<-[\]-~]*$/;

/** Each parameter that the line gives, with its typed value. */
export function readArguments({ parameters }: ApiEndpoint, inv: CLIInvocation): Argument[] {
  return parameters.flatMap((input, index) => {
    const operand = inv.texts[index] ?? "";
    const operandWords = input.list && !operand.startsWith("[") ? operand.split(",") : [operand];
    const words = input.in === "path" ? operandWords : wordsFor(input.label, inv);
    if (words.length === 0) return [];
    const json = toJson(words, input);
    return [{ input, value: isJsonType(input.contentType ?? "") ? json : parseExact(json) }];
  });
}

function fillSegment(segment: string, args: Argument[]): string {
  const labels: string[] = [];
  const filled = segment.replace(TEMPLATE, (whole, name: string) => {
    const argument = args.find(({ input }) => input.in === "path" && input.name === name);
    if (!argument) return whole;
    const { input, value } = argument;
    labels.push(input.label);
    const text = pathText(input, value);
    if (value === "" || text === "") throw new UsageError(`${input.label} cannot be empty.`);
    return text;
  });
  if (labels.length && DOT_SEGMENT.test(filled))
    throw new UsageError(
      `${labels.join(" and ")} would put '${filled}' in the path, which leads to another one.`,
    );
  return filled;
}

/** A server with what it leaves out taken from the document's own address. */
function wholeServer(server: string | undefined, documentUrl: string | undefined): string {
  if (documentUrl && !server?.includes("{")) return URL.parse(server ?? "/", documentUrl)?.href ?? "";
  return server?.startsWith("//") ? `https:${server}` : (server ?? "");
}

export function serverOf({ server }: ApiEndpoint, { config, where, documentUrl }: ApiInstall): URL {
  const url = webAddress(config.baseUrl ?? wholeServer(server, documentUrl));
  if (url) return url;
  const problem = server
    ? `the document's server '${server}' is not a whole URL`
    : "the document names no server";
  throw configError(where, `${problem}. Set "baseUrl" in the config.`);
}

/** The URL without its credentials, which `send` adds for each hop that may have them. */
export function buildUrl(server: URL, path: string, args: Argument[]): URL {
  // Documents tell two operations at one path apart with a fixed query, or with a fragment that is never sent.
  const [, route = "", fixedQuery = ""] = /^([^?#]*)\??([^#]*)/.exec(path) ?? [];
  const segments = route.split("/").map((segment) => fillSegment(segment, args));
  const pairs = args.flatMap(({ input, value }) => (input.in === "query" ? formPairs(input, value) : []));
  const url = new URL(server);
  url.pathname = server.pathname.replace(/\/+$/, "") + segments.join("/");
  url.search = [server.search.slice(1), fillSegment(fixedQuery, args), ...pairs].filter(Boolean).join("&");
  return url;
}

function headerOf({ input, value }: Argument): [string, string] {
  const text = headerText(input, value);
  if (fitsHeader(text)) return [input.name, text];
  throw new UsageError(
    `${input.label} is a header, so it cannot hold a line break or a character outside ASCII.`,
  );
}

/** The headers that only the API's own origin may see, by lower-case name. */
export function buildHeaders(
  args: Argument[],
  credentials: ApiCredential[],
  config: OpenApiConfig,
): Map<string, string> {
  const entries = [
    ...args.filter(({ input }) => input.in === "header").map(headerOf),
    ...credentials.filter((each) => each.in === "header").map(({ name, value }) => [name, value] as const),
    ...Object.entries(config.headers ?? {}),
  ];
  const headers = new Map(entries.map(([name, value]) => [name.toLowerCase(), value]));
  const cookies = [
    ...credentials
      .filter((each) => each.in === "cookie")
      .map(({ name, value }) => `${name}=${COOKIE_VALUE.test(value) ? value : percentEncode(value)}`),
    headers.get("cookie"),
    ...args
      .filter(({ input }) => input.in === "cookie")
      .flatMap(({ input, value }) => formPairs({ ...input, allowReserved: false }, value)),
  ].filter(Boolean);
  if (cookies.length) headers.set("cookie", cookies.join("; "));
  return headers;
}
