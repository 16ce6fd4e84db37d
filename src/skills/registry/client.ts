import type { Context } from "../../core/context.ts";
import { CLIError, UsageError } from "../../core/errors.ts";
import { decodeText } from "../../core/files.ts";
import { isObject, type JsonObject, parseJson } from "../../core/formats/json.ts";
import { httpUrl, readBody, sendRequest } from "../../core/http/request.ts";
import { checkNesting } from "../../core/limits.ts";
import { VERSION } from "../../core/package.ts";
import { ellipsize, oneLine } from "../../core/text.ts";
import {
  type Feedback,
  MAX_DOCUMENT_BYTES,
  NOUNS,
  optionalText,
  type RegistryKind,
  type RegistryListing,
  TOKEN_VARIABLE,
  URL_VARIABLE,
} from "./protocol.ts";

/** A search waits for the list, so a registry that is down must not hold it up for long. */
const LIST_TIMEOUT_MS = 5000;
const PUBLISH_TIMEOUT_MS = 120_000;
const MAX_REASON_LENGTH = 4000;

/** How a server says that it lacks a route, or wants a different protocol. */
const OUTDATED_STATUSES = [404, 405, 410, 426, 501];

/** Refusals that mean here what they meant to the server. */
const SHARED_CODES = ["NOT_FOUND", "SCAN_BLOCKED", "TOO_LARGE", "READ_ONLY", "INVALID_CONFIG", "USAGE"];

/** A command's invocation is one. */
export type RegistryContext = Pick<Context, "env" | "secrets" | "signal">;

interface Request {
  /** What is being done, to follow "cannot". */
  purpose: string;
  method?: string;
  path: string;
  body?: object;
  needsToken?: boolean;
  timeoutMs?: number;
  /** The message for a 404, on a route that every registry has. */
  missing?: string;
}

function toListing(item: unknown): RegistryListing[] {
  if (!isObject(item) || typeof item.name !== "string") return [];
  const [description = "", author, version, checksum] = ["description", "author", "version", "checksum"].map(
    (key) => optionalText(item[key]),
  );
  return [
    {
      name: item.name,
      description,
      author,
      version,
      checksum,
      personOnly: item.personOnly === true || undefined,
    },
  ];
}

function pathOf(name: string, ...rest: string[]): string {
  // A URL would resolve these, and reach another route.
  if (/^\.*$/.test(name)) throw new UsageError(`'${name}' is not a name.`);
  if (name === "search") throw new CLIError("NOT_FOUND", "Nothing in a registry can be named 'search'.");
  return ["", encodeURIComponent(name), ...rest].join("/");
}

/** The skills, or the tools, of one registry. The token goes only to the routes that need it. */
export class RegistryClient {
  /** Without any credential, so it may be shown and stored. */
  readonly address: string;

  constructor(
    readonly kind: RegistryKind,
    readonly url: URL,
    readonly site: RegistryContext,
  ) {
    this.address = `${url.origin}${url.pathname}`.replace(/\/+$/, "");
    site.secrets.add(url.password);
  }

  /** All that it holds, or what it finds for a query. */
  async list(query?: string): Promise<RegistryListing[]> {
    const purpose = `${query ? "search" : "list"} ${this.kind}`;
    const path = query ? `/search?${new URLSearchParams({ q: query })}` : "";
    const items = (await this.#call({ purpose, path, timeoutMs: LIST_TIMEOUT_MS }))[this.kind];
    if (!Array.isArray(items)) throw this.#outdated(purpose);
    return items.flatMap(toListing);
  }

  /** Unchecked: a skill has `files`, and a tool `toolJson`. */
  get(name: string): Promise<JsonObject> {
    const missing = `The registry has no ${NOUNS[this.kind]} '${name}'.`;
    return this.#call({ purpose: `send ${this.kind}`, path: pathOf(name), missing });
  }

  publish(body: object): Promise<JsonObject> {
    const purpose = `publish ${this.kind}`;
    return this.#call({
      purpose,
      method: "POST",
      path: "/publish",
      body,
      needsToken: true,
      timeoutMs: PUBLISH_TIMEOUT_MS,
    });
  }

  async delete(name: string): Promise<void> {
    await this.#call({
      purpose: `delete ${this.kind}`,
      method: "DELETE",
      path: pathOf(name),
      needsToken: true,
    });
  }

  async restore(name: string): Promise<void> {
    await this.#call({
      purpose: `restore ${this.kind}`,
      method: "POST",
      path: pathOf(name, "restore"),
      needsToken: true,
    });
  }

  async sendFeedback(name: string, text: string): Promise<void> {
    await this.#call({
      purpose: "take feedback",
      method: "POST",
      path: pathOf(name, "feedback"),
      body: { text },
    });
  }

  async feedback(name: string): Promise<Feedback[]> {
    const purpose = "show feedback";
    const { feedback } = await this.#call({ purpose, path: pathOf(name, "feedback"), needsToken: true });
    if (!Array.isArray(feedback)) throw this.#outdated(purpose);
    return feedback;
  }

  /** Throws if there is none. Call it early, so that nobody is asked to approve what cannot work. */
  token(): string {
    const token = registryToken(this.site);
    if (token) return token;
    throw new CLIError(
      "UNAUTHENTICATED",
      `This needs the publishing token of ${this.address}. Set ${TOKEN_VARIABLE}.`,
    );
  }

  async #call(request: Request): Promise<JsonObject> {
    const { method, path, body, needsToken, timeoutMs } = request;
    const { env, signal } = this.site;
    const { username, password } = this.url;
    const response = await sendRequest({
      url: Object.assign(new URL(`${this.address}/api/${this.kind}${path}`), { username, password }),
      method,
      headers: {
        accept: "application/json",
        "user-agent": `belay/${VERSION}`,
        ...(body && { "content-type": "application/json" }),
        ...(needsToken && { authorization: `Bearer ${this.token()}` }),
      },
      body: body && JSON.stringify(body),
      env,
      signal,
      firstByteTimeoutMs: timeoutMs,
    });
    const { status } = response;
    const text = decodeText(await readBody(response, MAX_DOCUMENT_BYTES));
    const reply = checkNesting(parseJson(text), "The registry's reply");
    if (status >= 300) throw this.#refusal(request, status, reply);
    if (isObject(reply)) return reply;
    if (status === 204) return {};
    throw this.#outdated(request.purpose);
  }

  #refusal({ purpose, missing }: Request, status: number, reply: unknown): CLIError {
    const error = isObject(reply) ? reply.error : undefined;
    const { code, message, details } = isObject(error) ? error : ({ message: error } as JsonObject);
    const reason = ellipsize(optionalText(message) ?? "", MAX_REASON_LENGTH);
    if (typeof code === "string" && SHARED_CODES.includes(code))
      return new CLIError(code, reason, { details: isObject(details) ? details : undefined });
    if (status === 401 || status === 403)
      return new CLIError(
        "UNAUTHENTICATED",
        `${this.address} refuses to ${purpose} (HTTP ${status}). Check ${TOKEN_VARIABLE}.`,
      );
    if (status === 404 && missing) return new CLIError("NOT_FOUND", missing);
    if (OUTDATED_STATUSES.includes(status)) return this.#outdated(purpose);
    const advice = status < 400 ? `It has moved, so correct ${URL_VARIABLE}.` : oneLine(reason);
    const problem = `${this.address} cannot ${purpose} (HTTP ${status}). ${advice}`.trim();
    return new CLIError("UPSTREAM_ERROR", problem, { details: { status, body: reply } });
  }

  #outdated(purpose: string): CLIError {
    const advice = `Ask its owner to serve it with Belay ${VERSION} or later, or check ${URL_VARIABLE}.`;
    return new CLIError(
      "BACKEND_OUTDATED",
      `${this.address} cannot ${purpose}: it is outdated, or is not a registry. ${advice}`,
      {
        agent:
          "The same command will fail again. Local skills still work, as do SearchSkills and LoadSkill over MCP.",
      },
    );
  }
}

/** The publishing token, which is kept out of all output from then on. */
export function registryToken({
  env,
  secrets,
}: Pick<RegistryContext, "env" | "secrets">): string | undefined {
  const token = env[TOKEN_VARIABLE]?.trim() || undefined;
  secrets.add(token);
  if (token && /[^!-~]/.test(token))
    throw new CLIError(
      "UNAUTHENTICATED",
      `${TOKEN_VARIABLE} holds a space or a character that a token cannot have.`,
    );
  return token;
}

/** The registry that the environment names, if it names one. */
export function findRegistry(kind: RegistryKind, site: RegistryContext): RegistryClient | undefined {
  const url = site.env[URL_VARIABLE]?.trim();
  return url ? new RegistryClient(kind, httpUrl(url, URL_VARIABLE), site) : undefined;
}

export function requireRegistry(kind: RegistryKind, site: RegistryContext): RegistryClient {
  const registry = findRegistry(kind, site);
  if (registry) return registry;
  throw new CLIError(
    "INVALID_CONFIG",
    `No registry is set. Set ${URL_VARIABLE}; 'belay skills serve' hosts one.`,
  );
}
