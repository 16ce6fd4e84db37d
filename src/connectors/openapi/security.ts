import type { JsonObject } from "../../core/formats/json.ts";
import type { Scheme } from "./api.ts";
import type { Document } from "./document.ts";
import { SECURITY_SCHEME } from "./objects.ts";

/** What is tried for a document that says nothing of credentials, as GitHub's does. */
const ASSUMED_SCHEMES: Scheme[] = [
  { id: "bearer", kind: "token", prefix: "Bearer" },
  { id: "basic", kind: "basic" },
];

/** These take a challenge and a response, not a fixed secret. */
const HANDSHAKES = /^(digest|negotiate|ntlm|hoba|mutual|oauth|scram-.*)$/i;

function httpScheme(id: string, name: string): Scheme {
  if (/^basic$/i.test(name)) return { id, kind: "basic" };
  if (HANDSHAKES.test(name)) return { id, kind: "unsupported", what: `HTTP ${name} authentication` };
  return { id, kind: "token", prefix: /^bearer$/i.test(name) ? "Bearer" : name };
}

/** Swagger 2 has no bearer scheme, so authors declare a key named Authorization, and say in prose what goes before it. */
function tokenPrefix(
  id: string,
  { name, description }: { name: string; description?: unknown },
): string | undefined {
  if (name.toLowerCase() !== "authorization") return undefined;
  const prose = `${id} ${description ?? ""}`;
  return /bearer/i.test(prose) ? "Bearer" : /["'`](token)[ "'`]/i.exec(prose)?.[1];
}

export function readSchemes(document: Document, declared: JsonObject): Scheme[] {
  const schemes = Object.entries(declared).map(([id, value]): Scheme => {
    const scheme = document.read(SECURITY_SCHEME, value, `components.securitySchemes.${id}`);
    if (scheme.type === "http") return httpScheme(id, scheme.scheme);
    if (scheme.type === "apiKey")
      return { id, kind: "apiKey", in: scheme.in, name: scheme.name, tokenPrefix: tokenPrefix(id, scheme) };
    if (scheme.type === "mutualTLS") return { id, kind: "unsupported", what: "a client certificate" };
    return { id, kind: "token", prefix: "Bearer" };
  });
  return schemes.length ? schemes : ASSUMED_SCHEMES;
}

export function readSecurity(
  document: Document,
  stated: JsonObject[],
  schemes: Scheme[],
  at: string,
): Scheme[][] {
  return stated.map((requirement) =>
    Object.keys(requirement).map((id) => {
      const scheme = schemes.find((each) => each.id === id);
      if (scheme) return scheme;
      throw document.error(at, `there is no scheme '${id}'. Declare it under components.securitySchemes.`);
    }),
  );
}

/** Any one scheme, or none. */
export const optionalSecurity = (schemes: Scheme[]): Scheme[][] => [...schemes.map((scheme) => [scheme]), []];
