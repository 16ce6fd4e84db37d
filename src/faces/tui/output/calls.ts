import { isAbsolute, relative } from "node:path";
import chalk from "chalk";
import { isInside } from "../../../core/folders.ts";
import { cut, plural } from "../../../core/text.ts";
import type { ToolCall, ToolResult } from "../../../models/message.ts";
import { subjectOf } from "../../subject.ts";
import { callChanges, sizeOf } from "./diff.ts";
import { highlight, languageOf } from "./highlight.ts";
import { type FilePatch, readPatch, withLessContext } from "./patch.ts";
import { BLANK, brief, linesOf, safeOutput, type TranscriptLine, wrap } from "./style.ts";

const MAX_RESULT_LINES = 5;
const MAX_DIFF_LINES = 40;
const NEW_FILE_LINES = 6;
const CONTEXT_LINES = 2;

/** The rows of a command's output that are shown, from its end. A failure needs more to be understood. */
const END_ROWS = { passed: 3, failed: 8 };

/** A test runner's count of results. Some print their timings after it, so the end that is shown reaches back to it. */
const TALLY = /\b(\d+ (passed|passing)|pass:? +\d+)\b/i;
const TALLY_REACH = 8;

/** How long a line of output or of a diff may be, where it is not the subject of a question. */
const MAX_LINE_LENGTH = 400;

const RUNS_COMMANDS = ["Bash", "Job"];

export interface FinishedCall {
  call: ToolCall;
  result: ToolResult;
  /** What it did to its files. */
  patch?: string;
  /** That has been shown already, in a question. */
  wasPreviewed?: boolean;
}

/** Paths below `cwd` are shown without it. */
export interface CallLayout {
  cwd: string;
  width: number;
}

export const shortPath = (path: string, cwd: string): string =>
  isAbsolute(path) && isInside(path, cwd) ? relative(cwd, path) || "." : path;

/** A tool and what it works on, in at most `width` cells. */
export function describeCall(call: Pick<ToolCall, "name" | "input">, cwd: string, width: number): string {
  const { name, subject } = subjectOf(call);
  const shown = call.input.command === undefined ? shortPath(subject, cwd) : subject;
  const tool = brief(name, width);
  return `${chalk.bold(tool)} ${brief(shown, Math.max(8, width - tool.length - 1))}`;
}

const leftOut = (what: string, lead = "    "): TranscriptLine => ({
  lead,
  text: chalk.dim(`… ${what} (ctrl+o)`),
});

function clipped(lines: TranscriptLine[], most: number): TranscriptLine[] {
  if (lines.length <= most + 1) return lines;
  return [...lines.slice(0, most), leftOut(plural(lines.length - most, "more line"))];
}

/** Cuts each line that is too long to show. */
const shortened = (text: string) =>
  text
    .split("\n")
    .map((line) => (line.length > MAX_LINE_LENGTH ? `${cut(line, MAX_LINE_LENGTH)}…` : line))
    .join("\n");

/** Some lines of a file, in colour and numbered. `before` is the lines above them, which may open a comment. */
export function codeLines(path: string, before: string[], shown: string[], first: number): TranscriptLine[] {
  const coloured = highlight([...before, ...shown].join("\n"), languageOf(path)).split("\n");
  return coloured
    .slice(before.length, before.length + shown.length)
    .map((text, index) => ({ lead: `  ${chalk.dim(String(first + index).padStart(3))}   `, text }));
}

/** The lines of a file that had none before. */
function linesIfNew([file, other]: FilePatch[]): string[] | undefined {
  const [hunk = [], another] = file?.hunks ?? [];
  const isNew = !other && !another && hunk[0]?.number === 1 && hunk.every(({ sign }) => sign === "+");
  return isNew ? hunk.map(({ text }) => text) : undefined;
}

function changeOf(patch: string, cwd: string): { size: string; body: TranscriptLine[] } {
  const files = readPatch(shortened(patch)).map((file) => ({
    ...withLessContext(file, CONTEXT_LINES),
    name: shortPath(file.name, cwd),
  }));
  const lines = linesIfNew(files);
  if (!lines) return { size: sizeOf(files), body: clipped(callChanges(files), MAX_DIFF_LINES) };
  const count = lines.length > NEW_FILE_LINES + 1 ? NEW_FILE_LINES : lines.length;
  const more =
    count < lines.length ? [leftOut(plural(lines.length - count, "more line"), " ".repeat(8))] : [];
  const body = [...codeLines(files[0]?.name ?? "", [], lines.slice(0, count), 1), ...more];
  return { size: sizeOf(files), body };
}

/** The end of a command's output, where it says how things went. */
export function endLines(output: string, hasFailed: boolean, width: number): TranscriptLine[] {
  const lines = output.split("\n");
  const [bar, corner] = [chalk.dim("  │ "), chalk.dim("  └ ")];
  const shown: TranscriptLine[] = [];
  const lastLines = lines.slice(-TALLY_REACH);
  const tally = lastLines.findLastIndex((line) => TALLY.test(line));
  const most = Math.max(
    END_ROWS[hasFailed ? "failed" : "passed"],
    tally < 0 ? 0 : lastLines.slice(tally).filter(Boolean).length,
  );
  let rows = 0;
  // One line more takes no more room than saying that it is left out.
  while (lines.length && (rows < most || lines.length === 1)) {
    const text = shortened(lines.pop() ?? "");
    if (!text.trim()) continue;
    const last = { lead: corner, text: hasFailed ? chalk.red(text) : text };
    const line = shown.length
      ? { lead: bar, hang: bar, text: hasFailed || TALLY.test(text) ? text : chalk.dim(text) }
      : last;
    shown.unshift(line);
    rows += wrap(line, width).length;
  }
  return lines.length ? [leftOut(plural(lines.length, "earlier line"), bar), ...shown] : shown;
}

function outputLines({ call, result }: FinishedCall, { cwd, width }: CallLayout): TranscriptLine[] {
  const isError = result.isError === true;
  const text =
    safeOutput(result.text.replaceAll(`${cwd}/`, ""))
      .replace(/^\s*\n/, "")
      .trimEnd() || "No output.";
  if (RUNS_COMMANDS.includes(subjectOf(call).name)) return endLines(text, isError, width);
  const lines = linesOf((isError ? chalk.red : chalk.dim)(shortened(text)), chalk.dim("  └ "));
  // A failure's last line says how it ended.
  const last = isError && lines.length > MAX_RESULT_LINES + 2 ? lines.splice(-1) : [];
  return [...clipped(lines, MAX_RESULT_LINES), ...last];
}

const stepLine = ({ call, result }: FinishedCall, { width }: CallLayout): TranscriptLine => ({
  lead: chalk.cyan("▸ "),
  text: `${chalk.bold(brief(subjectOf(call).subject, width))}  ${chalk.dim(brief(result.text, width))}`.trimStart(),
});

/** What a reader needs of a finished call. The model has all of it. */
export function resultLines(finished: FinishedCall, layout: CallLayout): TranscriptLine[] {
  const { call, result, patch, wasPreviewed } = finished;
  const lead = result.isError ? chalk.red("✗ ") : chalk.green("✓ ");
  // The checklist itself is in the live region, so the transcript needs only the step.
  if (subjectOf(call).name === "TodoWrite" && !result.isError) return [BLANK, stepLine(finished, layout)];
  const text = describeCall(call, layout.cwd, 3 * (layout.width - 2));
  if (!patch || result.isError) return [BLANK, { lead, text }, ...outputLines(finished, layout)];
  const { size, body } = changeOf(patch, layout.cwd);
  return [BLANK, { lead, text: `${text}  ${size}` }, ...(wasPreviewed ? [] : body)];
}
