import type { Env } from "../../../core/host.ts";
import { REDIRECTS } from "../../../core/http/headers.ts";
import type { HttpResponse } from "../../../core/http/request.ts";
import { MAX_REDIRECTS } from "../../../core/limits.ts";
import { Secrets } from "../../../core/secrets.ts";
import { quoteServer } from "../remote/quote.ts";
import { sendWithRetries, shortText, succeeded, wholeBody } from "../remote/requests.ts";
import { FileError } from "../resource.ts";
import { credentialsIn } from "./credentials.ts";
import type { HTTPConfig } from "./types.ts";
import { parseExactly } from "./values.ts";

export interface JsonResponse {
  /** Where it came from, after any redirect. */
  url: URL;
  body: unknown;
  linkHeader: string;
}

/** Reads JSON from one origin, and from no other. In each method, `path` is the file to blame. */
export class JsonApi {
  readonly #base: URL;
  readonly #headers: Record<string, string>;
  readonly #query: Record<string, string>;
  readonly #credentials: string[];
  readonly #secrets = new Secrets();
  readonly #env: Env;

  constructor(config: HTTPConfig, env: Env) {
    const { baseUrl, token, headers = {}, query = {} } = config;
    const given = token ? { ...headers, authorization: `Bearer ${token}` } : headers;
    this.#base = new URL(baseUrl);
    this.#headers = { accept: "application/json", ...given };
    this.#query = query;
    // Nothing is lost by hiding too much in an error.
    this.#credentials = [...credentialsIn(config), ...Object.values(headers), ...Object.values(query)];
    for (const credential of credentialsIn(config)) this.#secrets.add(credential);
    this.#env = env;
  }

  /** The URL of a path from the config. */
  urlOf(apiPath: string): URL {
    return new URL(`${this.#base.href.replace(/\/$/, "")}/${apiPath.replace(/^\//, "")}`);
  }

  /** The URL of a link that the server gave. */
  follow(link: string, from: URL, path: string): URL {
    if (!URL.canParse(link, from.href)) throw this.fault(from, "gave a link that is not a URL", path);
    const url = new URL(link, from);
    if (url.protocol === this.#base.protocol && url.host === this.#base.host) return url;
    const other = this.quote(`${url.protocol}//${url.host}`);
    throw this.fault(from, `leads to ${other}, and requests go only to the origin of "baseUrl"`, path);
  }

  /** Undefined if nothing is there. */
  async get(first: URL, path: string, signal: AbortSignal): Promise<JsonResponse | undefined> {
    let url = first;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const request = { url: this.#withQuery(url), headers: this.#headers, env: this.#env, signal };
      const response = await sendWithRetries(request, path);
      if (succeeded(response)) return this.#parse(url, response, path);
      const { status, headers } = response;
      const text = await shortText(response, signal);
      if (status === 404 || status === 410) return undefined;
      if (!REDIRECTS.includes(status) || !headers.location) throw this.#refusal(url, status, text, path);
      url = this.follow(headers.location, url, path);
    }
    throw this.fault(first, `redirects more than ${MAX_REDIRECTS} times`, path);
  }

  fault(url: URL, problem: string, path: string): FileError {
    return new FileError("EIO", path, `${this.#nameOf(url)} ${problem}`);
  }

  quote(text: string): string {
    return quoteServer(text, this.#credentials);
  }

  /** A record may repeat a credential, as in a link to itself. Hidden only in output, it could be copied or encoded. */
  withoutSecrets(record: unknown): unknown {
    return this.#secrets.redact(record);
  }

  #withQuery(url: URL): URL {
    const full = new URL(url);
    for (const [name, value] of Object.entries(this.#query))
      if (!full.searchParams.has(name)) full.searchParams.set(name, value);
    return full;
  }

  async #parse(url: URL, response: HttpResponse, path: string): Promise<JsonResponse> {
    const text = new TextDecoder().decode(await wholeBody(response, path));
    // Some APIs answer "no content" for an empty list.
    const body = response.status === 204 ? [] : parseExactly(text);
    if (body === undefined) throw this.fault(url, "did not answer with JSON", path);
    return { url, body, linkHeader: String(response.headers.link ?? "") };
  }

  #refusal(url: URL, status: number, text: string, path: string): FileError {
    const answer = `answered ${this.quote(`${status} ${text}`)}`;
    if (status !== 401 && status !== 403) return this.fault(url, answer, path);
    return new FileError("EACCES", path, `${this.#nameOf(url)} ${answer}. Check the mount's credentials`);
  }

  /** Without the query, which may hold a secret. */
  #nameOf(url: URL): string {
    return this.quote(url.origin + url.pathname);
  }
}
