import { isAbsolute, relative } from "node:path";
import chalk from "chalk";
import { isInside } from "../../../core/folders.ts";
import { cut, plural } from "../../../core/text.ts";
import type { ToolCall, ToolResult } from "../../../models/message.ts";
import { subjectOf } from "../../subject.ts";
import { BLANK, brief, linesOf, safe, safeOutput, type TranscriptLine } from "./style.ts";

const MAX_RESULT_LINES = 5;
const MAX_DIFF_LINES = 60;

/** How long a line of output or of a diff may be, where it is not the subject of a question. */
const MAX_LINE_LENGTH = 400;

/** A tool and what it works on, in at most `width` cells. */
export function describeCall(call: ToolCall, cwd: string, width: number): string {
  const { name, subject } = subjectOf(call);
  const isPath = isAbsolute(subject) && call.input.command === undefined;
  const shown = isPath && isInside(subject, cwd) ? relative(cwd, subject) : subject;
  const tool = brief(name, width);
  return `${chalk.bold(tool)} ${brief(shown, Math.max(8, width - tool.length - 1))}`;
}

/** A unified diff in colour, with the numbers that its lines have in their files. */
export function diffLines(patch: string): TranscriptLine[] {
  const numbers = { old: 0, new: 0, left: 0 };
  return safe(patch.trimEnd())
    .split("\n")
    .flatMap((text): TranscriptLine[] => {
      const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(text);
      if (hunk) {
        const [, from, removed = 1, to, added = 1] = hunk;
        const isFirst = numbers.new === 0 && numbers.old === 0;
        Object.assign(numbers, { old: Number(from), new: Number(to), left: Number(removed) + Number(added) });
        return isFirst ? [] : [{ lead: "  ", text: chalk.dim("   ⋮") }];
      }
      if (text.startsWith("\\")) return [{ lead: "       ", text: chalk.dim(text) }];
      if (numbers.left <= 0) return headerLine(text, numbers);
      const sign = text[0] ?? " ";
      const number = sign === "-" ? numbers.old : numbers.new;
      if (sign !== "+") numbers.old++;
      if (sign !== "-") numbers.new++;
      numbers.left -= sign === " " ? 2 : 1;
      const paint = { "+": chalk.green, "-": chalk.red }[sign] ?? String;
      return [
        { lead: `  ${chalk.dim(String(number).padStart(4))} ${paint(sign)} `, text: paint(text.slice(1)) },
      ];
    });
}

/** Between hunks: only the lines that name a file or say something of it are worth a row. */
function headerLine(text: string, numbers: { old: number; new: number }): TranscriptLine[] {
  Object.assign(numbers, { old: 0, new: 0 });
  return /^(===|Index:|diff |index )/.test(text) ? [] : [{ lead: "  ", text: chalk.dim(text) }];
}

function clipped(lines: TranscriptLine[], most: number): TranscriptLine[] {
  const more = { lead: "    ", text: chalk.dim(`… ${plural(lines.length - most, "more line")} (ctrl+o)`) };
  return lines.length <= most + 1 ? lines : [...lines.slice(0, most), more];
}

/** What a reader needs of a result. The model has all of it. */
function summaryOf({ name }: ToolCall, { text, isError }: ToolResult): string {
  const count = (noun: string) => plural(text.split("\n").length, noun);
  if (isError) return text;
  if (name === "Read" && /^\d+\t/.test(text)) return plural(text.match(/^\d+\t/gm)?.length ?? 0, "line");
  if (name === "Glob" && !text.startsWith("No files")) return count("file");
  if (name === "Grep" && text !== "No matches.") return count("result");
  return text;
}

const shortened = (text: string) =>
  text
    .split("\n")
    .map((line) => (line.length > MAX_LINE_LENGTH ? `${cut(line, MAX_LINE_LENGTH)}…` : line))
    .join("\n");

/** A finished call. With `patch`, what it did to its file. */
export function resultLines(
  call: ToolCall,
  result: ToolResult,
  { cwd, width, patch }: { cwd: string; width: number; patch?: string },
): TranscriptLine[] {
  const mark = result.isError ? chalk.red("✗ ") : chalk.green("✓ ");
  const head = [BLANK, { lead: mark, text: describeCall(call, cwd, 3 * (width - 2)) }];
  if (patch && !result.isError)
    return [...head, ...clipped(diffLines(shortened(hunksOf(patch))), MAX_DIFF_LINES)];
  const paint = result.isError ? chalk.red : chalk.dim;
  const summary = safeOutput(shortened(summaryOf(call, result).replaceAll(`${cwd}/`, "").trimEnd()));
  const lines = linesOf(paint(summary || "No output."), chalk.dim("  └ "));
  // A failure's last line says how it ended.
  const last = result.isError && lines.length > MAX_RESULT_LINES + 2 ? lines.splice(-1) : [];
  return [...head, ...clipped(lines, MAX_RESULT_LINES), ...last];
}

/** A patch without the lines that name its file, unless they are needed: it has several, or removes the one. */
export function hunksOf(patch: string): string {
  const [header = "", ...others] = patch.match(/^--- .*\n\+\+\+ .*\n/gm) ?? [];
  return others.length || header.includes("\n+++ /dev/null") ? patch : patch.replace(header, "");
}
