import { isObject, type JsonObject, own, parseJson } from "../../core/formats/json.ts";

/** `{{key}}`, or `{{tool_input.command}}` for a key inside another. */
const PLACEHOLDER = /\{\{\s*([\w.-]+)\s*\}\}/g;
const STRING_OR_PLACEHOLDER = new RegExp(`"(?:[^"\\\\]|\\\\.)*"|${PLACEHOLDER.source}`, "g");

type Escape = (text: string) => string;

function valueAt(payload: JsonObject, path: string): unknown {
  return path
    .split(".")
    .reduce<unknown>((value, key) => (isObject(value) ? own(value, key) : undefined), payload);
}

export const asText = (value: unknown): string =>
  typeof value === "string" ? value : (JSON.stringify(value ?? undefined) ?? "");

export function isJsonTemplate(template: string): boolean {
  return typeof parseJson(template.replace(PLACEHOLDER, "null")) === "object" && !/^\s*\{\{/.test(template);
}

/** In one pass, so that a placeholder inside a value stays as it is. */
export function fillText(template: string, payload: JsonObject, encode: Escape = (text) => text): string {
  return template.replace(PLACEHOLDER, (_, path: string) => encode(asText(valueAt(payload, path))));
}

/** Inside a string, a value becomes escaped text. Outside one, it becomes a JSON value. */
export function fillJson(template: string, payload: JsonObject): string {
  return template.replace(STRING_OR_PLACEHOLDER, (match, path?: string) => {
    if (path) return JSON.stringify(valueAt(payload, path) ?? null);
    return fillText(match, payload, (text) => JSON.stringify(text).slice(1, -1));
  });
}
