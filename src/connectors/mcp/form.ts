// Elicitation: a server asks the person for input in the middle of a call.

import { isObject, type JsonObject } from "../../core/formats/json.ts";
import { schemaProblems } from "../../core/formats/json-schema.ts";
import type { Terminal } from "../../core/host.ts";
import { printable } from "../../core/text.ts";
import { fitsType } from "../../program/option.ts";

const MAX_TRIES = 3;
const SKIP = "Leave it out";

/** A server's request: the fields of a flat `schema` to fill in, or a page to visit. */
export type ServerForm = { server: string; message: string } & (
  | { mode: "form"; schema: JsonObject }
  | { mode: "url"; url: string }
);

type FieldValue = string | number | boolean | string[];

/** `decline` is a no, and `cancel` is no answer. */
export type FormAnswer = {
  action: "accept" | "decline" | "cancel";
  content?: Record<string, FieldValue>;
};

/** Puts a form to a person. Resolves to undefined when nobody is there. */
export type FillForm = (form: ServerForm, signal: AbortSignal) => Promise<FormAnswer | undefined>;

/** Puts one question to a person, who may pick an option or type. Resolves to undefined if they dismiss it. */
type Ask = (question: string, options: string[], signal: AbortSignal) => Promise<string | undefined>;

interface FieldChoice {
  label: string;
  value: string | boolean;
}

/** The protocol has three ways to list values: plain, with `enumNames`, and as titled constants. */
function choicesOf(field: JsonObject): FieldChoice[] {
  if (field.type === "boolean")
    return [
      { label: "Yes", value: true },
      { label: "No", value: false },
    ];
  const { enum: values, enumNames, oneOf, anyOf } = isObject(field.items) ? field.items : field;
  const names = Array.isArray(enumNames) ? enumNames : [];
  if (Array.isArray(values)) return values.map((value, index) => ({ label: names[index] ?? value, value }));
  const titled = oneOf ?? anyOf;
  return Array.isArray(titled) ? titled.map((each) => ({ label: each.title, value: each.const })) : [];
}

function typedValue(typed: string, field: JsonObject): FieldValue {
  const isMeant = (word: string) => (each: FieldChoice) =>
    [each.label, `${each.value}`].some((text) => text.toLowerCase() === word.toLowerCase());
  const chosen = (word: string) => choicesOf(field).find(isMeant(word))?.value ?? word;
  if (field.type === "array") return typed.split(",").map((word) => `${chosen(word.trim())}`);
  if (field.type !== "number" && field.type !== "integer") return chosen(typed);
  // An integer that would be rounded stays text, and so is refused.
  return fitsType(/^[+-]?\d+$/.test(typed) ? "int" : "float", typed) ? Number(typed) : typed;
}

function questionOf(
  name: string,
  field: JsonObject,
  isRequired: boolean,
): { text: string; options: string[] } {
  const choices = choicesOf(field);
  const labels = choices.map(({ label }) => label);
  const usual = choices.find(({ value }) => value === field.default)?.label;
  const mayBeLeftOut = !isRequired && field.default === undefined;
  const notes = [
    field.type === "array" && `any of ${labels.join(", ")}, with commas between`,
    field.default !== undefined && `default: ${usual ?? field.default}`,
    mayBeLeftOut && "optional",
  ].filter(Boolean);
  const title = [field.title ?? name, field.description].filter(Boolean).join(": ");
  const text = notes.length ? `${title} (${notes.join("; ")})` : title;
  if (field.type === "array" || labels.length === 0) return { text, options: [] };
  return {
    text,
    options: [...new Set([...(usual ? [usual] : []), ...labels, ...(mayBeLeftOut ? [SKIP] : [])])],
  };
}

/** Resolves to undefined if the person gives up. A field that is left out has no `value`. */
async function askField(name: string, field: JsonObject, isRequired: boolean, ask: Ask, signal: AbortSignal) {
  const { text, options } = questionOf(name, field, isRequired);
  let problem = "";
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const typed = (await ask(problem + text, options, signal))?.trim();
    if (typed === undefined) return undefined;
    const isBlank = typed === "" || (typed === SKIP && options.includes(SKIP));
    const value = isBlank ? (field.default as FieldValue | undefined) : typedValue(typed, field);
    if (value === undefined && !isRequired) return { value };
    const [fault] = value === undefined ? ["It is required."] : schemaProblems(field, value);
    if (!fault) return { value };
    problem = `That does not fit. ${fault}\n`;
  }
  return undefined;
}

/** Fills in a form one question at a time. */
export function fillByAsking(ask: Ask): FillForm {
  return async (form, signal) => {
    const { properties, required } = form.mode === "form" ? form.schema : ({} as JsonObject);
    const fields = Object.entries(isObject(properties) ? properties : {});
    const page = form.mode === "url" ? `\nOpen this address yourself, if you trust it: ${form.url}` : "";
    const yes = fields.length ? "Answer" : "Accept";
    const opening = await ask(
      `MCP server '${form.server}' asks: ${form.message}${page}`,
      [yes, "Decline"],
      signal,
    );
    if (opening !== yes) return { action: opening === "Decline" ? "decline" : "cancel" };
    if (form.mode === "url") return { action: "accept" };
    const entries: [string, FieldValue][] = [];
    for (const [name, field] of fields) {
      const isRequired = Array.isArray(required) && required.includes(name);
      const given = await askField(name, field as JsonObject, isRequired, ask, signal);
      if (!given) return { action: "cancel" };
      if (given.value !== undefined) entries.push([name, given.value]);
    }
    return { action: "accept", content: Object.fromEntries(entries) };
  };
}

/** An option is picked by its words, their first letter or its number. */
export const fillAtTerminal = (terminal: Terminal): FillForm =>
  fillByAsking(async (question, options, signal) => {
    const list = options.map((option, index) => `  ${index + 1}. ${option}\n`).join("");
    // The line break leaves any status line behind.
    const typed = (await terminal.ask(`\n${printable(`${question}\n${list}`)}> `, { signal })).trim();
    signal.throwIfAborted();
    const word = typed.toLowerCase();
    const [byLetter, ...others] = options.filter((option) => option[0]?.toLowerCase() === word);
    const named = options.find((option) => option.toLowerCase() === word);
    return named ?? options[Number(typed) - 1] ?? (others.length ? undefined : byLetter) ?? typed;
  });
