import { type JsonObject, own } from "../../core/formats/json.ts";
import { escapeRegExp } from "../../core/text.ts";
import { inputNames } from "./input-schema.ts";

export const WHOLE_INPUT = "$INPUT_JSON";

export interface Placeholder {
  /** As it is written, such as `$CITY`. */
  word: string;
  /** The input that it stands for. Undefined for the whole input. */
  name?: string;
}

/** A template is cut up before anything is filled in, so that no value is ever read as a template. */
export type TemplatePart = string | Placeholder;

export const isPlaceholder = (part: TemplatePart | undefined): part is Placeholder =>
  typeof part === "object";

export const placeholderWord = (name: string): string => `$${name.toUpperCase()}`;

/** Only inputs that the schema names count. A caller cannot invent one to replace a script's `$HOME`. */
export function parseTemplate(template: string, schema: JsonObject): TemplatePart[] {
  const names = new Map<string, string | undefined>(
    inputNames(schema)
      .filter(Boolean)
      .map((name) => [placeholderWord(name), name]),
  ).set(WHOLE_INPUT, undefined);
  const longestFirst = [...names.keys()].sort((a, b) => b.length - a.length);
  return template
    .split(new RegExp(`(${longestFirst.map(escapeRegExp).join("|")})`))
    .map((piece, index) => (index % 2 ? { word: piece, name: names.get(piece) } : piece))
    .filter((part) => part !== "");
}

function valueFor({ name }: Placeholder, input: JsonObject): unknown {
  return name === undefined ? input : (own(input, name) ?? undefined);
}

function textOf(value: unknown): string {
  if (value === undefined) return "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function fill(parts: TemplatePart[], input: JsonObject, encode = (text: string) => text): string {
  return parts.map((part) => (isPlaceholder(part) ? encode(textOf(valueFor(part, input))) : part)).join("");
}

/** An argument that is only a placeholder gives one for each word of a text, or each item of a list. */
export function fillArgument(parts: TemplatePart[], input: JsonObject): string[] {
  const [only] = parts;
  if (parts.length !== 1 || !isPlaceholder(only)) return [fill(parts, input)];
  const value = valueFor(only, input);
  if (value === undefined) return [];
  if (typeof value === "string") return value.split(/\s+/).filter(Boolean);
  return Array.isArray(value) ? value.map(textOf) : [textOf(value)];
}
