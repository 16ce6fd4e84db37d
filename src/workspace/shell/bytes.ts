import { isUtf8 } from "node:buffer";

// Commands work on text, which would spoil bytes that are not UTF-8. So each such byte travels as a lone surrogate
// from U+DC80 to U+DCFF, which no real text holds, and becomes a byte again when it leaves.

const ESCAPE_BASE = 0xdc00;
const ESCAPES = /([\udc80-\udcff]+)/u;

/** Rust's text has no lone surrogates, so the engine uses the last private characters instead. */
const ENGINE_BASE = 0x10ff00;

export const escapeByte = (byte: number): string =>
  String.fromCharCode(byte < 0x80 ? byte : ESCAPE_BASE + byte);

export const holdsBytes = (text: string): boolean => !text.isWellFormed();

export const asBuffer = (bytes: Uint8Array): Buffer =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** One character for each byte, as the C locale sees text. */
export const toBytewiseText = (bytes: Uint8Array): string =>
  asBuffer(bytes)
    .toString("latin1")
    .replace(/[\x80-\xff]/g, (byte) => escapeByte(byte.charCodeAt(0)));

export function toText(bytes: Uint8Array): string {
  if (isUtf8(bytes)) return asBuffer(bytes).toString();
  return asBuffer(bytes)
    .toString("latin1")
    .replace(
      /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g,
      (run) => {
        const character = Buffer.from(run, "latin1");
        return isUtf8(character) ? character.toString() : Array.from(character, escapeByte).join("");
      },
    );
}

export function toBytes(text: string | Uint8Array): Buffer {
  if (typeof text !== "string") return asBuffer(text);
  if (!holdsBytes(text)) return Buffer.from(text);
  const bytes = Buffer.alloc(Buffer.byteLength(text));
  let length = 0;
  // Latin-1 keeps the low byte of each escape.
  for (const [index, part] of text.split(ESCAPES).entries())
    length += bytes.write(part, length, index % 2 ? "latin1" : "utf8");
  return bytes.subarray(0, length);
}

/** `JSON.stringify` writes a lone surrogate as an escape, and nothing else in that range. */
export const toEngineJson = (value: unknown): string =>
  JSON.stringify(value).replace(/\\\\|\\u(d[89a-f][0-9a-f]{2})/g, (whole, digits) => {
    if (!digits) return whole;
    const byte = Number.parseInt(digits, 16) - ESCAPE_BASE;
    return byte >= 0x80 && byte <= 0xff ? String.fromCodePoint(ENGINE_BASE + byte) : "\ufffd";
  });

export const fromEngineJson = <Value>(json: string): Value =>
  JSON.parse(
    json.replace(/[\u{10ff80}-\u{10ffff}]/gu, (character) =>
      escapeByte((character.codePointAt(0) ?? 0) - ENGINE_BASE),
    ),
  );
