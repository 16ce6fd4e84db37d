import { isObject } from "../../core/formats/json.ts";
import type { ValueEncoding } from "./api.ts";

type Named = ValueEncoding & { name: string };
type Escape = (text: string) => string;

const DELIMITERS: Record<string, string> = { spaceDelimited: "%20", pipeDelimited: "%7C" };

/** The reserved characters that cannot end a query value or change its meaning, as `&`, `#` and `+` would. */
const HARMLESS_RESERVED = /%(3A|2F|3F|40|24|2C|3B|3D|5B|5D)/g;

export const percentEncode: Escape = (text) => encodeURIComponent(text.toWellFormed());

const keepingReserved: Escape = (text) => percentEncode(text).replace(HARMLESS_RESERVED, decodeURIComponent);

/** The styles say nothing of values nested deeper, so those travel as JSON. */
export function textOf(value: unknown): string {
  if (value === null) return "";
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/** The members of a value: a list's items, or an object's keys and values, paired with `=` when exploded. */
function piecesOf(value: unknown, explode: boolean, encode: Escape): string[] {
  if (!isObject(value)) return [value].flat().map((item) => encode(textOf(item)));
  const pairs = Object.entries(value).map(([key, item]) => [encode(key), encode(textOf(item))]);
  return explode ? pairs.map((pair) => pair.join("=")) : pairs.flat();
}

/** One `name=value` for each member when exploded, else one for them all. */
function assignments(
  name: string,
  value: unknown,
  explode: boolean,
  encode: Escape,
  delimiter = ",",
): string[] {
  const pieces = piecesOf(value, explode, encode);
  if (explode && isObject(value)) return pieces;
  return (explode ? pieces : [pieces.join(delimiter)]).map((piece) => `${percentEncode(name)}=${piece}`);
}

function deepAssignments(name: string, value: unknown, encode: Escape): string[] {
  if (typeof value !== "object" || value === null) return [`${percentEncode(name)}=${encode(textOf(value))}`];
  return Object.entries(value).flatMap(([key, item]) => deepAssignments(`${name}[${key}]`, item, encode));
}

export function pathText({ name, style, explode = false }: Named, value: unknown): string {
  if (style === "matrix") return `;${assignments(name, value, explode, percentEncode).join(";")}`;
  const pieces = piecesOf(value, explode, percentEncode);
  return style === "label" ? `.${pieces.join(explode ? "." : ",")}` : pieces.join(",");
}

export function headerText({ explode = false }: Named, value: unknown): string {
  return piecesOf(value, explode, (text) => text).join(",");
}

/** The encoded `name=value` pairs of a query parameter, a cookie or a form field. */
export function formPairs(input: Named, value: unknown): string[] {
  const { name, style = "form", explode = style === "form", allowReserved } = input;
  const encode = allowReserved ? keepingReserved : percentEncode;
  if (style === "deepObject") return deepAssignments(name, value, encode);
  return assignments(name, value, explode, encode, DELIMITERS[style]);
}
