import { messageOf, UsageError } from "../core/errors.ts";
import { isObject, type JsonObject, parseJson } from "../core/formats/json.ts";
import { isTooDeep, TOO_DEEP } from "../core/limits.ts";
import { repairJson } from "../models/repair-json.ts";

const validator = () => import("../core/formats/json-schema.ts");

/** The text is often `$(cat schema.json)`, with that file's byte-order mark, which `trim` removes. */
function schemaIn(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch (error) {
    throw new UsageError(`--json-schema is not valid JSON: ${messageOf(error)}`);
  }
}

export async function parseAnswerSchema(text: string): Promise<JsonObject> {
  const schema = schemaIn(text);
  if (!isObject(schema))
    throw new UsageError(`--json-schema must be a JSON Schema object, such as '{"type":"object"}'.`);
  if (isTooDeep(schema)) throw new UsageError(`--json-schema ${TOO_DEEP}.`);
  const { checkKeywords, schemaProblems } = await validator();
  try {
    checkKeywords(schema);
    schemaProblems(schema, {});
  } catch (error) {
    throw new UsageError(`--json-schema is not a usable schema: ${messageOf(error)}`);
  }
  return schema;
}

export function schemaInstruction(schema: JsonObject): string {
  return `Your final message must be only a JSON value that fits this JSON Schema:\n${JSON.stringify(schema)}`;
}

export interface CheckedAnswer {
  /** Null if the answer held no JSON. */
  result: unknown;
  problems: string[];
}

/** Models wrap JSON in a code fence or a sentence, however they are asked. */
export async function checkAnswer(text: string, schema: JsonObject): Promise<CheckedAnswer> {
  const fenced = /```(?:json)?[^\S\n]*\n([\s\S]*)```/.exec(text)?.[1];
  const bracketed = /^[^{[]*([{[][\s\S]*[}\]])/.exec(text)?.[1];
  const whole = parseJson(text) === undefined ? undefined : text;
  const repair = await repairJson(whole ?? fenced ?? bracketed ?? text);
  if (!repair.ok || repair.truncated) return { result: null, problems: ["It is not whole JSON."] };
  return { result: repair.value, problems: (await validator()).schemaProblems(schema, repair.value) };
}
