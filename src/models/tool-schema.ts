import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../core/errors.ts";
import { asList, isObject, type JsonObject } from "../core/formats/json.ts";
import type { ToolSpec } from "./model.ts";
import type { Provider } from "./providers.ts";
import { narrow } from "./tool-schema-narrow.ts";
import { intersect, lookUp, mapSubschemas, propertiesOf, withNote } from "./tool-schema-parts.ts";

const TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"];
const MAX_ROOT_DEPTH = 16;

const hasOnly = (value: object, keys: string[]) => Object.keys(value).every((key) => keys.includes(key));

function isPlainProperty([name, property]: [string, unknown]): boolean {
  if (!/^[\w-]{1,64}$/.test(name) || !isObject(property)) return false;
  if (property.type === "string" && Array.isArray(property.enum))
    return (
      hasOnly(property, ["type", "description", "enum"]) &&
      property.enum.every((each) => each && typeof each === "string")
    );
  if (property.type === "array")
    return (
      hasOnly(property, ["type", "description", "items"]) &&
      isObject(property.items) &&
      isPlainObject(property.items)
    );
  const isScalar = property.type === "string" || property.type === "integer" || property.type === "boolean";
  return isScalar && hasOnly(property, ["type", "description", "minimum"]);
}

function isPlainObject(schema: JsonObject): boolean {
  const { type, properties, required = [] } = schema;
  return (
    type === "object" &&
    hasOnly(schema, ["type", "properties", "required"]) &&
    isObject(properties) &&
    Object.keys(properties).length > 0 &&
    Object.entries(properties).every(isPlainProperty) &&
    Array.isArray(required) &&
    required.every((name) => Object.hasOwn(properties, name))
  );
}

/** Whether every provider takes this tool's schema as it is, as all take the built-in tools'. */
export const hasPlainSchema = ({ schema }: ToolSpec): boolean => isPlainObject(schema);

/** Mends what older drafts and hasty servers write, for which a provider would refuse the whole request. */
function repair(given: JsonObject): JsonObject {
  const { $schema: _schema, ...schema } = mapSubschemas(given, repair);
  const types = [schema.type ?? []].flat();
  const unknown = types.find((type) => !TYPES.includes(type as string));
  if (unknown !== undefined) throw new Error(`its schema has the unknown type ${JSON.stringify(unknown)}`);
  if (!Array.isArray(schema.required)) delete schema.required;
  if (Array.isArray(schema.items)) return { ...schema, prefixItems: schema.items, items: {} };
  return types.includes("array") ? { items: {}, ...schema } : schema;
}

/** One object that accepts what any of the branches does. */
function unite(branches: JsonObject[]): JsonObject {
  const forms = new Map<string, unknown[]>();
  for (const [name, form] of branches.flatMap((branch) => Object.entries(propertiesOf(branch)))) {
    const known = forms.get(name) ?? [];
    if (!known.some((each) => isDeepStrictEqual(each, form))) forms.set(name, [...known, form]);
  }
  const properties = [...forms].map(([name, list]) => [name, list.length > 1 ? { anyOf: list } : list[0]]);
  const needs = branches.map(({ required }) => asList(required));
  const required = needs[0]?.filter((name) => needs.every((each) => each.includes(name)));
  const united = { properties: Object.fromEntries(properties), required };
  const groups = [...new Set(needs.map((names) => names.join(" and ")))];
  return groups.length > 1 && !groups.includes("")
    ? withNote(united, `Give ${groups.join(", or ")}.`)
    : united;
}

/** No provider takes a choice or a reference at the top of a schema. */
function flatten(schema: JsonObject, root: JsonObject, depth = 0): JsonObject {
  if (depth > MAX_ROOT_DEPTH) throw new Error("its schema refers to itself without end");
  const { $ref, allOf, anyOf, oneOf, not: _not, enum: _enum, const: _const, ...base } = schema;
  const below = (schemas: unknown[]) =>
    schemas.filter(isObject).map((each) => flatten(each, root, depth + 1));
  const isObjectSchema = ({ type = "object" }: JsonObject) => [type].flat().includes("object");
  const choices = [anyOf, oneOf].map((list) => below(asList(list))).filter((list) => list.length);
  if (depth === 0 && !(isObjectSchema(base) && choices.every((list) => list.some(isObjectSchema))))
    throw new Error("its input is not an object");
  const parts = [
    ...choices.map((list) => unite(list.filter(isObjectSchema))),
    ...below([typeof $ref === "string" && lookUp($ref, root), ...asList(allOf)]),
  ];
  if (parts.length === 0) return base;
  const notes = [base, ...parts].map(({ description }) => description).filter(Boolean);
  return { ...intersect([...parts, base]), ...(notes.length > 0 && { description: notes.join(" ") }) };
}

/** Throws at a reference that leads nowhere. */
function checkReferences(schema: JsonObject, root = schema): JsonObject {
  if (typeof schema.$ref === "string") lookUp(schema.$ref, root);
  return mapSubschemas(schema, (child) => checkReferences(child, root));
}

function fitSchema(given: JsonObject, { narrowSchemas, propertyNames }: Provider): JsonObject {
  const repaired = repair(given);
  const flat = checkReferences({ properties: {}, ...flatten(repaired, repaired), type: "object" });
  const unfit = Object.keys(propertiesOf(flat)).find((name) => propertyNames && !propertyNames.test(name));
  if (unfit !== undefined) throw new Error(`it does not allow an input named '${unfit}'`);
  return narrowSchemas ? narrow(flat) : flat;
}

/** The tools as this provider accepts them. One that cannot be made to fit is left out, and the rest go on. */
export function fitTools(
  tools: readonly ToolSpec[],
  provider: Provider,
  warn: (message: string) => void,
): ToolSpec[] {
  return tools.flatMap((tool) => {
    try {
      return [hasPlainSchema(tool) ? tool : { ...tool, schema: fitSchema(tool.schema, provider) }];
    } catch (error) {
      warn(`The tool ${tool.name} is not offered to ${provider.name}, because ${messageOf(error)}.`);
      return [];
    }
  });
}
