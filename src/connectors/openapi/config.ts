import * as z from "zod/mini";
import { configError } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import { HEADER_NAME } from "../../core/http/headers.ts";
import { didYouMean } from "../../core/text.ts";
import { secret, validateConfig } from "../../program/config.ts";
import type { SpecNode } from "../../program/node.ts";
import type { ConnectorSource } from "../source.ts";
import type { Api } from "./api.ts";

const text = () => z.string("must be text. Put it in quotes.");
const textMap = () => z.record(z.string(), text(), "must be a map of names to text.");
const SECONDS = "must be a number of seconds above zero.";

export const CONFIG_MODEL = z.object(
  {
    baseUrl: z.optional(text()),
    token: z.optional(secret(text())),
    apiKey: z.optional(secret(text())),
    username: z.optional(text()),
    password: z.optional(secret(text())),
    /** By the name of a security scheme, for operations that need several. */
    credentials: z.optional(secret(textMap())),
    headers: z.optional(textMap()),
    timeoutSeconds: z.optional(z.number(SECONDS).check(z.positive(SECONDS))),
  },
  "must be a map of names to values.",
);

export type OpenApiConfig = z.output<typeof CONFIG_MODEL>;

/** What every verb of one install shares. */
export interface ApiInstall {
  config: OpenApiConfig;
  /** Names the install in errors. */
  where: string;
  /** Belay's own environment. A caller's could name a proxy, which would then be handed the credentials. */
  env: Env;
  /** Where the document was downloaded from, if it was. A relative server starts there. */
  documentUrl?: string;
}

export const CREDENTIAL_NAME = /auth|key|token|secret|pass|cookie|session|signature|credential/i;

/** Node sends Latin-1 as it is, but which encoding a server expects beyond ASCII is anyone's guess. */
export const fitsHeader = (value: string): boolean => /^[\t -~]*$/.test(value);

export const setsHeader = ({ headers = {} }: OpenApiConfig, name: string): boolean =>
  Object.keys(headers).some((each) => each.toLowerCase() === name.toLowerCase());

/** Undefined unless the text is a whole HTTP address. */
export function webAddress(text: string): URL | undefined {
  return /^https?:\/\/[^{}]+$/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
}

/** The messages leave the values out, since a short secret is not redacted. */
function* problemsOf(config: OpenApiConfig, { schemes }: Api): Generator<string> {
  const { baseUrl, token = "", apiKey = "", username, password, credentials = {}, headers = {} } = config;
  const url = webAddress(baseUrl ?? "");
  if (baseUrl !== undefined && !url) yield '"baseUrl" must be a URL starting with http:// or https://.';
  if (url?.username || url?.password) yield '"baseUrl" holds a login. Move it to "username" and "password".';
  if (username?.includes(":")) yield '"username" cannot hold a colon. Put the rest in "password".';
  if (password && username === undefined) yield '"password" needs a "username", which may be empty.';
  if (apiKey && !schemes.some(({ kind }) => kind === "apiKey"))
    yield '"apiKey" has nowhere to go, since the document declares no apiKey scheme. Use "token" or "headers".';
  const ids = schemes.map(({ id }) => id);
  for (const id of Object.keys(credentials).filter((each) => !ids.includes(each)))
    yield `"credentials.${id}" names no security scheme.${didYouMean(id, ids) || ` Use: ${ids.join(", ")}.`}`;
  for (const name of Object.keys(headers).filter((each) => !HEADER_NAME.test(each)))
    yield `"headers" has '${name}', which is not a header name.`;
  for (const [name, value] of Object.entries({ ...headers, ...credentials, token, apiKey })) {
    if (!fitsHeader(value)) yield `"${name}" holds a line break or a character outside ASCII. Remove it.`;
  }
}

/** Not every header is a secret: hiding `application/json` or a version's date would garble results. */
function noteSecretHeaders(
  { headers = {} }: OpenApiConfig,
  { schemes }: Api,
  { secrets, env }: ConnectorSource,
): void {
  const keyNames = schemes.flatMap((scheme) => (scheme.kind === "apiKey" ? scheme.name.toLowerCase() : []));
  for (const [name, value] of Object.entries(headers)) {
    // A server may echo the token of `Bearer TOKEN` or `session=TOKEN` alone.
    const parts = [value, ...value.split(/[\s;=]+/).slice(1)];
    const isFromEnv = Object.values(env).some((each) => each !== undefined && parts.includes(each));
    if (!isFromEnv && !CREDENTIAL_NAME.test(name) && !keyNames.includes(name.toLowerCase())) continue;
    for (const part of parts) secrets.add(part);
  }
}

export function readConfig(given: unknown, api: Api, source: ConnectorSource): OpenApiConfig {
  // The tree depends on the config, so only the part of its root that validation reads exists yet.
  const root = { name: source.head, configModel: CONFIG_MODEL } as unknown as SpecNode;
  const config = validateConfig(root, given, source.where, source.secrets) as OpenApiConfig;
  noteSecretHeaders(config, api, source);
  const [problem] = problemsOf(config, api);
  if (problem) throw configError(source.where, `config ${problem}`);
  return config;
}
