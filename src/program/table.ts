import { isObject, type JsonObject, own } from "../core/formats/json.ts";
import { ellipsize, kebabCase, oneLine, printable } from "../core/text.ts";

const MAX_CELL_LENGTH = 100;

/** Terminal cells, counting East Asian characters and emoji as two and combining marks as none. */
export function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  const wide =
    /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u303f\u30fb\u30fc\uff01-\uff60]/gu;
  return [...text.replace(/[\p{M}\u200d]/gu, "").replace(wide, "..")].length;
}

function align(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  }
  const pad = (cell: string, column: number) => cell + " ".repeat((widths[column] ?? 0) - widthOf(cell));
  return rows.map((row) => row.map(pad).join("  ").trimEnd());
}

function textOf(value: unknown): string {
  if (value === null || value === undefined) return "";
  if (Array.isArray(value) && !value.some((item) => typeof item === "object"))
    return printable(value.join(", "));
  return printable(typeof value === "object" ? JSON.stringify(value) : String(value));
}

/** Nested values are shortened to keep the row readable. Plain ones, such as ids and URLs, never are. */
function cellOf(value: unknown): string {
  const text = oneLine(textOf(value));
  return typeof value === "object" ? ellipsize(text, MAX_CELL_LENGTH) : text;
}

function listLines(items: unknown[]): string[] {
  if (!items.every(isObject)) return items.map(cellOf);
  const keys = [...new Set(items.flatMap(Object.keys))];
  const header = keys.map((key) => cellOf(kebabCase(key).replaceAll("-", " ").toUpperCase() || key));
  return align([header, ...items.map((item) => keys.map((key) => cellOf(own(item, key))))]);
}

const indented = (lines: string[]) => lines.map((line) => `  ${line}`.trimEnd());

/** The lines of a value that does not fit beside its key. */
function blockLines(value: unknown): string[] | undefined {
  if (Array.isArray(value)) return value.some(isObject) ? listLines(value) : undefined;
  if (isObject(value)) return Object.keys(value).length ? fieldLines(value) : undefined;
  return typeof value === "string" && value.includes("\n") ? textOf(value).trimEnd().split("\n") : undefined;
}

function fieldLines(fields: JsonObject): string[] {
  const entries = Object.entries(fields).map(([key, value]) => ({
    key: cellOf(key),
    value,
    block: blockLines(value),
  }));
  return [
    ...align(entries.filter(({ block }) => !block).map(({ key, value }) => [key, textOf(value)])),
    ...entries.flatMap(({ key, block }) => (block ? [`${key}:`, ...indented(block)] : [])),
  ];
}

/** A result for people: its message, its list as a table, its other fields, then what to run next. */
export function renderTable(result: JsonObject): string {
  const { message, next, ...fields } = result;
  const { items, count, ...others } = fields;
  const isList = Array.isArray(items);
  // The rows show how many they are, but not a total of which they are one page.
  const besideList =
    count === undefined || (isList && count === items.length) ? others : { count, ...others };
  const lines = [
    ...(typeof message === "string"
      ? [textOf(message)]
      : fieldLines(message === undefined ? {} : { message })),
    ...(isList && items.length ? listLines(items) : []),
    ...fieldLines(isList ? besideList : fields),
    ...[next ?? []].flat().map((command) => `Next: ${textOf(command)}`),
  ];
  return lines.map((line) => `${line}\n`).join("");
}
