import { type Schema, Validator } from "@cfworker/json-schema";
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

/** What is wrong with `value`, one line each. Empty when it fits. */
export function schemaProblems(schema: JsonObject, value: unknown): string[] {
  const validator =
    validators.get(schema) ?? new Validator(structuredClone(schema) as Schema, "2020-12", false);
  validators.set(schema, validator);
  const { errors } = validator.validate(value);
  const causes = errors.filter(({ keyword }) => !SUMMARIES.has(keyword));
  return (causes.length ? causes : errors).map(({ instanceLocation, error }) => {
    return instanceLocation === "#" ? error : `${instanceLocation.slice(2)}: ${error}`;
  });
}
