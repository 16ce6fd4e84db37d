// `file`, for the common kinds. It uses the real one's words, but knows fewer languages and gives fewer details.

import { isAscii, isUtf8 } from "node:buffer";
import { parseJson } from "../../../../core/formats/json.ts";
import { toText } from "../../bytes.ts";
import { type Call, isStream } from "../../call.ts";
import { splitLines } from "../../input.ts";
import { defineCommand, requireOperands } from "../define.ts";

const OPTIONS =
  "b|brief i|mime mime-type mime-encoding L|dereference h|no-dereference N|no-pad F|separator= f|files-from=";

/** How much of a file is looked at. */
const SAMPLE_BYTES = 2 ** 20;
const LONG_LINE = 300;

interface Kind {
  words: string;
  type: string;
  charset?: string;
}

/** How a file starts, with a character for each byte. */
const SIGNATURES: [start: RegExp, words: string, type: string][] = [
  [/^\x89PNG\r\n/, "PNG image data", "image/png"],
  [/^\xff\xd8\xff/, "JPEG image data", "image/jpeg"],
  [/^GIF8[79]a/, "GIF image data", "image/gif"],
  [/^RIFF.{4}WEBP/s, "RIFF (little-endian) data, Web/P image", "image/webp"],
  [/^%PDF-/, "PDF document", "application/pdf"],
  [/^\p{Cc}\x8b/u, "gzip compressed data", "application/gzip"],
  [/^BZh\d1AY/, "bzip2 compressed data", "application/x-bzip2"],
  [/^\xfd7zXZ/, "XZ compressed data", "application/x-xz"],
  [/^PK\p{Cc}{2}.\0/su, "Zip archive data", "application/zip"],
  [/^.{257}ustar[ \0]/s, "POSIX tar archive", "application/x-tar"],
  [/^\x7fELF/, "ELF", "application/x-executable"],
  [/^\0asm/, "WebAssembly (wasm) binary module", "application/wasm"],
  [/^SQLite format 3\0/, "SQLite 3.x database", "application/vnd.sqlite3"],
];

/** The first that fits counts. The real one calls every script executable, whatever its mode. */
const LANGUAGES: [sign: RegExp, words: string, type: string][] = [
  [/^#!.*\bbash\b/, "Bourne-Again shell script", "text/x-shellscript"],
  [/^#!.*\bsh\b/, "POSIX shell script", "text/x-shellscript"],
  [/^#!.*\bpython/, "Python script", "text/x-script.python"],
  [/^#!.*\bnode\b/, "Node.js script", "application/javascript"],
  [/^#!.*\bperl\b/, "Perl script", "text/x-perl"],
  [/^<\?php/, "PHP script", "text/x-php"],
  [/^<\?xml/, "XML 1.0 document", "text/xml"],
  [/^\s*<(!doctype html|html|head)\b/i, "HTML document", "text/html"],
  [/^#include\s*[<"]/m, "C source", "text/x-c"],
  [/^(def \w+\(.*\):|class \w+(\(.*\))?:|from [\w.]+ import .*)$/m, "Python script", "text/x-script.python"],
  [
    /^(import .* from ["']|export (const|function|default|class) )/m,
    "JavaScript source",
    "application/javascript",
  ],
];

/** The real one overlooks a trailing comma. */
function isJson(text: string): boolean {
  return /^\s*[[{]/.test(text) && parseJson(text.replace(/,\s*(?=[\]}])/g, "")) !== undefined;
}

function isCsv(lines: string[]): boolean {
  const counts = lines.slice(0, 10).map((line) => line.replace(/"[^"]*"/g, "").split(",").length);
  return counts.length > 1 && counts.every((count) => count > 2 && count === counts[0]);
}

function remarksOn(text: string): string[] {
  const longest = text.split(/[\r\n]/).reduce((most, line) => Math.max(most, line.length), 0);
  const ends = Object.entries({ CRLF: /\r\n/, CR: /\r(?!\n)/, LF: /(?<!\r)\n/ })
    .filter(([, pattern]) => pattern.test(text))
    .map(([name]) => name)
    .join(", ");
  return [
    longest > LONG_LINE ? `with very long lines (${longest})` : "",
    ends === "LF" ? "" : `with ${ends || "no"} line terminators`,
    text.includes("\x1b") ? "with escape sequences" : "",
  ];
}

function encodingOf(bytes: Buffer): [words: string, charset: string] {
  if (isAscii(bytes)) return ["ASCII text", "us-ascii"];
  if (!isUtf8(bytes)) return ["ISO-8859 text", "iso-8859-1"];
  return [`Unicode text, UTF-8 ${bytes.toString().startsWith("\ufeff") ? "(with BOM) " : ""}text`, "utf-8"];
}

function kindOfText(bytes: Buffer): Kind {
  const text = toText(bytes);
  const lines = splitLines(text);
  const [encoding, charset] = encodingOf(bytes);
  if (isJson(text)) return { words: "JSON text data", type: "application/json", charset };
  if (lines.length > 1 && lines.slice(0, 2).every(isJson))
    return { words: "New Line Delimited JSON text data", type: "application/x-ndjson", charset };
  if (isCsv(lines)) return { words: "CSV text", type: "text/csv", charset };
  const [, language = "", type = "text/plain"] = LANGUAGES.find(([sign]) => sign.test(text)) ?? [];
  const isScript = language.endsWith("script") && !language.startsWith("PHP");
  const words = [language, isScript ? `${encoding} executable` : encoding, ...remarksOn(text)];
  return { words: words.filter(Boolean).join(", "), type, charset };
}

function pngDetails(bytes: Buffer): string {
  const header = Buffer.concat([bytes], 29);
  const colours = [" grayscale", "", "/color RGB", " colormap", " gray+alpha", "", "/color RGBA"];
  const size = `${header.readUInt32BE(16)} x ${header.readUInt32BE(20)}`;
  return `, ${size}, ${header[24]}-bit${colours[header.readUInt8(25)]}, ${header[28] ? "" : "non-"}interlaced`;
}

/** Not a control character, or one that text has: BEL to CR, and ESC. */
const isTextByte = (byte: number) => (byte >= 32 ? byte !== 127 : (byte >= 7 && byte <= 13) || byte === 27);

function kindOfContent(bytes: Buffer): Kind {
  if (bytes.length === 0) return { words: "empty", type: "inode/x-empty" };
  if (bytes.length === 1) return { words: "very short file (no magic)", type: "application/octet-stream" };
  const start = bytes.toString("latin1", 0, 512);
  const [, words, type] = SIGNATURES.find(([signature]) => signature.test(start)) ?? [];
  if (words && type) return { words: words + (type === "image/png" ? pngDetails(bytes) : ""), type };
  if (/^(\xff\xfe|\xfe\xff)/.test(start)) {
    const [order, charset] = bytes[0] === 0xff ? ["little", "utf-16le"] : ["big", "utf-16be"];
    return { words: `Unicode text, UTF-16, ${order}-endian text`, type: "text/plain", charset };
  }
  return bytes.every(isTextByte) ? kindOfText(bytes) : { words: "data", type: "application/octet-stream" };
}

async function sampleOf(call: Call, name: string): Promise<Buffer> {
  let sample = Buffer.of();
  for await (const piece of await call.open(name)) {
    sample = Buffer.concat([sample, piece]);
    // It ends before an ASCII byte, so that no character is cut in two.
    if (sample.length > SAMPLE_BYTES)
      return sample.subarray(
        0,
        sample.findLastIndex((byte, at) => byte < 0x80 && at > 0),
      );
  }
  return sample;
}

async function kindOf(call: Call, name: string, follows: boolean): Promise<Kind | undefined> {
  if (isStream(name)) return kindOfContent(await sampleOf(call, name));
  const path = await call.locate(name);
  const info = await call.files[follows ? "stat" : "lstat"](path);
  if (!info) return undefined;
  if (info.kind === "file") return kindOfContent(await sampleOf(call, name));
  if (info.kind === "directory") return { words: "directory", type: "inode/directory" };
  const state = (await call.files.stat(path)) ? "" : "broken ";
  return { words: `${state}symbolic link to ${info.target ?? ""}`, type: "inode/symlink" };
}

export const file = defineCommand({ options: OPTIONS, operands: "FILE..." }, async (call, options) => {
  const list = options.get("f");
  const names = list ? [...(await call.readLines(list)), ...options.operands] : requireOperands(options);
  const labelOf = (name: string) => (name === "-" ? "/dev/stdin" : name) + (options.get("F") ?? ":");
  const width = options.has("N") ? 0 : names.reduce((most, name) => Math.max(most, labelOf(name).length), 0);

  function show({ words, type, charset = "binary" }: Kind): string {
    if (options.has("mime-type")) return type;
    if (options.has("mime-encoding")) return charset;
    return options.has("i") ? `${type}; charset=${charset}` : words;
  }

  return call.each(names, async (name) => {
    const kind = await kindOf(call, name, options.last("L", "h") === "L");
    const answer = kind ? show(kind) : `cannot open \`${name}' (No such file or directory)`;
    await call.print(`${options.has("b") ? "" : `${labelOf(name).padEnd(width)} `}${answer}\n`);
  });
});
