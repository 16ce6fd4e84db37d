// What the model is told when its text is in no place, or in several.

import { ellipsize } from "../../../core/text.ts";

const MAX_NEAREST_LINES = 12;
const MAX_LISTED_NUMBERS = 20;

/** Such as `lines 3, 9` or `cell 2`. */
export function listNumbers(noun: string, numbers: number[]): string {
  const distinct = [...new Set(numbers)];
  const more = distinct.length > MAX_LISTED_NUMBERS ? " and more" : "";
  return `${noun}${distinct.length > 1 ? "s" : ""} ${distinct.slice(0, MAX_LISTED_NUMBERS).join(", ")}${more}`;
}

/** The real lines that `wanted` most resembles, once blanks and quote styles are set aside. */
export function nearestLines(file: string, wanted: string): string {
  const piecesOf = (line: string) =>
    new Set(line.toLowerCase().match(/[\p{L}\p{N}_]+|[^\s\p{Pi}\p{Pf}"']/gu));
  const targets = wanted.split("\n").slice(0, MAX_NEAREST_LINES).map(piecesOf);
  const lines = file.split(/\r?\n/);
  const pieces = lines.map((line) => piecesOf(line.slice(0, 500)));
  const likeness = (line: Set<string> | undefined, target: Set<string>) =>
    [...target].filter((piece) => line?.has(piece)).length / Math.max(target.size, line?.size ?? 0, 1);
  let best = { start: 0, score: 0 };
  for (const start of lines.keys()) {
    const score = targets.reduce((sum, target, offset) => sum + likeness(pieces[start + offset], target), 0);
    if (score > best.score) best = { start, score };
  }
  if (best.score === 0) return "Read the file again.";
  const shown = lines.slice(best.start, best.start + targets.length);
  const numbered = shown.map((line, offset) => `${best.start + offset + 1}\t${ellipsize(line, 500)}`);
  return `The nearest lines are these. Copy them exactly, with their tabs and quotes:\n${numbered.join("\n")}`;
}
