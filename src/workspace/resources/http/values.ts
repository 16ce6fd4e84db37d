import { randomUUID } from "node:crypto";
import { isObject, own, parseJson } from "../../../core/formats/json.ts";
import { mapWideIntegers } from "../../../core/formats/wide-integers.ts";
import { checkNesting } from "../../../core/limits.ts";

// An integer that parsing would round is held as text after this mark, which no server can guess.
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");

/** Undefined if the text is not JSON. */
export function parseExactly(json: string): unknown {
  return checkNesting(parseJson(mapWideIntegers(json, (digits) => `"${MARK}${digits}"`)), "The JSON");
}

/** One field a line, so that `grep` shows the field that matched. */
export function printExactly(value: unknown): Buffer {
  return Buffer.from(`${JSON.stringify(value, null, 2).replace(MARKED, "$1")}\n`);
}

/** The value at a dotted path. A key may itself hold dots, as `@odata.nextLink` does. */
export function valueAt(value: unknown, path: string): unknown {
  if (!isObject(value)) return undefined;
  if (Object.hasOwn(value, path)) return value[path];
  const dot = path.indexOf(".");
  return dot < 0 ? undefined : valueAt(own(value, path.slice(0, dot)), path.slice(dot + 1));
}

/** The text or number at a dotted path, as text. Empty for anything else. */
export function textAt(value: unknown, path: string): string {
  const found = valueAt(value, path);
  if (typeof found === "number") return String(found);
  return typeof found === "string" ? found.replace(MARK, "").toWellFormed() : "";
}
