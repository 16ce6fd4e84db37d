import { basename } from "node:path";
import { configError } from "../../core/errors.ts";
import { didYouMean } from "../../core/text.ts";
import { sendsBody, type ToolDefinition } from "./definition.ts";
import { inputNames } from "./input-schema.ts";
import { isPlaceholder, parseTemplate, placeholderWord, WHOLE_INPUT } from "./template.ts";

function templatesOf(definition: ToolDefinition): string[] {
  if (definition.type === "http") return [definition.url];
  return [...(definition.args_template ?? []), definition.stdin_template ?? ""];
}

function wordsIn(templates: string[], { input_schema }: ToolDefinition): string[] {
  const parts = templates.flatMap((template) => parseTemplate(template, input_schema));
  return parts.filter(isPlaceholder).map(({ word }) => word);
}

function* unusedInputs(definition: ToolDefinition, used: string[]): Generator<string> {
  if (used.includes(WHOLE_INPUT) || (definition.type === "http" && sendsBody(definition))) return;
  const fields = definition.type === "http" ? '"url"' : '"args_template" or "stdin_template"';
  for (const name of inputNames(definition.input_schema)) {
    const word = placeholderWord(name);
    if (!used.includes(word)) yield `The input '${name}' goes nowhere. Write ${word} in ${fields}.`;
  }
}

function* leftAsWritten(definition: ToolDefinition): Generator<string> {
  const words = [WHOLE_INPUT, ...inputNames(definition.input_schema).map(placeholderWord)];
  if (definition.type === "http") {
    for (const word of wordsIn(Object.values(definition.headers ?? {}), definition))
      yield `"headers": ${word} is sent as it is written. No input goes in a header.`;
    return;
  }
  for (const argument of definition.args_template ?? []) {
    if (/^\$[A-Z][A-Z\d_]*$/.test(argument) && !words.includes(argument))
      yield `"args_template": ${argument} names no input.${didYouMean(argument, words)}`;
  }
}

/** Belay starts no shell, but a definition can name one as its binary. */
function* inputsAsCode(definition: ToolDefinition): Generator<string> {
  if (definition.type !== "cli" || !/^(ba|da|k|z)?sh$/.test(basename(definition.binary))) return;
  const words = definition.args_template ?? [];
  const script = words.find((_word, index) => /^-[a-z]*c$/.test(words[index - 1] ?? ""));
  for (const word of wordsIn([script ?? ""], definition))
    yield `"args_template": ${word} is inside the shell's script, so it runs as code. Pass it after the script, and read "$1".`;
}

/** Refuses a placeholder that could mean two inputs, and returns notes on those that are probably mistakes. */
export function checkPlaceholders(definition: ToolDefinition, path: string): string[] {
  const used = wordsIn(templatesOf(definition), definition);
  for (const word of used) {
    const names = inputNames(definition.input_schema).filter((name) => placeholderWord(name) === word);
    if (names.length > 1)
      throw configError(path, `"input_schema": ${word} could be '${names.join("' or '")}'. Rename one.`);
  }
  return [...leftAsWritten(definition), ...unusedInputs(definition, used), ...inputsAsCode(definition)];
}
