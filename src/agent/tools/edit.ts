import {
  BYTE_ORDER_MARK,
  encodeLike,
  encodingFault,
  encodingOf,
  exactText,
  hasMark,
  looseText,
} from "../../core/formats/encoding.ts";
import { ellipsize, plural } from "../../core/text.ts";
import type { LineSpan } from "../../sessions/entry.ts";
import type { Changed, FileChange } from "./change.ts";
import { restoreEndings, usualEnding } from "./line-endings.ts";
import { MAX_LINE_LENGTH } from "./read.ts";

type Range = [start: number, end: number];

const MAX_NEAREST_LINES = 12;

const CONVERT =
  "convert the file to UTF-8 with Bash first (iconv -f ITS_ENCODING -t UTF-8), if the user wants that";

/** Half of a surrogate pair would be written as U+FFFD, or match half of a character. */
function checkWellFormed(text: string): void {
  if (!text.isWellFormed()) throw new Error("The text has half of a surrogate pair. Give whole characters.");
}

function created(text: string): Changed {
  checkWellFormed(text);
  return { content: Buffer.from(text), summary: "Created", own: "whole" };
}

/** Why Write may not replace `text` yet, and the calls that would let it. */
function unseenAdvice(text: string, { first, last }: LineSpan, maxResultBytes: number): string {
  const line = text.split(/\r?\n/, first)[first - 1] ?? "";
  if (Buffer.byteLength(line) >= maxResultBytes)
    return `line ${first} is too long for Read to show. Use Edit, or remove the file with Bash first to discard it.`;
  const then = "then Write in a later reply. Or use Edit, which needs no Read.";
  if (line.length > MAX_LINE_LENGTH)
    return `you have not seen all of its long line ${first}. Read it with offset ${first} and limit 1, ${then}`;
  if (first === 1 && last === undefined) return `you do not have its present content. Read it, ${then}`;
  const limit = last === undefined ? "" : ` and limit ${last - first + 1}`;
  return `you have seen only part of it. Read it with offset ${first}${limit}, ${then}`;
}

export function replaceFile(text: string): FileChange {
  return ({ path, bytes, unseen, maxResultBytes }) => {
    if (!bytes) return created(text);
    checkWellFormed(text);
    const old = exactText(bytes);
    if (old === undefined) {
      throw new Error(
        `${path} ${encodingFault(bytes)}. Write would lose what Read cannot show. Use Edit on its ASCII, or ${CONVERT}. To discard it, remove it with Bash first.`,
      );
    }
    const given = hasMark(bytes) && text.startsWith(BYTE_ORDER_MARK) ? text.slice(1) : text;
    const fresh = restoreEndings(old, given, usualEnding(old));
    const losesNothing = old.trim() === "" || old === fresh;
    if (unseen && !losesNothing)
      throw new Error(`Write would replace ${path}, but ${unseenAdvice(old, unseen, maxResultBytes)}`);
    return { content: encodeLike(bytes, fresh), summary: "Replaced", own: "whole" };
  };
}

/** The real lines that `wanted` most resembles, once blanks and quote styles are set aside. */
function nearestLines(file: string, wanted: string): string {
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

/** Where `wanted` occurs in `file`, as ranges, whichever line endings either has. */
function occurrences(file: string, wanted: string): Range[] {
  const plain = file.replaceAll("\r\n", "\n");
  const needle = wanted.replaceAll("\r\n", "\n");
  let inPlain = 0;
  let inFile = 0;
  const toFileOffset = (offset: number) => {
    for (; inPlain < offset; inPlain++) inFile += file.startsWith("\r\n", inFile) ? 2 : 1;
    return inFile;
  };
  const ranges: Range[] = [];
  for (let at = plain.indexOf(needle); at >= 0; at = plain.indexOf(needle, at + needle.length)) {
    ranges.push([toFileOffset(at), toFileOffset(at + needle.length)]);
  }
  return ranges;
}

/** A text that was found once may still start at a second place, inside that match. */
function overlapsItself(file: string, wanted: string): boolean {
  const plain = file.replaceAll("\r\n", "\n");
  const needle = wanted.replaceAll("\r\n", "\n");
  return plain.includes(needle, plain.indexOf(needle) + 1);
}

/** Throws unless an edit can be made to the bytes of a file in an unknown encoding. Most have ASCII in common. */
function checkAsciiEdit(bytes: Buffer, texts: string): void {
  const fault = `The file ${encodingFault(bytes)}.`;
  if (bytes.includes(0) || encodingOf(bytes) !== "utf-8") throw new Error(`${fault} Use Bash to change it.`);
  if (/[^\0-\x7f]/.test(texts)) {
    throw new Error(
      `${fault} So only ASCII can be matched or written. Use Edit around the other characters, or ${CONVERT}.`,
    );
  }
}

/** In Shift-JIS, GBK, GB18030 and Big5, a character's second byte may be that of a digit, a letter or a sign. */
function checkNoCharacterSplit(file: string, ranges: Range[]): void {
  const [start] = ranges.find(([at]) => file.charCodeAt(at - 1) > 0x7f && file.charAt(at) >= "0") ?? [];
  if (start === undefined) return;
  const line = file.slice(0, start).split("\n").length;
  throw new Error(
    `The file is not UTF-8, and on line ${line} the match begins with what may be the second half of a character. ` +
      `Leave that '${file.charAt(start)}' out of old_string, or add ASCII so that it matches only elsewhere. Or ${CONVERT}.`,
  );
}

function checkUnique(file: string, oldText: string, ranges: Range[]): void {
  if (ranges.length > 1) {
    throw new Error(
      `old_string occurs ${ranges.length} times. Add nearby lines to make it unique, or set replace_all.`,
    );
  }
  if (overlapsItself(file, oldText))
    throw new Error("old_string occurs in places that overlap. Add nearby lines to make it unique.");
}

function replaced(file: string, ranges: Range[], newText: string): string {
  const usual = usualEnding(file);
  const pieces = ranges.flatMap(([start, end], index) => [
    file.slice(ranges[index - 1]?.[1] ?? 0, start),
    restoreEndings(file.slice(start, end), newText, usual),
  ]);
  return pieces.join("") + file.slice(ranges.at(-1)?.[1]);
}

export function replaceText(oldText: string, newText: string, everywhere: boolean): FileChange {
  return ({ bytes }) => {
    if (oldText === "" && bytes?.length)
      throw new Error("An empty old_string creates a file, but this one exists.");
    if (oldText === "") return created(newText);
    if (!bytes) throw new Error("The file does not exist. To create it, use Write.");
    if (oldText === newText) throw new Error("old_string and new_string are the same.");
    for (const each of [oldText, newText]) checkWellFormed(each);

    const text = exactText(bytes);
    if (text === undefined) checkAsciiEdit(bytes, oldText + newText);
    // In a Latin-1 string one character is one byte, so no byte outside a match can change.
    const file = text ?? bytes.toString("latin1");
    const ranges = occurrences(file, oldText);
    if (ranges.length === 0)
      throw new Error(`old_string was not found. ${nearestLines(looseText(bytes), oldText)}`);
    if (!everywhere) checkUnique(file, oldText, ranges);
    if (text === undefined) checkNoCharacterSplit(file, ranges);
    const after = replaced(file, ranges, newText);
    const content = text === undefined ? Buffer.from(after, "latin1") : encodeLike(bytes, after);
    return { content, summary: `Made ${plural(ranges.length, "replacement")} in`, own: "edit" };
  };
}
