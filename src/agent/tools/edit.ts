import { isUtf8 } from "node:buffer";
import { decodeText } from "../../core/files.ts";
import { ellipsize, plural } from "../../core/text.ts";
import type { FileChange } from "./change.ts";
import { restoreEndings, usualEnding } from "./line-endings.ts";

// Edits work on Latin-1 strings, in which one character is one byte. So no byte outside a match can change,
// whatever the file's encoding.
const toBytes = (text: string) => Buffer.from(text).toString("latin1");
const fromBytes = (bytes: string) => Buffer.from(bytes, "latin1");

const BOM = toBytes("\ufeff");
const MAX_NEAREST_LINES = 12;

function checkEncoding(before: Buffer, text: string): void {
  if (before.includes(0))
    throw new Error("The file is binary or UTF-16, not UTF-8 text. Use Bash to change it.");
  if (!isUtf8(before) && /[^\0-\x7f]/.test(text)) {
    throw new Error(
      "The file is not UTF-8, so only ASCII can be matched or written. Use Edit around the other characters.",
    );
  }
}

export function replaceFile(text: string): FileChange {
  return (before, unread) => {
    if (!before) return { content: Buffer.from(text), summary: "Created" };
    if (unread)
      throw new Error(
        "The file changed while a command ran, or may be another agent's work. Read it again first, or use Edit.",
      );
    if (before.includes(0)) return { content: Buffer.from(text), summary: "Replaced" };
    checkEncoding(before, text);
    const old = before.toString("latin1");
    const bom = old.startsWith(BOM) && !text.startsWith("\ufeff") ? BOM : "";
    const content = bom + restoreEndings(old.slice(bom.length), toBytes(text), usualEnding(old));
    return { content: fromBytes(content), summary: "Replaced" };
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
function occurrences(file: string, wanted: string): [start: number, end: number][] {
  const plain = file.replaceAll("\r\n", "\n");
  const needle = wanted.replaceAll("\r\n", "\n");
  let inPlain = 0;
  let inFile = 0;
  const toFileOffset = (offset: number) => {
    for (; inPlain < offset; inPlain++) inFile += file.startsWith("\r\n", inFile) ? 2 : 1;
    return inFile;
  };
  const ranges: [number, number][] = [];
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

export function replaceText(oldText: string, newText: string, everywhere: boolean): FileChange {
  return (before) => {
    if (oldText === "" && before?.length)
      throw new Error("An empty old_string creates a file, but this one exists.");
    if (oldText === "") return replaceFile(newText)(undefined);
    if (!before) throw new Error("The file does not exist. To create it, use Write.");
    if (oldText === newText) throw new Error("old_string and new_string are the same.");
    checkEncoding(before, oldText + newText);

    const file = before.toString("latin1");
    const ranges = occurrences(file, toBytes(oldText));
    if (ranges.length === 0)
      throw new Error(`old_string was not found. ${nearestLines(decodeText(before), oldText)}`);
    if (ranges.length > 1 && !everywhere) {
      throw new Error(
        `old_string occurs ${ranges.length} times. Add nearby lines to make it unique, or set replace_all.`,
      );
    }
    if (!everywhere && overlapsItself(file, toBytes(oldText)))
      throw new Error("old_string occurs in places that overlap. Add nearby lines to make it unique.");
    const usual = usualEnding(file);
    const pieces = ranges.flatMap(([start, end], index) => [
      file.slice(ranges[index - 1]?.[1] ?? 0, start),
      restoreEndings(file.slice(start, end), toBytes(newText), usual),
    ]);
    const content = fromBytes(pieces.join("") + file.slice(ranges.at(-1)?.[1]));
    return { content, summary: `Made ${plural(ranges.length, "replacement")} in` };
  };
}
