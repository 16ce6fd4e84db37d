import type { JsonObject } from "../core/formats/json.ts";
import { configFields } from "./config.ts";
import { effectOf, isGroup, type SpecNode } from "./node.ts";
import { keyOf, type Option } from "./option.ts";
import { commandWords, type Program } from "./program.ts";
import { outputSchemaOf } from "./results/output-schema.ts";
import { toJson } from "./results/plain.ts";

export const SCHEMA_VERSION = 1;

const listed = <Item>(items: readonly Item[]) => (items.length ? items : undefined);

const describeOption = (option: Option) => ({
  key: keyOf(option),
  type: "bool",
  ...option,
  ...(option.secret && { default: undefined }),
});

function describeNode(node: SpecNode): JsonObject {
  return {
    name: node.name,
    aliases: listed(node.aliases),
    description: node.description,
    effect: isGroup(node) ? undefined : effectOf(node),
    production: node.production ? true : undefined,
    audit: node.audit,
    hidden: node.hidden,
    options: listed(node.options.map(describeOption)),
    exclusive: node.exclusive,
    positional: listed(node.positional.map((slot) => ({ type: "path", ...slot }))),
    rest: node.rest && { type: "path", ...node.rest },
    stdin: node.stdin,
    paged: node.paged,
    output: outputSchemaOf(node),
    limit: node.limit,
    subcommands: listed(node.subcommands.map(describeNode)),
  };
}

/** What `--schema` prints for the node that `path` leads to. */
export function treeSchema(program: Program, path: readonly SpecNode[]): JsonObject {
  const node = path.at(-1) ?? program.spec;
  const config = node.configModel && configFields(node.configModel);
  return {
    schemaVersion: SCHEMA_VERSION,
    ...describeNode(node),
    name: commandWords(program, path).join(" "),
    version: node.version,
    config: config?.map(({ path, ...field }) => ({
      name: path.join("."),
      ...field,
      default: toJson(field.default) ?? undefined,
      variable: program.variableOf?.({ path }),
    })),
  };
}
