import { dereference, encodePointer, type Schema, Validator } from "@cfworker/json-schema";
import { CLIError } from "../errors.ts";
import { checkNesting } from "../limits.ts";
import { isObject, type JsonObject, stringsIn } from "./json.ts";
import { isWideInteger, markedInteger, rounded } from "./wide-integers.ts";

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

/** A copy of a value with `change` applied to each text that spells a wide integer. `place` is a JSON pointer. */
function mapDigits(value: unknown, change: (digits: string, place: string) => string, place = "#"): unknown {
  if (typeof value === "string") return isWideInteger(value) ? change(value, place) : value;
  const inner = (item: unknown, key: string | number) =>
    mapDigits(item, change, `${place}/${encodePointer(`${key}`)}`);
  if (Array.isArray(value)) return value.map(inner);
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(item, key)]))
    : value;
}

/**
 * A model's input holds each wide integer as the text of its digits. This marks those that are to be numbers: the ones
 * that it wrote `bare`, except where the schema takes only the other type.
 */
export function withWideIntegers(
  input: JsonObject,
  schema: JsonObject,
  bare: readonly string[] = [],
): JsonObject {
  if (!stringsIn(input).some(isWideInteger)) return input;
  const marking = (flipped: Set<string>) =>
    mapDigits(input, (digits, place) =>
      bare.includes(digits) === flipped.has(place) ? digits : markedInteger(digits),
    );
  const { errors } = validate(schema, rounded(marking(new Set())));
  const misfits = errors.filter(({ keyword }) => keyword === "type").map((error) => error.instanceLocation);
  return marking(new Set(misfits)) as JsonObject;
}

const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"];

const BOUND = /^((min|max)(imum|Length|Items|Properties|Contains)|exclusiveM(in|ax)imum|multipleOf)$/;

/** Throws at a slip that the validator takes in silence: with an unknown type nothing fits, and with such a bound all does. */
export function checkKeywords(schema: JsonObject): void {
  const subschemas = Object.values(dereference(structuredClone(schema) as Schema));
  for (const type of subschemas.flatMap((each) => (typeof each === "boolean" ? [] : (each.type ?? [])))) {
    if (!TYPES.includes(type))
      throw new Error(`${JSON.stringify(type)} is not a type. Use one of: ${TYPES.join(", ")}.`);
  }
  for (const [keyword, value] of subschemas.flatMap((each) => Object.entries(each))) {
    if (BOUND.test(keyword) && Number.isNaN(Number(value)))
      throw new Error(`"${keyword}" must be a number, not ${JSON.stringify(value)}.`);
  }
}
