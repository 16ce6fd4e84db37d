import { asList, asObject, isObject, type JsonObject, own } from "../core/formats/json.ts";

const ONE_SCHEMA = [
  "items",
  "additionalProperties",
  "contains",
  "propertyNames",
  "not",
  "if",
  "then",
  "else",
];
const SCHEMA_LISTS = ["anyOf", "oneOf", "allOf", "prefixItems", "items"];
const SCHEMA_TABLES = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];

export const propertiesOf = ({ properties }: JsonObject): JsonObject => asObject(properties);

export function mapValues(table: JsonObject, change: (value: unknown, key: string) => unknown): JsonObject {
  return Object.fromEntries(Object.entries(table).map(([key, value]) => [key, change(value, key)]));
}

/** A copy with each schema directly below changed. A property that is named like a keyword stays a property. */
export function mapSubschemas(schema: JsonObject, change: (schema: JsonObject) => JsonObject): JsonObject {
  const visit = (value: unknown) => (isObject(value) ? change(value) : value);
  return mapValues(schema, (value, key) => {
    if (Array.isArray(value)) return SCHEMA_LISTS.includes(key) ? value.map(visit) : value;
    if (isObject(value) && SCHEMA_TABLES.includes(key)) return mapValues(value, visit);
    return ONE_SCHEMA.includes(key) ? visit(value) : value;
  });
}

/** What a `$ref` stands for. Throws unless it is in the same schema. */
export function lookUp(reference: string, root: JsonObject): JsonObject {
  const [start, ...steps] = reference.split("/");
  let found: unknown = start === "#" ? root : undefined;
  for (const step of steps) {
    const key = decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~");
    found = typeof found === "object" && found ? own(found as JsonObject, key) : undefined;
  }
  if (found !== true && !isObject(found))
    throw new Error(`its schema refers to '${reference}', which it does not contain`);
  return found === true ? {} : found;
}

/** One schema that asks for what all of these do, as far as their properties go. */
export function intersect(schemas: JsonObject[]): JsonObject {
  const merged: JsonObject = Object.fromEntries(schemas.flatMap(Object.entries));
  if (!merged.properties && !merged.required) return merged;
  return {
    ...merged,
    properties: Object.fromEntries(schemas.flatMap((schema) => Object.entries(propertiesOf(schema)))),
    required: [...new Set(schemas.flatMap(({ required }) => asList(required)))],
  };
}

/** Says in words what a schema can no longer say in keywords. */
export function withNote(schema: JsonObject, note: string): JsonObject {
  return { ...schema, description: [schema.description, note].filter(Boolean).join(" ") };
}
