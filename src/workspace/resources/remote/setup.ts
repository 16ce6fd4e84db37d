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
