import { dereference, type Schema } from "@cfworker/json-schema";
import * as z from "zod/mini";
import { configError, messageOf } from "../../core/errors.ts";
import { isObject, type JsonObject } from "../../core/formats/json.ts";
import { isValidPattern, schemaProblems } from "../../core/formats/json-schema.ts";
import { checkShape } from "../../core/formats/shape.ts";

const TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"];

const BOUNDS =
  "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems".split(
    " ",
  );

const isType = (type: unknown) => [type].flat().every((name) => TYPES.some((known) => known === name));
const isSchema = (value: unknown) => isObject(value) || typeof value === "boolean";

const subschema = z.custom(isSchema, 'give a schema, such as {"type": "string"}');
const branches = z.optional(z.array(subschema));

/** The keywords whose mistakes would otherwise show only at a call, or make a provider refuse every request. */
const KEYWORDS = z.object({
  type: z.optional(z.custom(isType, `use one of: ${TYPES.join(", ")}`)),
  properties: z.optional(z.record(z.string(), subschema)),
  required: z.optional(z.array(z.string(), 'list the names beside "properties", such as ["city"]')),
  enum: z.optional(z.array(z.unknown())),
  pattern: z.optional(
    z.string().check(z.refine(isValidPattern, "give a regular expression that is valid with /u")),
  ),
  ...Object.fromEntries(BOUNDS.map((keyword) => [keyword, z.optional(z.number())])),
  anyOf: branches,
  oneOf: branches,
  allOf: branches,
});

function subschemasOf(schema: JsonObject, path: string): Record<string, Schema | boolean> {
  try {
    return dereference(structuredClone(schema) as Schema);
  } catch (error) {
    throw configError(path, `"input_schema": not a usable JSON Schema: ${messageOf(error)}`);
  }
}

/** Returns the schema as providers need it: with its type stated. */
export function checkInputSchema(schema: JsonObject, path: string): JsonObject {
  if ((schema.type ?? "object") !== "object")
    throw configError(path, '"input_schema.type": use "object", and name each input under "properties".');
  const subschemas = subschemasOf(schema, path);
  for (const [uri, each] of Object.entries(subschemas)) {
    if (typeof each === "boolean") continue;
    const where = `${path}: input_schema${new URL(uri).hash.slice(1).replaceAll("/", ".")}`;
    checkShape(KEYWORDS, each, where);
    if (each.$ref !== undefined && subschemas[each.__absolute_ref__ ?? ""] === undefined)
      throw configError(where, `"$ref": '${each.$ref}' leads nowhere. Define it under "$defs".`);
  }
  return { ...schema, type: "object", properties: schema.properties ?? {} };
}

const requiredOf = (schema: JsonObject) => (schema.required ?? []) as string[];
const propertiesOf = (schema: JsonObject) => schema.properties as JsonObject;

/** The inputs that a checked schema names. */
export function inputNames(schema: JsonObject): string[] {
  return [...new Set([...Object.keys(propertiesOf(schema)), ...requiredOf(schema)])];
}

/** A default of null is how generators say that there is none. */
export function defaultsOf(schema: JsonObject): JsonObject {
  const defaults = Object.entries(propertiesOf(schema)).map(([name, property]) => {
    return [name, isObject(property) ? property.default : undefined];
  });
  return Object.fromEntries(defaults.filter(([, value]) => value !== undefined && value !== null));
}

/** Defaults are filled in after an input is checked, so one that breaks its own schema is noted here. */
export function unfitDefaults(schema: JsonObject): string[] {
  return Object.entries(defaultsOf(schema)).flatMap(([name, value]) =>
    schemaProblems(schema, { [name]: value })
      .filter((problem) => problem.startsWith(`${name}: `))
      .map((problem) => `"input_schema": a default does not fit: ${problem}`),
  );
}

/** The schema for what a caller must give, which is nothing that has a default. */
export function callerSchema(schema: JsonObject): JsonObject {
  const defaults = defaultsOf(schema);
  return { ...schema, required: requiredOf(schema).filter((name) => !Object.hasOwn(defaults, name)) };
}
