import { stripVTControlCharacters } from "node:util";
import chalk from "chalk";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { cut, oneLine, printable } from "../../../core/text.ts";

// Text has only the terminal's own sixteen colours, so its theme decides what is readable on its background.

/** One line of the transcript, before it is wrapped. */
export interface TranscriptLine {
  text: string;
  /** Goes before its first row. */
  lead?: string;
  /** Goes before each further row. Default: as many spaces as `lead` is wide. */
  hang?: string;
  /** Gives each finished row its background. */
  band?(row: string): string;
}

/** Wrapping a longer line would take seconds, so it is left to the terminal. */
const MAX_WRAPPED_LENGTH = 20_000;

export const BLANK: TranscriptLine = { text: "" };

/** Foreign text as it may be shown: every character takes the cells that it seems to, and none is a command. */
export const safe = (text: string): string => printable(text.toWellFormed()).replaceAll("\t", "    ");

/** A command's output, without its colours, and with only the last state of each progress line. */
export function safeOutput(text: string): string {
  const lines = stripVTControlCharacters(text).split("\n");
  return safe(lines.map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n"));
}

/** Foreign text on one row of at most `width` cells. */
export function brief(text: string, width: number): string {
  const whole = safe(oneLine(cut(text, 4 * width + 100)));
  if (stringWidth(whole) <= width) return whole;
  const options = { hard: true, wordWrap: false, trim: false };
  return `${wrapAnsi(whole, Math.max(1, width - 1), options).split("\n")[0]}…`;
}

/** Each line of a text, with `lead` before the first and the rest aligned to it. */
export function linesOf(text: string, lead = ""): TranscriptLine[] {
  const hang = " ".repeat(stringWidth(lead));
  return text.split("\n").map((each, index) => ({ text: each, lead: index ? hang : lead }));
}

export function wrap({ text, lead = "", hang, band = String }: TranscriptLine, columns: number): string[] {
  if (text.length > MAX_WRAPPED_LENGTH) return [lead + text];
  const leadWidth = stringWidth(lead);
  const room = Math.max(8, columns - leadWidth);
  const rows =
    stringWidth(text) <= room ? [text] : wrapAnsi(text, room, { hard: true, trim: false }).split("\n");
  return rows.map((row, index) => {
    // The space at which a row broke would otherwise indent the next.
    const rest = (hang ?? " ".repeat(leadWidth)) + row.replace(/^((?:\p{Cc}\[[\d;]+m)*) (?! )/u, "$1");
    return band((index ? rest : lead + row).trimEnd());
  });
}

/** The last rows of a line that may be many screens long. */
export function wrapEnd(line: TranscriptLine, columns: number): string[] {
  if (line.text.length <= MAX_WRAPPED_LENGTH) return wrap(line, columns);
  const end = stripVTControlCharacters(line.text).slice(-MAX_WRAPPED_LENGTH / 10);
  return wrap({ ...line, text: end.toWellFormed() }, columns).slice(1);
}

/** Rows of cells in aligned columns. The last column is left to wrap. */
export function columnsOf(rows: string[][]): TranscriptLine[] {
  const widthOf = (column: number) => Math.max(...rows.map((row) => stringWidth(row[column] ?? "")));
  const widths = rows[0]?.map((_cell, column) => widthOf(column)) ?? [];
  return rows.map((row) => {
    const cells = row.slice(0, -1).map((cell, column) => padded(cell, (widths[column] ?? 0) + 2));
    return { lead: `  ${cells.join("")}`, text: row.at(-1) ?? "" };
  });
}

export const padded = (text: string, width: number): string =>
  text + " ".repeat(Math.max(0, width - stringWidth(text)));

export const note = (text: string): TranscriptLine[] => linesOf(chalk.dim(safe(text)), "  ");
export const warning = (text: string): TranscriptLine[] => linesOf(safe(text), chalk.yellow.bold("! "));
export const failure = (text: string): TranscriptLine[] => linesOf(chalk.red(safe(text)), chalk.red("✗ "));
