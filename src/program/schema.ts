import type { JsonObject } from "../core/formats/json.ts";
import { configFields } from "./config.ts";
import { effectOf, isGroup, type SpecNode } from "./node.ts";
import { keyOf } from "./option.ts";

export const SCHEMA_VERSION = 1;

const listed = <Item>(items: readonly Item[]) => (items.length ? items : undefined);

function describeNode(node: SpecNode): JsonObject {
  return {
    name: node.name,
    aliases: listed(node.aliases),
    description: node.description,
    effect: isGroup(node) ? undefined : effectOf(node),
    production: node.production ? true : undefined,
    audit: node.audit,
    options: listed(node.options.map((option) => ({ key: keyOf(option), type: "bool", ...option }))),
    positional: listed(node.positional.map((slot) => ({ type: "path", ...slot }))),
    rest: node.rest && { type: "path", ...node.rest },
    limit: node.limit,
    subcommands: listed(node.subcommands.map(describeNode)),
  };
}

/** What `--schema` prints for a node that is invoked as `name`. */
export function treeSchema(node: SpecNode, name: string): JsonObject {
  const config = node.configModel && configFields(node.configModel);
  return {
    schemaVersion: SCHEMA_VERSION,
    ...describeNode(node),
    name,
    version: node.version,
    config: config?.map(({ path, type, required, secret }) => ({
      name: path.join("."),
      type,
      required,
      secret,
    })),
  };
}
