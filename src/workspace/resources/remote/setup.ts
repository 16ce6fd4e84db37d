import { unescape as percentDecode } from "node:querystring";
import type { JsonObject } from "../../../core/formats/json.ts";
import { camelCase } from "../../../core/text.ts";
import type { ResourceContext } from "../resource.ts";

export type RemoteContext = Pick<ResourceContext, "where" | "env">;

/** A constructor is an entry point of the library, so by default it uses the process's proxy variables. */
export function remoteContext(className: string, given: Partial<ResourceContext>): RemoteContext {
  return { where: given.where ?? className, env: given.env ?? process.env };
}

/** Those of `names` that the config has, spelled as it spells them. */
export function keysAmong(config: JsonObject, names: readonly string[]): string[] {
  return Object.keys(config).filter((key) => config[key] !== undefined && names.includes(camelCase(key)));
}

/** A URL's password, as it is written and as it is meant. One that cannot be parsed may hold a password anywhere. */
export function passwordsIn(text: string): string[] {
  const url = URL.parse(text);
  // A `#` in a password that is not encoded ends the rest early.
  if (!url || url.hash) return [text];
  return [url.password, percentDecode(url.password), url.searchParams.get("password") ?? ""].filter(Boolean);
}
