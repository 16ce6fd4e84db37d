// `iconv`, between UTF-8, UTF-16, Latin-1 and ASCII.

import { escapeByte, toBytewiseText, toText } from "../../bytes.ts";
import { CommandError } from "../../call.ts";
import { defineCommand, inputNames } from "../define.ts";

const OPTIONS = "f|from-code= t|to-code= c o|output= s|silent";

interface Encoding {
  /** What is not valid comes out as a lone surrogate. */
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
  /** Matches each character that it does not have. */
  lacks: RegExp;
}

const INVALID = /\p{Surrogate}/gu;

function fromUtf16(bytes: Buffer, isBigEndian: boolean): string {
  const pairs = Buffer.from(bytes.subarray(0, bytes.length - (bytes.length % 2)));
  return (
    (isBigEndian ? pairs.swap16() : pairs).toString("utf16le") + (bytes.length % 2 ? escapeByte(0xff) : "")
  );
}

const toUtf16 = (text: string) => Buffer.from(text, "utf16le");
const toLatin1 = (text: string) => Buffer.from(text, "latin1");

const ENCODINGS: [names: RegExp, encoding: Encoding][] = [
  [/^(UTF8)?$/, { decode: toText, encode: (text) => Buffer.from(text), lacks: INVALID }],
  [/^(US)?ASCII$/, { decode: toBytewiseText, encode: toLatin1, lacks: /\P{ASCII}/gu }],
  [
    /^(ISO88591|LATIN1)$/,
    { decode: (bytes) => bytes.toString("latin1"), encode: toLatin1, lacks: /[\u0100-\u{10ffff}]/gu },
  ],
  [/^UTF16LE$/, { decode: (bytes) => fromUtf16(bytes, false), encode: toUtf16, lacks: INVALID }],
  [
    /^UTF16BE$/,
    { decode: (bytes) => fromUtf16(bytes, true), encode: (text) => toUtf16(text).swap16(), lacks: INVALID },
  ],
  [
    /^UTF16$/,
    {
      decode: (bytes) => fromUtf16(bytes, bytes[0] === 0xfe && bytes[1] === 0xff).replace(/^\ufeff/, ""),
      encode: (text) => toUtf16(text && `\ufeff${text}`),
      lacks: INVALID,
    },
  ],
];

/** For `//TRANSLIT`, where dropping an accent is not enough. */
const LOOKALIKES: Record<string, string> = {
  ß: "ss",
  æ: "ae",
  Æ: "AE",
  œ: "oe",
  Œ: "OE",
  ø: "o",
  Ø: "O",
  ł: "l",
  Ł: "L",
  đ: "d",
  Đ: "D",
  "‘": "'",
  "’": "'",
  "“": '"',
  "”": '"',
  "«": "<<",
  "»": ">>",
  "–": "-",
  "—": "--",
  "€": "EUR",
  "£": "GBP",
  "©": "(C)",
  "®": "(R)",
  "™": "(TM)",
  "×": "x",
  "•": "o",
  "→": "->",
};

function lookalikeOf(character: string): string {
  const plain = LOOKALIKES[character] ?? character.normalize("NFKD").replace(/\p{Mark}/gu, "");
  return /\P{ASCII}/u.test(plain) ? "?" : plain;
}

function encodingOf(typed: string): Encoding {
  const name = typed.toUpperCase().replace(/\/\/.*|[-_]/g, "");
  const encoding = ENCODINGS.find(([names]) => names.test(name))?.[1];
  if (!encoding)
    throw new CommandError(`unsupported encoding '${typed}'. There are UTF-8, UTF-16, ISO-8859-1 and ASCII.`);
  return encoding;
}

export const iconv = defineCommand({ options: OPTIONS, operands: "[FILE]..." }, async (call, options) => {
  const target = options.get("t") ?? "";
  const [from, to] = [encodingOf(options.get("f") ?? ""), encodingOf(target)];
  const drops = options.has("c") || /\/IGNORE/i.test(target);
  let text = "";
  for (const name of inputNames(options)) text += from.decode(await call.read(name));
  if (/\/TRANSLIT/i.test(target))
    text = text.replace(to.lacks, (character) =>
      character.isWellFormed() ? lookalikeOf(character) : character,
    );
  if (drops) text = text.replace(to.lacks, "");
  const [output, badAt] = [options.get("o"), text.search(to.lacks)];
  if (badAt < 0) return call.write(output ?? "/dev/stdout", to.encode(text));
  // The output file may be the input, so it gets all or nothing.
  if (!output) await call.print(to.encode(text.slice(0, badAt)));
  throw new CommandError(`illegal input sequence at position ${from.encode(text.slice(0, badAt)).length}`);
});
