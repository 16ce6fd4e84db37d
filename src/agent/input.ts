import { isObject, type JsonObject, own, parseJson } from "../core/formats/json.ts";
import { asListed } from "../core/text.ts";
import type { ToolSpec } from "../models/model.ts";

/** Models send `null` for "not given", and `"5"` for 5. Neither is worth a turn to correct. */
function tidy(input: JsonObject, schema: JsonObject): JsonObject {
  const properties = isObject(schema.properties) ? schema.properties : {};
  const entries = Object.entries(input).flatMap(([key, value]): [string, unknown][] => {
    const property = own(properties, key);
    const type = isObject(property) ? property.type : undefined;
    if (type === "string" && typeof value === "string" && isObject(property) && Array.isArray(property.enum))
      return [[key, asListed(value, property.enum)]];
    if (typeof type !== "string") return [[key, value]];
    if (value === null && type !== "null") return [];
    return [[key, typeof value === "string" && type !== "string" ? (parseJson(value) ?? value) : value]];
  });
  return Object.fromEntries(entries);
}

/** The input as its tool may rely on it. Throws what the model should correct. */
export async function checkInput(input: JsonObject, { name, schema }: ToolSpec): Promise<JsonObject> {
  const { schemaProblems } = await import("../core/formats/json-schema.ts");
  const tidied = tidy(input, schema);
  const problems = schemaProblems(schema, tidied);
  if (problems.length) throw new Error(`The input does not fit ${name}: ${problems.join(" ")}`);
  return tidied;
}
