import { CLIError } from "../../core/errors.ts";
import { own } from "../../core/formats/json.ts";
import type { Secrets } from "../../core/secrets.ts";
import type { Scheme } from "./api.ts";
import { CREDENTIAL_NAME, type OpenApiConfig, setsHeader } from "./config.ts";

export interface ApiCredential {
  in: "query" | "header" | "cookie";
  name: string;
  value: string;
}

export const ASK_FOR_CREDENTIALS = "Only the person can supply credentials: ask them.";

/** The schemes of a requirement that one `apiKey` would have to serve. It can serve only one. */
function unnamedKeys(requirement: Scheme[], config: OpenApiConfig): Scheme[] {
  return requirement.filter(({ id, kind }) => kind === "apiKey" && !own(config.credentials, id));
}

/** An empty value, as `${TOKEN:-}` gives, counts as none. */
function secretFor(scheme: Scheme, requirement: Scheme[], config: OpenApiConfig): string | undefined {
  const { credentials, token, apiKey, username = "", password = "" } = config;
  const named = own(credentials, scheme.id);
  if (named) return named;
  if (scheme.kind === "basic") return username || password ? `${username}:${password}` : undefined;
  if (scheme.kind === "token") return token;
  if (scheme.kind !== "apiKey" || unnamedKeys(requirement, config).length !== 1) return undefined;
  return apiKey && scheme.tokenPrefix && !apiKey.includes(" ") ? `${scheme.tokenPrefix} ${apiKey}` : apiKey;
}

function toCredential(
  scheme: Scheme,
  value: string | undefined,
  secrets: Secrets,
): ApiCredential | undefined {
  if (!value || scheme.kind === "unsupported") return undefined;
  if (scheme.kind === "apiKey") return { in: scheme.in, name: scheme.name, value };
  if (scheme.kind === "token")
    return { in: "header", name: "authorization", value: `${scheme.prefix} ${value}` };
  const encoded = Buffer.from(value).toString("base64");
  secrets.add(encoded);
  return { in: "header", name: "authorization", value: `Basic ${encoded}` };
}

function isSetByHeaders(scheme: Scheme, config: OpenApiConfig): boolean {
  if (scheme.kind !== "apiKey") return setsHeader(config, "authorization");
  return scheme.in !== "query" && setsHeader(config, scheme.in === "header" ? scheme.name : "cookie");
}

function satisfy(
  requirement: Scheme[],
  config: OpenApiConfig,
  secrets: Secrets,
): ApiCredential[] | undefined {
  const credentials: ApiCredential[] = [];
  for (const scheme of requirement) {
    const credential = toCredential(scheme, secretFor(scheme, requirement, config), secrets);
    if (credential) credentials.push(credential);
    else if (!isSetByHeaders(scheme, config)) return undefined;
  }
  return credentials;
}

function advice(scheme: Scheme, requirement: Scheme[]): string {
  if (scheme.kind === "unsupported") return `${scheme.what} (which Belay does not support)`;
  if (scheme.kind === "basic") return '"username" and "password"';
  if (scheme.kind === "token") return '"token"';
  return unnamedKeys(requirement, {}).length === 1 ? '"apiKey"' : `"credentials.${scheme.id}"`;
}

/** Lower is better. A URL ends up in logs, so a secret goes there last. */
function exposure(requirement: Scheme[]): number {
  const rank = (scheme: Scheme) => {
    if (scheme.kind !== "apiKey") return 0;
    // A header such as Gitea's `Sudo` is declared as a key, and takes something else.
    if (!CREDENTIAL_NAME.test(scheme.name)) return 2;
    return scheme.in === "query" ? 1 : 0;
  };
  return Math.max(...requirement.map(rank));
}

/** The credentials of the best requirement that the config meets, and no others. */
export function chooseCredentials(
  security: Scheme[][],
  config: OpenApiConfig,
  where: string,
  secrets: Secrets,
): ApiCredential[] {
  const requirements = security.filter((requirement) => requirement.length > 0);
  const ranked = requirements.toSorted((left, right) => exposure(left) - exposure(right));
  const attempts = [
    ...ranked.map((requirement) => ({ requirement, given: config })),
    // Failing those, a token stands in for a key that is the only secret asked for.
    ...ranked
      .filter((requirement) => requirement.length === 1)
      .map((requirement) => ({ requirement, given: { apiKey: config.token } })),
  ];
  for (const { requirement, given } of attempts) {
    const credentials = satisfy(requirement, given, secrets);
    if (credentials) return credentials;
  }
  if (requirements.length === 0 || requirements.length < security.length) return [];
  const ways = new Set(requirements.map((each) => each.map((scheme) => advice(scheme, each)).join(" with ")));
  const message = `This needs credentials: ${[...ways].join(", or ")}. Set them in the config of ${where}.`;
  throw new CLIError("UNAUTHENTICATED", message, { agent: ASK_FOR_CREDENTIALS });
}
