import { isUtf8 } from "node:buffer";
import { createTwoFilesPatch } from "diff";

/** Comparing takes time by the square of the lines that differ. Past this, a file counts as replaced whole. */
export const DIFF_LIMITS = { maxEditLength: 2000 };

/** Undefined for what a patch cannot hold. */
export function patchableText(bytes: Uint8Array | undefined): string | undefined {
  return bytes && isUtf8(bytes) && !bytes.includes(0) ? Buffer.from(bytes).toString() : undefined;
}

/** Each keeps its ending. */
export const wholeLines = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** Whole lines as a diff shows them, each after `mark`. */
export const markLines = (mark: string, lines: readonly string[]): string =>
  lines
    .map((line) => mark + (line.endsWith("\n") ? line : `${line}\n\\ No newline at end of file\n`))
    .join("");

/** One side of a hunk's heading, for the lines from `start` up to `end`. They count from 0. */
export function hunkRange(start: number, end: number): string {
  return end - start === 1 ? String(end) : `${end === start ? start : start + 1},${end - start}`;
}

/** For texts that share nothing, or too little to be worth finding. */
function wholeHunk(before: string, after: string): string {
  const [removed, added] = [wholeLines(before), wholeLines(after)];
  const range = ({ length }: string[]) => `${length ? 1 : 0},${length}`;
  return `@@ -${range(removed)} +${range(added)} @@\n${markLines("-", removed)}${markLines("+", added)}`;
}

/** A unified diff without its header, with `context` lines around each change. */
export function hunksOf(before: string, after: string, context: number): string {
  if (before === after) return "";
  const options = { ...DIFF_LIMITS, context };
  const patch = before && after && createTwoFilesPatch("", "", before, after, undefined, undefined, options);
  return patch ? patch.slice(patch.indexOf("@@")) : wholeHunk(before, after);
}
