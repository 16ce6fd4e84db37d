import { validateHeaderName, validateHeaderValue } from "node:http";
import * as z from "zod/mini";
import { configError } from "../../core/errors.ts";
import { isObject } from "../../core/formats/json.ts";
import { checkShape } from "../../core/formats/shape.ts";

const DEFAULT_CONNECT_SECONDS = 15;
const DEFAULT_CALL_SECONDS = 300;
export const MAX_SECONDS = 86_400;

/** YAML makes a number of `8080`. A fraction is refused, because `1.10` has already become 1.1. */
const word = z.pipe(
  z.transform((value) => (Number.isSafeInteger(value) || typeof value === "boolean" ? `${value}` : value)),
  z.string(),
);
const words = z.optional(z.record(z.string(), word));
const seconds = z.optional(z.number().check(z.positive(), z.maximum(MAX_SECONDS)));

const text = z.optional(z.string().check(z.minLength(1)));

const OAUTH = z.object({
  clientId: text,
  clientSecret: text,
  /** The address of a published document that describes the client, and that stands for its id. */
  clientMetadataUrl: text,
  callbackPort: z.optional(z.int().check(z.minimum(1), z.maximum(65_535))),
  /** With spaces between. They replace those that the server asks for. */
  scopes: text,
  authServerMetadataUrl: text,
  /** With `client_credentials`, the client signs in as itself at `issuer`, with its secret or its key. */
  grant: z.optional(z.enum(["authorization_code", "client_credentials"])),
  issuer: text,
  privateKey: text,
  algorithm: text,
});

export const OAUTH_KEYS = Object.keys(OAUTH.shape);

export type OAuthSettings = z.output<typeof OAUTH>;

const ENTRY = z.object({
  type: z.optional(z.enum(["stdio", "http", "streamable-http", "streamableHttp", "sse"])),
  command: z.optional(z.string().check(z.minLength(1))),
  args: z.optional(z.array(word)),
  env: words,
  cwd: z.optional(z.string()),
  url: z.optional(z.string()),
  headers: words,
  headersHelper: text,
  oauth: z.optional(OAUTH),
  disabled: z.optional(z.boolean()),
  connectTimeoutSeconds: seconds,
  callTimeoutSeconds: seconds,
});

export const SERVER_KEYS = Object.keys(ENTRY.shape);

export interface ProcessAddress {
  transport: "stdio";
  argv: string[];
  env: Record<string, string>;
  cwd: string;
}

export interface HttpAddress {
  /** `sse` is the transport of protocol 2024-11-05, which streamable HTTP replaced. */
  transport: "http" | "sse";
  url: URL;
  headers: Record<string, string>;
  /** A shell line that prints more headers, as JSON, for each session. */
  headersHelper?: string;
  oauth?: OAuthSettings;
}

/** Whether its entry says how it is authorised, so that OAuth has no part. */
export const hasOwnAuthorization = ({ headers }: HttpAddress): boolean =>
  Object.keys(headers).some((name) => name.toLowerCase() === "authorization");

export type ServerConfig = (ProcessAddress | HttpAddress) & { connectSeconds: number; callSeconds: number };

export function unknownServerKeys(entry: unknown): string[] {
  return Object.keys(isObject(entry) ? entry : {}).filter((key) => !SERVER_KEYS.includes(key));
}

export const isDisabled = (entry: unknown): boolean => isObject(entry) && entry.disabled === true;

// Neither of these repeats the value in its error, since it may hold a credential.

function checkUrl(text: string, where: string): URL {
  if (/^https?:\/\//i.test(text.trim()) && URL.canParse(text)) return new URL(text);
  throw configError(where, '"url" must be a URL starting with http:// or https://.');
}

export function checkHeader([name, text]: [string, string], where: string): [string, string] {
  const value = text.trim();
  try {
    validateHeaderName(name);
    validateHeaderValue(name, value);
  } catch {
    throw configError(where, `"headers.${name}" must be a header name, with one line of plain text.`);
  }
  return [name, value];
}

function checkOAuth(oauth: OAuthSettings | undefined, where: string): OAuthSettings | undefined {
  if (oauth?.grant !== "client_credentials") return oauth;
  if (oauth.clientId && oauth.issuer && (oauth.clientSecret || oauth.privateKey)) return oauth;
  throw configError(where, '"oauth.grant" needs "issuer", "clientId", and "clientSecret" or "privateKey".');
}

function addressOf(entry: z.output<typeof ENTRY>, where: string): ProcessAddress | HttpAddress {
  const { type, command, args = [], env = {}, cwd = ".", url, headers = {} } = entry;
  if (command !== undefined && url === undefined) {
    if (type && type !== "stdio") throw configError(where, `"type" is ${type}, which needs "url".`);
    if (entry.headers) throw configError(where, '"headers" go with "url". Give a command "env".');
    return { transport: "stdio", argv: [command, ...args], env, cwd };
  }
  if (url === undefined || command !== undefined)
    throw configError(where, 'give it exactly one of "command" and "url".');
  if (type === "stdio") throw configError(where, '"type" is stdio, which needs "command".');
  if (args.length || Object.keys(env).length)
    throw configError(where, '"args" and "env" go with "command". Give a URL "headers".');
  return {
    transport: type === "sse" ? "sse" : "http",
    url: checkUrl(url, where),
    headers: Object.fromEntries(Object.entries(headers).map((header) => checkHeader(header, where))),
    headersHelper: entry.headersHelper,
    oauth: checkOAuth(entry.oauth, where),
  };
}

/** Checks one server's entry, whose variables are filled in already. Unknown keys are left to the caller. */
export function parseServer(value: unknown, where: string): ServerConfig {
  if (!isObject(value)) throw configError(where, 'must be an object with "command" or "url".');
  const entry = checkShape(ENTRY, value, where);
  return {
    ...addressOf(entry, where),
    connectSeconds: entry.connectTimeoutSeconds ?? DEFAULT_CONNECT_SECONDS,
    callSeconds: entry.callTimeoutSeconds ?? DEFAULT_CALL_SECONDS,
  };
}
