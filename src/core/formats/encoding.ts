// The text of files that people write. A byte-order mark names the encoding, and without one it is UTF-8.

import { UsageError } from "../errors.ts";

export type TextEncoding = "utf-8" | "utf-16le" | "utf-16be";

export const BYTE_ORDER_MARK = "\ufeff";

export function encodingOf([first, second]: Uint8Array): TextEncoding {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

export const encodingName = (encoding: TextEncoding): string => (encoding === "utf-8" ? "UTF-8" : "UTF-16");

export function hasMark(bytes: Uint8Array): boolean {
  return encodingOf(bytes) !== "utf-8" || (bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf);
}

/** The text without its mark, or undefined if the bytes are not valid in their encoding or hold a NUL. */
export function exactText(bytes: Uint8Array): string | undefined {
  try {
    const text = new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}

/** The text with U+FFFD for whatever is not valid. It is for showing and searching, never for writing back. */
export const looseText = (bytes: Uint8Array): string => new TextDecoder(encodingOf(bytes)).decode(bytes);

/** What is wrong with bytes that have no exact text. It follows their name in a sentence. */
export function encodingFault(bytes: Uint8Array): string {
  const text = looseText(bytes);
  const encoding = encodingOf(bytes);
  if (text.includes("\0"))
    return "is not UTF-8 text: it has NUL bytes, as binary data, UTF-32 and UTF-16 without a byte-order mark do";
  const line = text.slice(0, text.indexOf("\ufffd")).split(/\r\n?|\n/).length;
  const cause = encoding === "utf-8" ? "is damaged, or in another encoding such as Latin-1" : "is damaged";
  return `is not ${encodingName(encoding)} text: line ${line} ${cause}`;
}

/** The text of standard input. Throws unless it is exact. */
export function pipedText(bytes: Uint8Array | null): string {
  if (!bytes) return "";
  const text = exactText(bytes);
  if (text === undefined) throw new UsageError(`Standard input ${encodingFault(bytes)}. Send it as UTF-8.`);
  return text;
}

/** `text` in the encoding of `original`, and with a mark if that has one. */
export function encodeLike(original: Uint8Array, text: string): Buffer {
  const encoding = encodingOf(original);
  const marked = hasMark(original) ? BYTE_ORDER_MARK + text : text;
  const bytes = Buffer.from(marked, encoding === "utf-8" ? "utf8" : "utf16le");
  return encoding === "utf-16be" ? bytes.swap16() : bytes;
}
