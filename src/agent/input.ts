import { asObject, isObject, type JsonObject, own, parseJson } from "../core/formats/json.ts";
import { mapWideIntegers, rounded } from "../core/formats/wide-integers.ts";
import { asListed } from "../core/text.ts";
import type { Tool } from "./agent.ts";

/** Models send `null` for "not given", and `"5"` for 5. Neither is worth a turn to correct. */
function tidy(input: JsonObject, schema: JsonObject): JsonObject {
  const properties = asObject(schema.properties);
  const entries = Object.entries(input).flatMap(([key, value]): [string, unknown][] => {
    const property = own(properties, key);
    const type = isObject(property) ? property.type : undefined;
    if (type === "string" && typeof value === "string" && isObject(property) && Array.isArray(property.enum))
      return [[key, asListed(value, property.enum)]];
    if (typeof type !== "string") return [[key, value]];
    if (value === null && type !== "null") return [];
    if (typeof value !== "string" || type === "string") return [[key, value]];
    return [[key, parseJson(mapWideIntegers(value, (digits) => `"${digits}"`)) ?? value]];
  });
  return Object.fromEntries(entries);
}

/** What is said of the arguments that a tool would drop. One that is null asks for nothing. */
function unknownArguments(input: JsonObject, { schema, accepts }: Tool): string[] {
  const unknown = Object.keys(input).filter((key) => input[key] !== null && accepts?.(key) === false);
  if (unknown.length === 0) return [];
  const known = Object.keys(asObject(schema.properties));
  return [
    `It has no argument ${unknown.map((key) => `'${key}'`).join(" or ")}. It takes: ${known.join(", ")}.`,
  ];
}

/** The input as its tool may rely on it. Throws what the model should correct. */
export async function checkInput(input: JsonObject, tool: Tool): Promise<JsonObject> {
  const { schemaProblems, withWideIntegers } = await import("../core/formats/json-schema.ts");
  const tidied = tidy(input, tool.schema);
  const numbered = rounded(withWideIntegers(tidied, tool.schema));
  const problems = [...unknownArguments(tidied, tool), ...schemaProblems(tool.schema, numbered)];
  if (problems.length) throw new Error(`The input does not fit ${tool.name}: ${problems.join(" ")}`);
  return tool.takesWideIntegers ? tidied : numbered;
}
