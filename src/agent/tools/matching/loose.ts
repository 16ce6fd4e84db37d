// Finds an old_string that differs from the file only in its indentation and in the blanks at the ends of its lines.

import type { Replacement } from "./file-text.ts";
import { indentOf, isBlank } from "./indentation.ts";
import { changesOnlyBlanks, fitLines, type SplitText, splitText, withoutBlanks } from "./lines.ts";

const splitsWord = (left: string, right: string) =>
  /[\p{L}\p{N}_]{2}/u.test(left.slice(-1) + right.charAt(0));

/** What a line holds before and after the wanted part. Undefined if it does not hold that part. */
type Margins = [before: string, after: string] | undefined;

/** As in an exact match, the first line may be the end of a line, and the last may be the start of one. */
function marginsOf(line: string, wanted: string, isFirst: boolean, isLast: boolean): Margins {
  const [real, core] = [withoutBlanks(line), withoutBlanks(wanted)];
  if (real === core) return ["", ""];
  if (core === "") return undefined;
  const indent = indentOf(line).length;
  if (isLast && wanted.endsWith(core) && real.startsWith(core)) {
    const after = line.slice(indent + core.length);
    return splitsWord(core, after) ? undefined : ["", after];
  }
  if (!isFirst || !wanted.startsWith(core) || !real.endsWith(core)) return undefined;
  const before = line.slice(0, indent + real.length - core.length);
  return splitsWord(before, core) ? undefined : [before, ""];
}

/** The lines of both strings, less the line breaks that begin and end `from`, which match at any line's edge. */
function linesOf(oldText: string, newText: string) {
  const [from, to] = [oldText.split(/\r?\n/), newText.split(/\r?\n/)];
  const opensWithBreak = from.length > 1 && isBlank(from[0] ?? "");
  const endsWithBreak = from.length > 1 && isBlank(from.at(-1) ?? "");
  const inner = from.slice(Number(opensWithBreak), endsWithBreak ? -1 : undefined);
  return { inner, from, to, opensWithBreak, endsWithBreak };
}

type Wanted = ReturnType<typeof linesOf>;

function marginsAt({ lines }: SplitText, start: number, wanted: Wanted, offset: number): Margins {
  const { inner, opensWithBreak, endsWithBreak } = wanted;
  const [line, text = ""] = [lines[start + offset], inner[offset]];
  const [isFirst, isLast] = [offset === 0 && !opensWithBreak, offset === inner.length - 1 && !endsWithBreak];
  return line === undefined ? undefined : marginsOf(line, text, isFirst, isLast);
}

/** A model often starts both strings at the first word, and indents only the lines after it. */
function startsAtWord({ inner: [first = "", ...others] }: Wanted, real: string[]): boolean {
  const isRight = (line: string, index: number) =>
    isBlank(line) || indentOf(line) === indentOf(real[index + 1] ?? "");
  return indentOf(first) === "" && others.every(isRight);
}

function replacementAt(file: SplitText, start: number, wanted: Wanted): Replacement | undefined {
  const { inner, opensWithBreak, endsWithBreak } = wanted;
  const last = start + inner.length - 1;
  const real = file.lines.slice(start, last + 1);
  const [before = ""] = marginsAt(file, start, wanted, 0) ?? [];
  const [, after = ""] = marginsAt(file, start, wanted, inner.length - 1) ?? [];
  const lead = before || (!opensWithBreak && startsAtWord(wanted, real) ? indentOf(real[0] ?? "") : "");
  let from = (file.starts[start] ?? 0) + lead.length;
  let to = (file.starts[last] ?? 0) + (file.lines[last]?.length ?? 0) - after.length;
  real.push(real.pop()?.slice(0, after ? -after.length : undefined) ?? "");
  real[0] = real[0]?.slice(lead.length) ?? "";

  const given = [...wanted.from];
  if (opensWithBreak) {
    if (start === 0) return undefined;
    from = (file.starts[start - 1] ?? 0) + (file.lines[start - 1]?.length ?? 0);
    real.unshift("");
  }
  if (endsWithBreak) {
    // Blanks after the last break are the next line's indentation, which has to be there for the text to fit.
    const next = given.at(-1) ? indentOf(file.lines[last + 1] ?? "") : "";
    to = (file.starts[last + 1] ?? to) + next.length;
    real.push(next);
  }
  const fitted = lead
    ? fitAfterLead(real, given, wanted.to, file.lines)
    : fitLines(real, { from: given, to: wanted.to }, file.lines);
  return fitted && { start: from, end: to, text: fitted.join("\n") };
}

/** A first line that starts within a line of the file has no indentation of its own. */
function fitAfterLead(real: string[], from: string[], to: string[], fileLines: string[]) {
  const rest = fitLines(real.slice(1), { from: from.slice(1), to: to.slice(1) }, fileLines);
  return rest && [(from[0] === to[0] ? real[0] : to[0]) ?? "", ...rest];
}

/** Where a text matches loosely. `fit` is undefined where there is no telling how the new text should be indented. */
export interface LooseMatch {
  /** From 1. */
  line: number;
  fit(): Replacement | undefined;
}

export function looseMatches(text: string, oldText: string, newText: string): LooseMatch[] {
  if (changesOnlyBlanks(oldText, newText)) return [];
  const wanted = linesOf(oldText, newText);
  if (wanted.inner.every(isBlank)) return [];
  const file = splitText(text);
  return [...file.lines.keys()]
    .filter((start) => wanted.inner.every((_, offset) => marginsAt(file, start, wanted, offset)))
    .map((start) => ({ line: start + 1, fit: () => replacementAt(file, start, wanted) }));
}
