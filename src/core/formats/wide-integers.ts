import { mapStrings } from "./json.ts";

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Starts a text that stands for an integer. No input can guess it, and it never leaves this process. */
const MARK = `#${Math.random().toString(36).slice(2)}#`;

/** Whether these are the digits of an integer that a number would round. */
export const isWideInteger = (text: string): boolean =>
  /^-?[1-9]\d{15,}$/.test(text) && !Number.isSafeInteger(Number(text));

/** Valid JSON text, with `change` applied to each integer that parsing would round, such as a 64-bit id. */
export function mapWideIntegers(json: string, change: (digits: string) => string): string {
  if (!/\d{16}/.test(json)) return json;
  return json.replace(STRING_OR_NUMBER, (token) => (isWideInteger(token) ? change(token) : token));
}

/** The text that stands for a wide integer in a parsed value, until `withDigits` writes it out. */
export const markedInteger = (digits: string): string => MARK + digits;

/** JSON text that parses without rounding, since its wide integers have become marked text. */
export const markWideIntegers = (json: string): string =>
  mapWideIntegers(json, (digits) => `"${markedInteger(digits)}"`);

/** JSON text with its marked integers as integers again. */
export function withDigits(json: string): string {
  if (!json.includes(MARK)) return json;
  // A mark is left over where its digits were a secret.
  return json.replace(new RegExp(`"${MARK}(-?\\d+)"`, "g"), "$1").replaceAll(MARK, "");
}

/** A value with the nearest number in the place of each marked integer, which is near enough to check its type. */
export const rounded = <Value>(value: Value): Value =>
  mapStrings(value, (text) => (text.startsWith(MARK) ? (Number(text.slice(MARK.length)) as never) : text));

/** Lets `rewrite` parse and print valid JSON text without rounding. */
export const keepingDigits = (json: string, rewrite: (json: string) => string): string =>
  withDigits(rewrite(markWideIntegers(json)));
