// Replaces parts of a file's text, and keeps its encoding, its line endings and every other byte.

import { encodeLike, encodingFault, encodingOf, exactText } from "../../../core/formats/encoding.ts";
import { restoreEndings, usualEnding } from "../line-endings.ts";

/** New text for the part of a file's text between two offsets. */
export interface Replacement {
  start: number;
  end: number;
  text: string;
}

export const CONVERT =
  "convert the file to UTF-8 with Bash first (iconv -f ITS_ENCODING -t UTF-8), if the user wants that";

/** Half of a surrogate pair would be written as U+FFFD, or match half of a character. */
export function checkWellFormed(text: string): void {
  if (!text.isWellFormed()) throw new Error("The text has half of a surrogate pair. Give whole characters.");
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
function checkNoCharacterSplit(file: string, replacements: Replacement[]): void {
  const { start } =
    replacements.find(({ start: at }) => file.charCodeAt(at - 1) > 0x7f && file.charAt(at) >= "0") ?? {};
  if (start === undefined) return;
  const line = file.slice(0, start).split("\n").length;
  throw new Error(
    `The file is not UTF-8, and on line ${line} the match begins with what may be the second half of a character. ` +
      `Leave that '${file.charAt(start)}' out of old_string, or add ASCII so that it matches only elsewhere. Or ${CONVERT}.`,
  );
}

/** The replacements are in order, and do not overlap. */
export function replaced(file: string, replacements: Replacement[]): string {
  const usual = usualEnding(file);
  const pieces = replacements.flatMap(({ start, end, text }, index) => [
    file.slice(replacements[index - 1]?.end ?? 0, start),
    restoreEndings(file.slice(start, end), text, usual),
  ]);
  return pieces.join("") + file.slice(replacements.at(-1)?.end);
}

/** A file's bytes, after the replacements that `find` chooses in its text. `given` is all that the model wrote for them. */
export function withReplacements(
  bytes: Buffer,
  given: string[],
  find: (file: string) => Replacement[],
): Buffer {
  for (const each of given) checkWellFormed(each);
  const text = exactText(bytes);
  if (text !== undefined) return encodeLike(bytes, replaced(text, find(text)));
  checkAsciiEdit(bytes, given.join(""));
  // In a Latin-1 string one character is one byte, so no byte outside a match can change.
  const file = bytes.toString("latin1");
  const replacements = find(file);
  checkNoCharacterSplit(file, replacements);
  return Buffer.from(replaced(file, replacements), "latin1");
}
