import { dereference, type Schema, Validator } from "@cfworker/json-schema";
import { CLIError } from "../errors.ts";
import { checkNesting } from "../limits.ts";
import type { JsonObject } from "./json.ts";

/** Keywords that only repeat that something below them failed. */
const SUMMARIES = new Set(["properties", "items", "prefixItems", "$ref", "allOf", "false"]);

/** Whether the validator can compile a `pattern`. */
export function isValidPattern(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}

const validators = new WeakMap<JsonObject, Validator>();

function validate(schema: JsonObject, value: unknown) {
  const validator =
    validators.get(schema) ??
    new Validator(structuredClone(checkNesting(schema, "The schema")) as Schema, "2020-12", false);
  validators.set(schema, validator);
  try {
    return validator.validate(checkNesting(value, "The value"));
  } catch (error) {
    // With the depth of both bounded, only references can use up the stack.
    if (!(error instanceof RangeError)) throw error;
    throw new CLIError("INVALID_CONFIG", "The schema has a $ref that leads only back to itself.");
  }
}

/** What is wrong with `value`, one line each. Empty when it fits. */
export function schemaProblems(schema: JsonObject, value: unknown): string[] {
  const { errors } = validate(schema, value);
  const causes = errors.filter(({ keyword }) => !SUMMARIES.has(keyword));
  return (causes.length ? causes : errors).map(({ instanceLocation, error }) => {
    return instanceLocation === "#" ? error : `${instanceLocation.slice(2)}: ${error}`;
  });
}

const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"];

/** Throws at an unknown type. The validator takes any word for a type, and then no answer could ever fit. */
export function checkTypes(schema: JsonObject): void {
  const subschemas = Object.values(dereference(structuredClone(schema) as Schema));
  for (const type of subschemas.flatMap((each) => (typeof each === "boolean" ? [] : (each.type ?? [])))) {
    if (!TYPES.includes(type))
      throw new Error(`${JSON.stringify(type)} is not a type. Use one of: ${TYPES.join(", ")}.`);
  }
}
