import { isObject, type JsonObject } from "../core/formats/json.ts";
import { cut, ellipsize, isAscii, kebabCase, oneLine, printable, unicodePattern } from "../core/text.ts";

const MAX_CELL_LENGTH = 100;
const GAP = "  ";

/** A column is dropped rather than cut to less than this, which holds a timestamp. */
const NARROWEST_CELL = 20;

const MARKS = unicodePattern(String.raw`[\p{M}\u200d]`, "g");
const WIDE = unicodePattern(
  String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u303f\u30fb\u30fc\uff01-\uff60]`,
  "g",
);

/** Terminal cells, counting East Asian characters and emoji as two and combining marks as none. */
export function widthOf(text: string): number {
  return isAscii(text) ? text.length : [...text.replace(MARKS(), "").replace(WIDE(), "..")].length;
}

const padded = (cell: string, width: number) => cell + " ".repeat(width - widthOf(cell));

function align(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  }
  const pad = (cell: string, column: number) => padded(cell, widths[column] ?? 0);
  return rows.map((row) => row.map(pad).join(GAP).trimEnd());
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

const headingOf = (key: string) => cellOf(kebabCase(key).replaceAll("-", " ").toUpperCase() || key);

/** The cell with its end cut off, if it is wider than `width`. */
function clip(cell: string, width: number): string {
  if (widthOf(cell) <= width) return cell;
  const characters = [...cut(cell, 4 * width)];
  while (widthOf(characters.join("")) >= width) characters.pop();
  return `${characters.join("")}…`;
}

interface Column {
  key: string;
  width: number;
  /** It holds objects, which are the first to go when room is short. */
  isNested: boolean;
}

const totalWidth = (widths: number[]) => widths.reduce((sum, width) => sum + width + GAP.length, -GAP.length);

/** The columns that fit. The widest are narrowed, and where that is not enough the nested and the last are dropped. */
function fitted(all: Column[], room: number): Column[] {
  const shown = [...all];
  const fits = (cap: number) => totalWidth(shown.map(({ width }) => Math.min(width, cap))) <= room;
  while (shown.length > 1 && !fits(NARROWEST_CELL))
    shown.splice(
      shown.findLastIndex(({ isNested }) => isNested),
      1,
    );
  let cap = room;
  while (cap > 1 && !fits(cap)) cap--;
  return shown.map((column) => ({ ...column, width: Math.min(column.width, cap) }));
}

/** A table that is printed some rows at a time. Its heading is printed again when later rows change its columns. */
export class GrowingTable {
  readonly #all = new Map<string, Column>();
  #shown: Column[] = [];

  /** `room` is the terminal's width. Without it, nothing is cut. */
  constructor(readonly room?: number) {}

  /** The lines for these rows, which follow those before. */
  add(items: unknown[]): string {
    if (!items.every(isObject)) return items.map((item) => `${cellOf(item)}\n`).join("");
    const rows = items.map((item) => this.#measure(item));
    const before = this.#layout();
    this.#shown = this.room ? fitted([...this.#all.values()], this.room) : [...this.#all.values()];
    const isNew = this.#layout() !== before;
    const heading = isNew ? this.#line(headingOf) : "";
    return heading + rows.map((cells) => this.#line((key) => cells.get(key) ?? "")).join("");
  }

  /** Names the columns for which there was no room. */
  footer(): string {
    const left = [...this.#all.keys()].filter((key) => !this.#shown.some((column) => column.key === key));
    return left.length ? `Not shown: ${left.map(cellOf).join(", ")}. Use --fields or --json.\n` : "";
  }

  /** In a pipe, a column that has only grown is no reason to put a heading among the rows. */
  #layout(): string {
    return this.#shown.map(({ key, width }) => (this.room ? `${key} ${width}` : key)).join();
  }

  #measure(item: JsonObject): Map<string, string> {
    const cells = new Map<string, string>();
    for (const [key, value] of Object.entries(item)) {
      const cell = cellOf(value);
      const column = this.#all.get(key) ?? { key, width: widthOf(headingOf(key)), isNested: false };
      column.width = Math.max(column.width, widthOf(cell));
      column.isNested ||= [value].flat().some(isObject);
      this.#all.set(key, column);
      cells.set(key, cell);
    }
    return cells;
  }

  #line(cellAt: (key: string) => string): string {
    const cells = this.#shown.map(({ key, width }) => padded(clip(cellAt(key), width), width));
    return `${cells.join(GAP).trimEnd()}\n`;
  }
}

function listLines(items: unknown[], room: number | undefined): string[] {
  const table = new GrowingTable(room);
  return (table.add(items) + table.footer()).split("\n").slice(0, -1);
}

const indented = (lines: string[]) => lines.map((line) => `  ${line}`.trimEnd());

/** The lines of a value that does not fit beside its key. */
function blockLines(value: unknown, room: number | undefined): string[] | undefined {
  if (Array.isArray(value)) return value.some(isObject) ? listLines(value, room) : undefined;
  if (isObject(value)) return Object.keys(value).length ? fieldLines(value, room) : undefined;
  return typeof value === "string" && value.includes("\n") ? textOf(value).trimEnd().split("\n") : undefined;
}

function fieldLines(fields: JsonObject, room?: number): string[] {
  const entries = Object.entries(fields).map(([key, value]) => ({
    key: cellOf(key),
    value,
    block: blockLines(value, room && Math.max(1, room - 2)),
  }));
  return [
    ...align(entries.filter(({ block }) => !block).map(({ key, value }) => [key, textOf(value)])),
    ...entries.flatMap(({ key, block }) => (block ? [`${key}:`, ...indented(block)] : [])),
  ];
}

const withoutCursor = ({ nextCursor, ...others }: JsonObject) => others;

/** A result for people: its message, its list as a table, its other fields, then what to run next. Tables fit `room`. */
export function renderTable(result: JsonObject, room?: number): string {
  const { message, next, ...fields } = result;
  // The command that fetches the next page has the cursor in it.
  const { items, count, ...others } = next === undefined ? fields : withoutCursor(fields);
  const isList = Array.isArray(items);
  // The rows show how many they are, but not a total of which they are one page.
  const besideList =
    count === undefined || (isList && count === items.length) ? others : { count, ...others };
  const lines = [
    ...(typeof message === "string"
      ? [textOf(message)]
      : fieldLines(message === undefined ? {} : { message })),
    ...(isList && items.length ? listLines(items, room) : []),
    ...fieldLines(isList ? besideList : fields, room),
    ...[next ?? []].flat().map((command) => `Next: ${textOf(command)}`),
  ];
  return lines.map((line) => `${line}\n`).join("");
}
