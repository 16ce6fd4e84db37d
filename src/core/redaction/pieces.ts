// Finds what is left of a secret that a cut has gone through, which no longer matches as a whole.

import type { Span } from "../secrets.ts";
import { isDistinctive, looksRandom } from "./values.ts";

/** The notes that Belay's tools leave where they cut: in long output, in Read's long lines, and in Grep's. */
const CUT_NOTE = /\n\[… \d+ bytes omitted …\]\n| \[line cut: [^\]\n]*\]|(\[long line, cut [^\]\n]*\] )(.*)/g;

/** At one of Belay's own cuts, even this little of a secret is no coincidence. */
const MIN_LENGTH_AT_CUT = 3;
const MIN_LENGTH = 8;

/** A longer word is data, such as a picture in base64. */
const MAX_WORD_LENGTH = 256;

/** Where the text that stands before a cut ends, and where that after one begins. */
function cutsIn(text: string): { ends: number[]; starts: number[] } {
  const notes = [...text.matchAll(CUT_NOTE)];
  return {
    ends: notes.map(({ 0: note, 1: lead, index }) => (lead ? index + note.length : index)),
    starts: notes.map(({ 0: note, 1: lead, index }) => index + (lead ?? note).length),
  };
}

/** The longest length, up to `most`, that `fits`. Zero if there is none worth hiding. */
function longest(most: number, fits: (length: number) => boolean): number {
  for (let length = most; length >= MIN_LENGTH_AT_CUT; length--) if (fits(length)) return length;
  return 0;
}

/** A word at a cut may be part of a token that Belay has never seen whole. */
const randomLength = (word = "") => (word.length <= MAX_WORD_LENGTH && looksRandom(word) ? word.length : 0);

function pieceBefore(end: number, text: string, values: string[]): Span {
  const near = text.slice(Math.max(0, end - MAX_WORD_LENGTH - 1), end);
  const lengths = values
    .filter((value) => near.includes(value.slice(0, MIN_LENGTH_AT_CUT)))
    .map((value) => longest(value.length, (length) => text.endsWith(value.slice(0, length), end)));
  return [end - Math.max(randomLength(/[\w+/.-]*$/.exec(near)?.[0]), ...lengths), end];
}

function pieceAfter(start: number, text: string, values: string[]): Span {
  const near = text.slice(start, start + MAX_WORD_LENGTH + 1);
  const lengths = values
    .filter((value) => near.includes(value.slice(-MIN_LENGTH_AT_CUT)))
    .map((value) => longest(value.length, (length) => text.startsWith(value.slice(-length), start)));
  return [start, start + Math.max(randomLength(/^[\w+/.=-]*/.exec(near)?.[0]), ...lengths)];
}

function* indexesOf(part: string, text: string): Generator<number> {
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) yield at;
}

/** The start of a value where a line ends, and its end where one starts, as `cut`, `head -c` and `fold` leave them. */
function piecesAtLineEnds(value: string, text: string): Span[] {
  const spans: Span[] = [];
  for (const start of indexesOf(value.slice(0, MIN_LENGTH), text)) {
    let end = start;
    while (end - start < value.length && text[end] === value[end - start]) end++;
    if (/^($|[\r\n…]|\.\.\.)/.test(text.slice(end, end + 3))) spans.push([start, end]);
  }
  for (const at of indexesOf(value.slice(-MIN_LENGTH), text)) {
    const end = at + MIN_LENGTH;
    let start = end;
    while (end - start < value.length && text[start - 1] === value.at(start - 1 - end)) start--;
    if (start === 0 || text[start - 1] === "\n") spans.push([start, end]);
  }
  // A secret may well start with words, such as the project's name.
  return spans.filter((span) => /\d/.test(text.slice(...span)) && isDistinctive(text.slice(...span)));
}

export function piecesOf(values: string[], text: string): Span[] {
  const { ends, starts } = cutsIn(text);
  const spans = [
    ...ends.map((end) => pieceBefore(end, text, values)),
    ...starts.map((start) => pieceAfter(start, text, values)),
    ...values.filter(({ length }) => length > MIN_LENGTH).flatMap((value) => piecesAtLineEnds(value, text)),
  ];
  return spans.filter(([start, end]) => start < end);
}
