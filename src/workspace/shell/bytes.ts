import { isUtf8 } from "node:buffer";

// The shell passes output around as text, which would spoil bytes that are not UTF-8. So each such byte travels as
// a lone surrogate from U+DC80 to U+DCFF, which no real text holds, and becomes a byte again when it leaves.

const ESCAPE_BASE = 0xdc00;
const ESCAPES = /([\udc80-\udcff]+)/u;

const escapeByte = (byte: number): string => String.fromCharCode(ESCAPE_BASE + byte);

export const holdsBytes = (text: string): boolean => !text.isWellFormed();

export const asBuffer = (bytes: Uint8Array): Buffer =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

export function toText(bytes: Uint8Array): string {
  if (isUtf8(bytes)) return asBuffer(bytes).toString();
  const units = new Uint16Array(bytes).map((byte) => (byte < 0x80 ? byte : ESCAPE_BASE + byte));
  return Buffer.from(units.buffer).toString("utf16le");
}

export function toBytes(text: string): Buffer {
  if (!holdsBytes(text)) return Buffer.from(text);
  const bytes = Buffer.alloc(Buffer.byteLength(text));
  let length = 0;
  // Latin-1 keeps the low byte of each escape.
  for (const [index, part] of text.split(ESCAPES).entries())
    length += bytes.write(part, length, index % 2 ? "latin1" : "utf8");
  return bytes.subarray(0, length);
}

function keepHighBytes(word: string, octal: string): string {
  return word.replace(
    new RegExp(`\\\\(?:\\\\|x([89a-fA-F][0-9a-fA-F])|${octal})`, "g"),
    (whole, hex, digits) => {
      if (hex) return escapeByte(Number.parseInt(hex, 16));
      return digits ? escapeByte(Number.parseInt(digits, 8)) : whole;
    },
  );
}

/** just-bash's `tr` knows no octal escapes, such as `\0`. */
function expandOctal(set: string): string {
  return set.replace(/\\(?:\\|([0-3]?[0-7]{1,2}))/g, (whole, digits) => {
    const byte = Number.parseInt(digits, 8);
    if (!digits) return whole;
    return byte < 0x80 ? String.fromCharCode(byte).replace("\\", "\\\\") : escapeByte(byte);
  });
}

/** just-bash takes `\xff` for the character U+00FF, where Bash writes that one byte. */
export function withByteEscapes(name: string, args: string[]): string[] {
  if (name === "echo" && /^-[nE]*e[ne]*$/.test(args.find((word) => word !== "-n") ?? ""))
    return args.map((word) => keepHighBytes(word, "0([23][0-7]{2})"));
  if (name === "tr") return args.map(expandOctal);
  if (name !== "printf") return args;
  const start = args[0] === "-v" ? 2 : 0;
  const format = args[start] === "--" ? start + 1 : start;
  return args.map((word, index) => (index === format ? keepHighBytes(word, "([23][0-7]{2})") : word));
}
