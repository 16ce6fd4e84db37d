import { UsageError } from "../../core/errors.ts";
import { own, parseJson } from "../../core/formats/json.ts";
import { mapWideIntegers } from "../../core/formats/wide-integers.ts";
import { checkNesting } from "../../core/limits.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { fitsChoices, fitsType, keyOf } from "../../program/option.ts";
import type { ApiInput } from "./api.ts";

const TYPE_NAMES: Record<string, string> = {
  integer: "an integer",
  number: "a number",
  boolean: "true or false",
  object: "a JSON object",
  array: "a JSON array",
};

/** Like `parseJson`, but an integer that a number would round, such as a 64-bit id, becomes text. */
export function parseExact(text: string): unknown {
  const parsed = checkNesting(parseJson(text), "The JSON");
  const quoted = parsed === undefined ? text : mapWideIntegers(text, (digits) => `"${digits}"`);
  return quoted === text ? parsed : parseJson(quoted);
}

export function jsonTypeOf(value: unknown): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return Number.isInteger(value) ? "integer" : typeof value;
}

function fits(value: unknown, { types }: ApiInput): boolean {
  const type = jsonTypeOf(value);
  return types.length === 0 || types.includes(type) || (type === "integer" && types.includes("number"));
}

function wordToJson(word: string, input: ApiInput): string {
  const { types, label, choices } = input;
  if (!fitsChoices({ choices }, word))
    throw new UsageError(`${label} must be one of ${choices?.join(", ")}, not '${word}'.`);
  const parsed = parseJson(word);
  const isJson = parsed !== undefined && fits(parsed, input);
  // Where text is allowed, 007 and true are text. Only an object or a list that is allowed too is not.
  if (types.includes("string")) return isJson && typeof parsed === "object" ? word : JSON.stringify(word);
  if (isJson) return word;
  if (types.length === 0) return JSON.stringify(word);
  if (types.includes("integer") && /^[+-]?\d+$/.test(word)) return String(BigInt(word));
  if (types.includes("number") && fitsType("float", word)) return String(Number(word));
  throw new UsageError(
    `${label} must be ${types.map((type) => TYPE_NAMES[type]).join(" or ")}, not '${word}'.`,
  );
}

/** The value as JSON text, in which numbers of any size stay exactly as they were typed. */
export function toJson(words: string[], input: ApiInput): string {
  const [first = ""] = words;
  if (!input.list) return wordToJson(first, input);
  const whole = words.length === 1 && !input.choices ? parseJson(first) : undefined;
  if (Array.isArray(whole) && whole.every((item) => fits(item, input))) return first;
  return `[${words.map((word) => wordToJson(word, input)).join(",")}]`;
}

/** What the line gave for an option: nothing, one word, or a list's several. A bare boolean gives `true`. */
export function wordsFor(label: string, { flags }: CLIInvocation): string[] {
  return [own(flags, keyOf({ long: label })) ?? []].flat().map(String);
}
