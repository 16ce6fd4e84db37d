// Matches lines without regard to the blanks at their ends, and fits new lines to those that they replace.

import { diffArrays } from "diff";
import { indentOf, isBlank, reindenter } from "./indentation.ts";

const DIFF_TIMEOUT_MS = 2000;

/** A text's lines without their endings, and the offset at which each starts. */
export interface SplitText {
  lines: string[];
  starts: number[];
}

export function splitText(text: string): SplitText {
  const starts = [0];
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) starts.push(at + 1);
  return { lines: text.split(/\r?\n/), starts };
}

/** Only spaces and tabs go. In a file of unknown encoding, what `trim` takes may be part of a character. */
export function withoutBlanks(line: string): string {
  let end = line.length;
  while (line[end - 1] === " " || line[end - 1] === "\t") end--;
  return line.slice(indentOf(line).length, end);
}

/** If blanks are the whole point of a change, they have to be right, or one that is made twice would indent twice. */
export const changesOnlyBlanks = (from: string, to: string): boolean =>
  from !== to && from.replace(/[ \t]/g, "") === to.replace(/[ \t]/g, "");

/** The model's version of some lines, and what it wants in their place. */
export interface LineChange {
  from: string[];
  to: string[];
}

/**
 * The lines to put in the place of `real`, which `from` matched loosely. Those that the change keeps stay as the file has
 * them, and the others get its indentation. Undefined if that cannot be worked out.
 */
export function fitLines(
  real: string[],
  { from, to }: LineChange,
  fileLines: string[],
): string[] | undefined {
  const pairs = from.flatMap((line, index) =>
    isBlank(line) ? [] : [{ given: indentOf(line), real: indentOf(real[index] ?? "") }],
  );
  const reindent = reindenter(pairs, [...from, ...to], fileLines);
  const parts = diffArrays(from, to, { timeout: DIFF_TIMEOUT_MS });
  if (!parts) return undefined;
  let position = 0;
  const fitted = parts.flatMap(({ added, removed, value }) => {
    if (added) return value.map(reindent);
    position += value.length;
    return removed ? [] : real.slice(position - value.length, position);
  });
  return fitted.every((line) => line !== undefined) ? fitted : undefined;
}
