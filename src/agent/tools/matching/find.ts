// Finds where one of Edit's changes goes in a text.

import type { Replacement } from "./file-text.ts";
import { looseMatches } from "./loose.ts";
import { listNumbers } from "./misses.ts";

/** One change of an Edit. */
export interface TextEdit {
  oldText: string;
  newText: string;
  everywhere: boolean;
}

export interface Found {
  replacements: Replacement[];
  /** The line at which the text matched, if it did so only with its blanks set aside. */
  looseLine?: number;
}

const withPlainEndings = (text: string) => text.replaceAll("\r\n", "\n");

/** The change at each place where its text occurs in `file`, whichever line endings either has. */
export function exactMatches(file: string, { oldText, newText }: TextEdit): Replacement[] {
  const [plain, needle] = [withPlainEndings(file), withPlainEndings(oldText)];
  let inPlain = 0;
  let inFile = 0;
  const toFileOffset = (offset: number) => {
    for (; inPlain < offset; inPlain++) inFile += file.startsWith("\r\n", inFile) ? 2 : 1;
    return inFile;
  };
  const matches: Replacement[] = [];
  for (let at = plain.indexOf(needle); at >= 0; at = plain.indexOf(needle, at + needle.length))
    matches.push({ start: toFileOffset(at), end: toFileOffset(at + needle.length), text: newText });
  return matches;
}

/** A text that was found once may still start at a second place, inside that match. */
function overlapsItself(file: string, wanted: string): boolean {
  const [plain, needle] = [withPlainEndings(file), withPlainEndings(wanted)];
  return plain.includes(needle, plain.indexOf(needle) + 1);
}

function linesOf(file: string, matches: Replacement[]): string {
  let line = 1;
  const numbers = matches.map(({ start }, index) => {
    line += file.slice(matches[index - 1]?.start ?? 0, start).split("\n").length - 1;
    return line;
  });
  return listNumbers("line", numbers);
}

function checkUnique(file: string, oldText: string, matches: Replacement[]): void {
  const advice = "Add nearby lines to make it unique";
  if (matches.length > 1) {
    throw new Error(
      `old_string occurs ${matches.length} times, at ${linesOf(file, matches)}. ${advice}, or set replace_all.`,
    );
  }
  if (overlapsItself(file, oldText))
    throw new Error(`old_string occurs in places that overlap, from ${linesOf(file, matches)}. ${advice}.`);
}

/** Undefined if the text is nowhere. Throws if there is no telling which place is meant. */
export function findEdit(file: string, edit: TextEdit): Found | undefined {
  const exact = exactMatches(file, edit);
  if (exact.length > 0) {
    if (!edit.everywhere) checkUnique(file, edit.oldText, exact);
    return { replacements: exact };
  }
  const loose = looseMatches(file, edit.oldText, edit.newText);
  if (loose.length > 1) {
    const lines = listNumbers(
      "line",
      loose.map(({ line }) => line),
    );
    throw new Error(
      `old_string was not found as it is. With other indentation or trailing blanks it occurs ${loose.length} times, at ${lines}. Copy it exactly, with nearby lines.`,
    );
  }
  const replacement = loose[0]?.fit();
  return replacement && { replacements: [replacement], looseLine: loose[0]?.line };
}

export const looseNote = (subject: string, place: string): string =>
  `${subject} matched at ${place} only with other indentation or trailing blanks. The new text was given the file's indentation.`;
