import { asList, isObject, type JsonObject, objectsIn } from "../core/formats/json.ts";
import { SCHEMA_VERSION } from "../program/schema.ts";
import { type AuditedCommand, type Flag, newCommand, type Slot } from "./tree.ts";

// Any program may print a schema, so no field is taken on trust.

const isText = (value: unknown): value is string => typeof value === "string";
const textOf = (value: unknown): string => (isText(value) ? value : "");
const isNumeric = ({ type }: JsonObject) => type === "int" || type === "float";

function toFlag(option: JsonObject): Flag {
  return {
    spellings: [option.short, option.long].filter(isText),
    value: option.type === "bool" ? undefined : textOf(option.type),
    description: textOf(option.description),
  };
}

function toSlot(slot: JsonObject): Slot {
  return { name: textOf(slot.name), required: slot.required === true, numeric: isNumeric(slot) };
}

function toRequired(option: JsonObject): AuditedCommand["required"][number] {
  const [example = isNumeric(option) ? 1 : undefined] = asList(option.choices);
  const value = example === undefined ? option.type !== "bool" : String(example);
  return { spelling: textOf(option.long ?? option.short), value };
}

function effectOf({ effect }: JsonObject): AuditedCommand["effect"] {
  if (effect === undefined) return undefined;
  return effect === "read" || effect === "destructive" ? effect : "write";
}

function toCommand(node: JsonObject, parent?: AuditedCommand): AuditedCommand {
  const options = objectsIn(node.options);
  const command = newCommand(parent, parent ? [textOf(node.name)] : [], {
    aliases: asList(node.aliases).filter(isText),
    description: textOf(node.description),
    flags: options.map(toFlag),
    slots: [...objectsIn(node.positional), ...objectsIn([node.rest])].map(toSlot),
    required: options.filter((option) => option.required && option.default === undefined).map(toRequired),
    effect: effectOf(node),
    production: Boolean(node.production),
    audit: node.audit !== false,
  });
  command.children = objectsIn(node.subcommands)
    .filter(({ name }) => /^[^-]/.test(textOf(name)))
    .map((child) => toCommand(child, command));
  return command;
}

/** Undefined unless `document` is what a toolkit program prints for `--schema`. */
export function readSchema(document: unknown): { name: string; root: AuditedCommand } | undefined {
  if (!isObject(document) || document.schemaVersion !== SCHEMA_VERSION || !isText(document.name))
    return undefined;
  return { name: document.name, root: toCommand(document) };
}
