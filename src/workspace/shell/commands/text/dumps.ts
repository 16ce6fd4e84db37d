// `xxd` and `hexdump`.

import type { Pieces } from "../../../../program/doors.ts";
import { within } from "../../../resources/pieces.ts";
import { toBytewiseText } from "../../bytes.ts";
import { type Call, type Command, CommandError, isStandardInput, isStream, PrintBuffer } from "../../call.ts";
import { describeOptions, type Options, parseOptions } from "../../options.ts";
import { defineCommand, inputNames, unescapeAll, unsupported } from "../define.ts";

const XXD_OPTIONS = "p|ps|plain r|revert b|bits u i|include d c|cols= g|groupsize= l|len= s|seek= o=";

/** The farthest that `xxd -r` fills with zeros. */
const MAX_REVERTED_BYTES = 2 ** 26;

const MAX_COLUMNS = 2 ** 16;

const printable = (bytes: Buffer) => bytes.toString("latin1").replace(/[^ -~]/g, ".");
const digitsOf = (value: number, radix: number, width: number) => value.toString(radix).padStart(width, "0");

/** A number as C writes it. */
function numberIn(options: Options, key: string): number | undefined {
  const typed = options.get(key);
  if (typed === undefined) return undefined;
  const [, sign, digits] = /^([-+]?)(0x[\da-f]+|\d+)$/i.exec(typed) ?? [];
  if (!digits || (sign === "-" && key !== "s")) throw new CommandError(`invalid number: '${typed}'`);
  return (sign === "-" ? -1 : 1) * Number(digits.replace(/^0(?=\d)/, "0o"));
}

/** The same bytes in rows of one size, but for the last. */
async function* rowsOf(pieces: Pieces, size: number): AsyncGenerator<Buffer> {
  let held = Buffer.of();
  for await (const piece of pieces)
    for (held = Buffer.concat([held, piece]); held.length >= size; held = held.subarray(size))
      yield held.subarray(0, size);
  if (held.length) yield held;
}

/** Gives the offset after the last row. */
async function dump(
  rows: AsyncIterable<Buffer>,
  start: number,
  output: PrintBuffer,
  show: (row: Buffer, offset: number) => string,
) {
  let offset = start;
  for await (const row of rows) {
    output.add(show(row, offset));
    offset += row.length;
    if (output.isFull) await output.flush();
  }
  return offset;
}

function reverted(text: string, isPlain: boolean): Buffer {
  const bytesOf = (digits: string) =>
    Buffer.from((digits.match(/[\da-f]\s*[\da-f]/gi) ?? []).join("").replace(/\s/g, ""), "hex");
  if (isPlain) return bytesOf(text);
  const rows = Array.from(
    text.matchAll(/^\s*([\da-f]+):? +((?:[\da-f]{2} ?)+)/gim),
    ([, offset = "", digits = ""]) => ({
      offset: Number.parseInt(offset, 16),
      bytes: bytesOf(digits),
    }),
  );
  const size = rows.reduce((most, { offset, bytes }) => Math.max(most, offset + bytes.length), 0);
  if (size > MAX_REVERTED_BYTES) throw new CommandError("an offset is too large. For plain digits, add -p.");
  const content = Buffer.alloc(size);
  for (const { offset, bytes } of rows) content.set(bytes, offset);
  return content;
}

function xxdRow(options: Options, columns: number): (row: Buffer, offset: number) => string {
  const isBinary = options.has("b");
  const show = (byte: number) => {
    const digits = isBinary ? digitsOf(byte, 2, 8) : digitsOf(byte, 16, 2);
    return options.has("u") ? digits.toUpperCase() : digits;
  };
  if (options.has("p")) return (row) => `${Array.from(row, show).join("")}\n`;
  if (options.has("i")) {
    const prefix = options.has("u") ? "0X" : "0x";
    return (row, offset) =>
      `${offset ? ",\n" : ""}  ${Array.from(row, (byte) => prefix + show(byte)).join(", ")}`;
  }
  const group = (numberIn(options, "g") ?? (isBinary ? 1 : 2)) || columns;
  const width = columns * (isBinary ? 8 : 2) + Math.ceil(columns / group);
  return (row, offset) => {
    const cells = Array.from(row, (byte, index) => show(byte) + ((index + 1) % group ? "" : " "));
    return `${digitsOf(offset, options.has("d") ? 10 : 16, 8)}: ${cells.join("").padEnd(width)} ${printable(row)}\n`;
  };
}

async function runXxd(call: Call, options: Options): Promise<void> {
  const [name = "-", target = "-", extra] = options.operands;
  if (extra !== undefined) throw new CommandError(`extra operand '${extra}'`);
  const write = (data: string | Uint8Array, append = false) =>
    call.write(target === "-" ? "/dev/stdout" : target, data, { append });
  if (options.has("r")) {
    if (options.has("b", "i", "s")) throw new CommandError("-r is not supported with -b, -i or -s");
    const content = reverted(toBytewiseText(await call.read(name)), options.has("p"));
    // An existing file is patched, and not emptied.
    if (target !== "-" && (await call.files.stat(await call.locate(target)))?.size)
      throw new CommandError(`${target} exists, and patching is not supported. Use > to replace it.`);
    return write(content);
  }
  const seek = numberIn(options, "s") ?? 0;
  const start = seek < 0 ? ((await call.describe(name)).size ?? 0) + seek : seek;
  if (start < 0) throw new CommandError("cannot seek");
  const range = { start, end: start + (numberIn(options, "l") ?? Infinity) };
  const pieces = isStream(name) ? within(await call.open(name), range) : await call.open(name, range);
  const usual = { p: 30, i: 12, b: 6 }[options.last("p", "i", "b") ?? ""] ?? 16;
  const isOneRow = options.has("p") && numberIn(options, "c") === 0;
  const columns = isOneRow ? Infinity : numberIn(options, "c") || usual;
  if (columns > MAX_COLUMNS && !isOneRow) throw new CommandError("invalid number of columns");
  await write("");
  const output = new PrintBuffer((data) => write(data, true));
  const variable = options.has("i") && name !== "-" && name.replace(/[^a-z\d]/gi, "_").replace(/^\d/, "__$&");
  if (variable) output.add(`unsigned char ${variable}[] = {\n`);
  const first = options.has("i") ? 0 : start + (numberIn(options, "o") ?? 0);
  const end = await dump(rowsOf(pieces, columns), first, output, xxdRow(options, columns));
  if (options.has("i") && end) output.add("\n");
  if (variable) output.add(`};\nunsigned int ${variable}_len = ${end};\n`);
  await output.flush();
}

export const xxd: Command = {
  usage: `[OPTION]... [INPUT [OUTPUT]]\nOptions: ${describeOptions(XXD_OPTIONS)}`,
  run(call) {
    // Its long options have one dash.
    const args = call.args.map((word) =>
      word.replace(/^-(ps|plain|revert|bits|include|cols|groupsize|len|seek)$/, "-$&"),
    );
    return runXxd(call, parseOptions(args, XXD_OPTIONS));
  },
};

/** Part of a format of `hexdump`, such as `16/1 "%02x "`. */
interface Unit {
  count: number;
  /** The bytes that each repeat takes. */
  size: number;
  text: string;
}

const CONVERSION = /%(-?)(0?)(\d*)(?:\.(\d+))?(_[aA][dox]|_.|.)/gs;
const RADIXES: Record<string, number> = { d: 10, i: 10, u: 10, o: 8, x: 16, X: 16 };
const NAMED_BYTES: Record<number, string> = {
  0: "\\0",
  7: "\\a",
  8: "\\b",
  9: "\\t",
  10: "\\n",
  11: "\\v",
  12: "\\f",
  13: "\\r",
};

const rowFormats = (units: string) => ['"%07.7_Ax\\n"', `"%07.7_ax " ${units} "\\n"`];

/** By option, the formats that it stands for. */
const FORMATS: Record<string, string[]> = {
  C: ['"%08.8_Ax\\n"', '"%08.8_ax  " 8/1 "%02x " "  " 8/1 "%02x "', '"  |" 16/1 "%_p" "|\\n"'],
  b: rowFormats('16/1 "%03o "'),
  c: rowFormats('16/1 "%3_c "'),
  d: rowFormats('8/2 "  %05u "'),
  o: rowFormats('8/2 " %06o "'),
  x: rowFormats('8/2 "   %04x "'),
};

function unitsOf(format: string): Unit[] {
  const pattern = /\s*(\d+)?\s*(?:\/\s*(\d+))?\s*"((?:\\.|[^"])*)"\s*/gsy;
  if (format.replace(pattern, "")) throw new CommandError(`bad format {${format}}`);
  return Array.from(format.matchAll(pattern), ([, count = 1, size, text = ""]) => {
    const [kind, other] = Array.from(text.matchAll(CONVERSION), (match) => match[5] ?? "").filter(
      (each) => !/^_a/i.test(each),
    );
    if (other || (kind && !/^([diuoxXc]|_[cp])$/.test(kind))) unsupported(text);
    const bytes = Number(size ?? (kind && kind in RADIXES ? 4 : 1));
    if (![1, 2, 4, 8].includes(bytes) || Number(count) > MAX_COLUMNS)
      throw new CommandError(`bad byte count in {${format}}`);
    return { count: Number(count), size: kind ? bytes : 0, text: unescapeAll(text) };
  });
}

function converted(kind: string, bytes: Buffer, size: number, offset: number): string {
  const byte = bytes[0] ?? 0;
  if (/^_a/i.test(kind)) return offset.toString(RADIXES[kind.charAt(2)]);
  if (kind === "c") return toBytewiseText(bytes);
  if (kind === "_p") return printable(bytes);
  if (kind === "_c")
    return NAMED_BYTES[byte] ?? (byte < 32 || byte > 126 ? digitsOf(byte, 8, 3) : printable(bytes));
  const value = Buffer.concat([bytes], 8).readBigUInt64LE();
  const digits = (/[di]/.test(kind) ? BigInt.asIntN(8 * size, value) : value).toString(RADIXES[kind]);
  return kind === "X" ? digits.toUpperCase() : digits;
}

/** Past the end of the input, a conversion gives blanks. The last of several repeats drops its final blank. */
function formatted(units: Unit[], row: Buffer, offset: number): string {
  let [shown, at] = ["", 0];
  for (const { count, size, text } of units)
    for (let round = 1; round <= count; round++, at += size) {
      const bytes = row.subarray(at, at + size);
      const isPast = row.length > 0 && at >= row.length;
      shown += (count > 1 && round === count ? text.replace(/\s$/, "") : text).replace(
        CONVERSION,
        (_, left, zero, width, precision = 0, kind) => {
          const value = isPast
            ? ""
            : converted(kind, bytes, size, offset + at).padStart(Number(precision), "0");
          return left
            ? value.padEnd(Number(width))
            : value.padStart(Number(width), zero && !isPast ? "0" : " ");
        },
      );
    }
  return shown;
}

const sizeOf = (units: Unit[]) => units.reduce((sum, { count, size }) => sum + count * size, 0);

export const hexdump = defineCommand(
  { options: "C|canonical b c d o x e|format= n|length= s|skip= v|no-squeezing", operands: "[FILE]..." },
  async (call, options) => {
    const typed = options.given.flatMap(([key, value]) => (key === "e" ? [value] : (FORMATS[key] ?? [])));
    const all = (typed.length ? typed : rowFormats('8/2 "%04x "')).map(unitsOf);
    const isClosing = (units: Unit[]) => units.some(({ text }) => /%[\d.]*_A/.test(text));
    const formats = all.filter((units) => !isClosing(units));
    const size = Math.max(1, ...formats.map(sizeOf));
    // A short format repeats its last unit to fill the row.
    for (const units of formats) {
      const last = units.at(-1);
      if (last?.size && last.count === 1) last.count += Math.floor((size - sizeOf(units)) / last.size);
    }
    const start = numberIn(options, "s") ?? 0;
    if (start < 0) throw new CommandError("invalid offset");
    const length = numberIn(options, "n") ?? Infinity;
    async function* joined(): Pieces {
      for (const name of inputNames(options))
        yield* isStandardInput(name) ? call.input.first(start + length) : await call.open(name);
    }
    const pieces = within(joined(), { start, end: start + length });
    const output = new PrintBuffer(call.print);
    let [previous, repeats]: [Buffer | undefined, number] = [undefined, 0];
    const end = await dump(rowsOf(pieces, size), start, output, (row, offset) => {
      repeats = !options.has("v") && previous?.equals(row) ? repeats + 1 : 0;
      previous = row;
      if (repeats) return repeats === 1 ? "*\n" : "";
      return formats.map((units) => formatted(units, row, offset)).join("");
    });
    if (end) output.add(formatted(all.findLast(isClosing) ?? [], Buffer.of(), end));
    await output.flush();
  },
);
