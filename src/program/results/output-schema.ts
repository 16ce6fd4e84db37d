import { configError, messageOf } from "../../core/errors.ts";
import { isObject, type JsonObject } from "../../core/formats/json.ts";
import type { SpecNode } from "../node.ts";

/** The Standard JSON Schema interface, which zod's schemas have. */
interface Convertible {
  "~standard": { jsonSchema?: { output(options: object): JsonObject } };
}

const CONVERSION = { target: "draft-2020-12", libraryOptions: { unrepresentable: "any" } };

function declaredSchema({ name, output }: SpecNode): JsonObject {
  const standard = (output as Partial<Convertible>)["~standard"];
  try {
    if (standard && !standard.jsonSchema) throw new Error("pass it through z.toJSONSchema()");
    const { $schema, ...schema } = standard?.jsonSchema?.output(CONVERSION) ?? (output as JsonObject);
    return schema;
  } catch (error) {
    throw configError(`Command '${name}'`, `output cannot be made a JSON Schema: ${messageOf(error)}`);
  }
}

/** The schema as a property of an object. Its references go by where it stands, so they move with it. */
function wrapped(name: string, schema: JsonObject, depth = "", beside: JsonObject = {}): JsonObject {
  const text = JSON.stringify(schema).replaceAll('"$ref":"#', `"$ref":"#/properties/${name}${depth}`);
  const property = depth ? { type: "array", items: JSON.parse(text) } : JSON.parse(text);
  return { type: "object", properties: { ...beside, [name]: property }, required: [name] };
}

/** The JSON Schema of what a leaf prints under `--json`, if it declares its `output`. */
export function outputSchemaOf(leaf: SpecNode): JsonObject | undefined {
  if (!leaf.output) return undefined;
  const schema = declaredSchema(leaf);
  const beside = { count: { type: "integer" }, ...(leaf.paged && { nextCursor: { type: "string" } }) };
  if (schema.type === "array") return wrapped("items", schema, "", beside);
  const yieldsRows = /Generator/.test(Object.prototype.toString.call(leaf.fn));
  const isPage = isObject(schema.properties) && "items" in schema.properties;
  if (yieldsRows || (leaf.paged && !isPage)) return wrapped("items", schema, "/items", beside);
  if (schema.type === "string") return wrapped("message", schema);
  const isScalar = ["number", "integer", "boolean"].includes(String(schema.type));
  return isScalar ? wrapped("value", schema) : { type: "object", ...schema };
}

/**
 * The schema for a client that checks each result against it. Fields may be left out of a result, and `next` or
 * `message` added, so it no longer says which must be there or that no others may.
 */
export function lenient(schema: JsonObject): JsonObject {
  const isStrict = (key: string, value: unknown) =>
    (key === "required" && Array.isArray(value)) || (key === "additionalProperties" && value === false);
  const text = JSON.stringify(schema, (key, value) => (isStrict(key, value) ? undefined : value));
  // Without their required fields, a value may fit several of the alternatives.
  return JSON.parse(text.replaceAll('"oneOf":[', '"anyOf":['));
}
