import { configError } from "../../core/errors.ts";
import { readJsonFile } from "../../core/formats/config-file.ts";
import { isObject, type JsonObject, own } from "../../core/formats/json.ts";
import { checkShape } from "../../core/formats/shape.ts";
import { didYouMean } from "../../core/text.ts";
import { checkPlaceholders } from "./check-placeholders.ts";
import { CLI, DEFINITION_FILE, HTTP, programsOf, type ToolDefinition } from "./definition.ts";
import { checkInputSchema, unfitDefaults } from "./input-schema.ts";
import { checkUrls } from "./url.ts";

const REFUSED_TYPES = {
  shell: `it would let an input run as a command. Use "cli", with "binary" and "args_template"`,
  ai: `Belay runs no model as a tool. Put the task in the agent's instructions, or call the model with "http"`,
};

/** Fields for people and registries, which change nothing here. */
const METADATA = ["$schema", "_meta", "version", "author", "license", "homepage", "category", "tags"];

function shapeOf(type: unknown, path: string): typeof CLI | typeof HTTP {
  if (type === "cli") return CLI;
  if (type === "http") return HTTP;
  const reason = own(REFUSED_TYPES, String(type));
  throw configError(path, `"type": ${reason ? `"${type}" is refused: ${reason}` : 'use "cli" or "http"'}.`);
}

function checkProgram(word: string, field: string, path: string): void {
  if (word.split("/").includes(".."))
    throw configError(path, `"${field}": '..' is not allowed. Move the file beside ${DEFINITION_FILE}.`);
  if (/^(\.?\/.|[^\s/]+$)/.test(word)) return;
  const forms = "a name on PATH, an absolute path, or ./FILE in the tool's folder";
  throw configError(path, `"${field}": '${word}' is not one program. Give ${forms}, without its arguments.`);
}

function unknownFields(value: JsonObject, known: string[]): string[] {
  return Object.keys(value)
    .filter((key) => !known.includes(key) && !METADATA.includes(key))
    .map((key) => `"${key}" is no field of ${value.type} tools, and is ignored.${didYouMean(key, known)}`);
}

/** Checks what a TOOL.json holds. `notes` names what is allowed, but probably not meant. */
export function checkDefinition(
  value: unknown,
  path: string,
): { definition: ToolDefinition; notes: string[] } {
  if (!isObject(value))
    throw configError(
      path,
      'must hold one JSON object, with "name", "description", "type" and "input_schema".',
    );
  const shape = shapeOf(value.type, path);
  // Generators write null for a field that is not set.
  const fields = Object.fromEntries(Object.entries(value).filter(([, field]) => field !== null));
  const checked = checkShape(shape, fields, path);
  const definition = { ...checked, input_schema: checkInputSchema(checked.input_schema, path) };
  for (const [field, word] of programsOf(definition)) checkProgram(word, field, path);
  if (definition.type === "http") checkUrls(definition, path);
  const notes = [
    ...unknownFields(fields, Object.keys(shape.shape)),
    ...unfitDefaults(definition.input_schema),
    ...checkPlaceholders(definition, path),
  ];
  return { definition, notes };
}

export const readDefinition = async (path: string) => checkDefinition(await readJsonFile(path), path);
