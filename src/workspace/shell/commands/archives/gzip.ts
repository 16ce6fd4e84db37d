import { basename } from "node:path";
import { Readable } from "node:stream";
import { createGunzip, createGzip } from "node:zlib";
import { errorCode, messageOf } from "../../../../core/errors.ts";
import type { Pieces } from "../../../../program/doors.ts";
import { toBytes } from "../../bytes.ts";
import { type Call, type Command, CommandError, isStream } from "../../call.ts";
import { Input } from "../../input.ts";
import { type Options, parseOptions } from "../../options.ts";
import { below, defineCommand, inputNames } from "../define.ts";
import { GREP_OPTIONS } from "../text/grep.ts";

const OPTIONS = `c|stdout|to-stdout d|decompress|uncompress f|force k|keep n|no-name q|quiet r|recursive t|test
  l|list v|verbose S|suffix= #= fast best`;

const SIGNATURE_BYTES = 2;
const HEADER_BYTES = 10;
/** A flag in the header. */
const HOLDS_NAME = 8;

export const isGzip = (bytes: Uint8Array): boolean => bytes[0] === 0x1f && bytes[1] === 0x8b;

export async function* throughZlib(pieces: Pieces, way: "pack" | "unpack", name: string, level?: number) {
  const zlib = way === "pack" ? createGzip({ level }) : createGunzip();
  const source = Readable.from(pieces, { highWaterMark: 1 }).on("error", (error) => zlib.destroy(error));
  try {
    yield* source.pipe(zlib) as AsyncIterable<Uint8Array>;
  } catch (error) {
    if (!errorCode(error)?.startsWith("Z_")) throw error;
    throw new CommandError(`${name}: not in gzip format, or damaged (${messageOf(error)})`);
  } finally {
    source.destroy();
  }
}

/** A packed file with its name and time, which zlib leaves out of the header. */
async function* labelled(packed: Pieces, name: string, timeMs = 0): AsyncGenerator<Uint8Array> {
  let isFirst = true;
  for await (const piece of packed) {
    if (isFirst) {
      const header = Buffer.concat([piece.subarray(0, HEADER_BYTES), toBytes(`${basename(name)}\0`)]);
      header[3] = HOLDS_NAME;
      header.writeUInt32LE((timeMs / 1000) >>> 0, 4);
      yield Buffer.concat([header, piece.subarray(HEADER_BYTES)]);
    } else yield piece;
    isFirst = false;
  }
}

/** Unpacked if it is packed, and else as it is. */
export async function* plainOf(pieces: Pieces, name: string): AsyncGenerator<Uint8Array> {
  const iterator = pieces[Symbol.asyncIterator]();
  const input = Input.from(iterator);
  try {
    yield* isGzip(await input.peek(SIGNATURE_BYTES)) ? throughZlib(input, "unpack", name) : input;
  } finally {
    await iterator.return?.();
  }
}

function targetOf(name: string, options: Options): string {
  const suffix = options.get("S") || ".gz";
  if (!options.has("d")) {
    if (name.endsWith(suffix)) throw new CommandError(`${name} already has ${suffix} suffix -- unchanged`);
    return name + suffix;
  }
  if (name.endsWith(".tgz")) return name.replace(/tgz$/, "tar");
  if (!name.endsWith(suffix)) throw new CommandError(`${name}: unknown suffix -- ignored`, 2);
  return name.slice(0, -suffix.length);
}

async function convert(call: Call, options: Options, name: string): Promise<void> {
  const replaces = !isStream(name) && !options.has("c", "t");
  const info =
    name === "-" ? undefined : await call.describe(name, replaces && !options.has("f") ? "lstat" : "stat");
  if (info?.kind === "directory" && options.has("r")) {
    const entries = (await call.files.list(await call.locate(name))).filter(
      (entry) =>
        entry.kind === "directory" ||
        entry.name.endsWith(options.get("S") || ".gz") === options.has("d", "t"),
    );
    const names = entries.map((entry) => below(name, entry.name));
    return call.each(names, (each) => convert(call, options, each));
  }
  if (info && info.kind !== "file") throw new CommandError(`${name} is a ${info.kind} -- ignored`, 2);
  const level = Math.min(9, options.count("#") ?? (options.has("best") ? 9 : options.has("fast") ? 1 : 6));
  async function converted(): Promise<Pieces> {
    const pieces = await call.open(name);
    if (options.has("d") && options.has("f") && !replaces) return plainOf(pieces, name);
    if (options.has("d", "t")) return throughZlib(pieces, "unpack", name);
    const packed = throughZlib(pieces, "pack", name, level);
    return isStream(name) || options.has("n") ? packed : labelled(packed, name, info?.modifiedMs);
  }
  if (!replaces) return call.writeStream(options.has("t") ? "/dev/null" : "/dev/stdout", await converted());
  const target = targetOf(name, options);
  const path = await call.locate(target);
  const existing = await call.files.lstat(path);
  if (existing && !options.has("f")) throw new CommandError(`${target} already exists; not overwritten`, 2);
  if (existing?.kind === "link") await call.files.remove(path);
  await call.files.writeStream(path, await converted());
  await call.files.setInfo(path, { mode: info?.mode, modifiedMs: info?.modifiedMs });
  if (!options.has("k")) await call.files.remove(await call.locate(name));
  if (options.has("v")) await call.warn(`${name} -> ${target}`);
}

/** The table of `-l`. The ratio leaves out the header and the trailer. */
async function list(call: Call, options: Options): Promise<void> {
  const total = { packed: 0, size: 0, overhead: 0 };
  const row = (...cells: [string | number, string | number, string, string]) =>
    call.print(
      `${String(cells[0]).padStart(19)} ${String(cells[1]).padStart(19)} ${cells[2].padStart(6)} ${cells[3]}\n`,
    );
  const show = ({ packed, size, overhead }: typeof total, name: string) =>
    row(packed, size, `${(size && (100 * (size - packed + overhead)) / size).toFixed(1)}%`, name);
  await call.each(inputNames(options), async (name) => {
    const bytes = await call.read(name);
    if (!isGzip(bytes) || bytes.length < 18) throw new CommandError(`${name}: not in gzip format`);
    if (!total.packed && !options.has("q"))
      await row("compressed", "uncompressed", "ratio", "uncompressed_name");
    const holdsName = bytes.readUInt8(3) & HOLDS_NAME;
    const [packed, size] = [bytes.length, bytes.readUInt32LE(bytes.length - 4)];
    const overhead = 8 + (holdsName ? bytes.indexOf(0, HEADER_BYTES) + 1 : HEADER_BYTES);
    await show(
      { packed, size, overhead },
      name === "-" ? "stdout" : name.replace(/\.gz$/, "").replace(/\.tgz$/, ".tar"),
    );
    Object.assign(total, { packed: total.packed + packed, size: total.size + size, overhead });
  });
  if (options.operands.length > 1 && !options.has("q")) await show(total, "(totals)");
}

/** `implied` are the options that the command's name stands for. */
export const gzip = (...implied: string[]): Command =>
  defineCommand({ options: OPTIONS, operands: "[FILE]..." }, (call, options) => {
    for (const key of implied) options.given.push([key, ""]);
    if (options.has("l")) return list(call, options);
    return call.each(inputNames(options), (name) => convert(call, options, name));
  });

export const zgrep: Command = {
  failureStatus: 2,
  async run(call) {
    const options = parseOptions(call.args, GREP_OPTIONS);
    const patterns = options.operands.splice(0, options.has("e", "f") ? 0 : 1);
    const names = inputNames(options);
    const flags = options.given.flatMap(([key, value]) => {
      if (key === "#") return `-${value}`;
      if (key.length > 1) return value ? `--${key}=${value}` : `--${key}`;
      return value || key === "e" ? [`-${key}`, value] : `-${key}`;
    });
    const statuses: number[] = [];
    await call.each(names, async (name) => {
      const pieces = plainOf(await call.open(name), name);
      const input = Input.from(pieces);
      const naming = [`--label=${name}`, ...(names.length > 1 ? ["-H"] : [])];
      const words = ["grep", ...naming, ...flags, "--", ...patterns];
      statuses.push(await call.run(words, { input }).finally(() => pieces.return(undefined)));
    });
    return call.status || (statuses.find((status) => status > 1) ?? Math.min(...statuses));
  },
};
