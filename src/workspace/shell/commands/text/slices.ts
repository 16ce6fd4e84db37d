// `head` and `tail`. Neither reads more of a file than it needs.

import type { Pieces } from "../../../../program/doors.ts";
import { gather, within } from "../../../resources/pieces.ts";
import { isMissingFile } from "../../../resources/resource.ts";
import { asBuffer } from "../../bytes.ts";
import { type Call, type Command, CommandError, isStandardInput, isStream } from "../../call.ts";
import type { Options } from "../../options.ts";
import { defineCommand, inputNames } from "../define.ts";

const OPTIONS = "n|lines|#= c|bytes= q|quiet|silent v|verbose z|zero-terminated";
const FIRST_STEP_BYTES = 2 ** 16;
const MAX_STEP_BYTES = 2 ** 23;

/** A number of lines, which end at `separator`, or else of bytes. */
interface Amount {
  sign: string;
  count: number;
  separator?: number;
}

function amountOf(options: Options): Amount {
  const key = options.last("n", "c") ?? "n";
  const typed = options.get(key) ?? "10";
  const [, sign = "", digits, prefix = "", suffix] =
    /^\s*([+-]?)(\d+)(?:(b|[kKmMGT])(B|iB)?)?$/.exec(typed) ?? [];
  if (!digits) throw new CommandError(`invalid number of ${key === "n" ? "lines" : "bytes"}: '${typed}'`);
  const unit = prefix === "b" ? 512 : (suffix === "B" ? 1000 : 1024) ** " KMGT".indexOf(prefix.toUpperCase());
  return {
    sign,
    count: Number(digits) * unit,
    separator: key === "c" ? undefined : options.has("z") ? 0 : 10,
  };
}

/** Takes up to `count` units from the start of a piece. */
function fromStart(piece: Uint8Array, count: number, separator?: number): { end: number; taken: number } {
  if (separator === undefined)
    return { end: Math.min(count, piece.length), taken: Math.min(count, piece.length) };
  const bytes = asBuffer(piece);
  let [end, taken] = [0, 0];
  for (; taken < count; taken++) {
    end = bytes.indexOf(separator, end) + 1;
    if (end === 0) return { end: piece.length, taken };
  }
  return { end, taken };
}

/** Goes back over up to `count` separators from `end`. `start` is after the last of them. */
function fromEnd(
  bytes: Buffer,
  end: number,
  count: number,
  separator: number,
): { start: number; taken: number } {
  let [at, taken] = [end, 0];
  for (; taken < count; taken++) {
    at = at === 0 ? -1 : bytes.lastIndexOf(separator, at - 1);
    if (at < 0) break;
  }
  return { start: at + 1, taken };
}

/** Where the last units start. A final separator ends the last line, and starts none. */
function startOfLast(bytes: Buffer, { count, separator }: Amount): number {
  if (separator === undefined || count === 0) return Math.max(0, bytes.length - count);
  return fromEnd(bytes, Math.max(0, bytes.length - 1), count, separator).start;
}

/** Passes on all but the last units as it goes, and resolves to those. */
async function holdBack(
  pieces: Pieces,
  amount: Amount,
  pass: (bytes: Buffer) => Promise<void>,
): Promise<Buffer> {
  let held: Uint8Array[] = [];
  let [heldBytes, keptBytes] = [0, 0];
  async function trim(): Promise<Buffer> {
    const bytes = Buffer.concat(held);
    const start = startOfLast(bytes, amount);
    await pass(bytes.subarray(0, start));
    held = [bytes.subarray(start)];
    heldBytes = keptBytes = bytes.length - start;
    return bytes.subarray(start);
  }
  for await (const piece of pieces) {
    held.push(piece);
    heldBytes += piece.length;
    if (heldBytes > 2 * keptBytes + FIRST_STEP_BYTES) await trim();
  }
  return trim();
}

async function printHead(call: Call, name: string, amount: Amount): Promise<void> {
  const { sign, count, separator } = amount;
  if (sign === "-") {
    const unused = await holdBack(await call.open(name), amount, call.print);
    if (isStandardInput(name) && call.input.isFile) call.input.unread(unused);
    return;
  }
  const pieces = await call.open(name, separator === undefined ? { end: count } : {});
  let wanted = count;
  if (wanted === 0) return;
  for await (const piece of pieces) {
    const { end, taken } = fromStart(piece, wanted, separator);
    await call.print(piece.subarray(0, end));
    wanted -= taken;
    if (wanted > 0) continue;
    if (isStandardInput(name)) call.input.unread(piece.subarray(end));
    return;
  }
}

/** The offset of a file's last lines, found by reading from its end. */
async function offsetOfLast(
  call: Call,
  name: string,
  size: number,
  { count, separator }: Amount,
): Promise<number> {
  if (separator === undefined || count === 0) return Math.max(0, size - count);
  let wanted = count;
  for (let end = size - 1, step = FIRST_STEP_BYTES; end > 0; step = Math.min(4 * step, MAX_STEP_BYTES)) {
    const from = Math.max(0, end - step);
    const bytes = await gather(await call.open(name, { start: from, end }), name);
    const { start, taken } = fromEnd(bytes, bytes.length, wanted, separator);
    wanted -= taken;
    if (wanted === 0) return from + start;
    end = from;
  }
  return 0;
}

async function* skipping(pieces: Pieces, count: number, separator: number): Pieces {
  let unwanted = count;
  for await (const piece of pieces) {
    const { end, taken } = fromStart(piece, unwanted, separator);
    unwanted -= taken;
    yield piece.subarray(end);
  }
}

async function tailOf(call: Call, name: string, amount: Amount): Promise<Pieces | Uint8Array[]> {
  const { sign, count, separator } = amount;
  const skipped = Math.max(0, count - 1);
  if (sign === "+" && separator !== undefined) return skipping(await call.open(name), skipped, separator);
  if (sign === "+")
    return isStream(name)
      ? within(await call.open(name), { start: skipped })
      : call.open(name, { start: skipped });
  const size = isStream(name) ? undefined : (await call.describe(name)).size;
  if (size === undefined) return [await holdBack(await call.open(name), amount, async () => {})];
  return call.open(name, { start: await offsetOfLast(call, name, size, amount) });
}

const unreadable = (name: string, failure: unknown) =>
  isMissingFile(failure) ? `cannot open '${name}' for reading` : `error reading '${name}'`;

function slicing(
  printSlice: (call: Call, name: string, amount: Amount) => Promise<void>,
  isTail = false,
): Command {
  return defineCommand({ options: OPTIONS, operands: "[FILE]..." }, async (call, options) => {
    if (isTail && /^\+\d+$/.test(call.args[0] ?? ""))
      options.given.push(["n", options.operands.shift() ?? ""]);
    if (isTail && /^-\d+$/.test(call.args[0] ?? "") && options.operands.length > 1)
      throw new CommandError(
        `option used in invalid context -- ${call.args[0]?.charAt(1)}. Use -n with several files.`,
      );
    const amount = amountOf(options);
    const names = inputNames(options);
    const hasHeadings = (options.last("q", "v") ?? (names.length > 1 ? "v" : "q")) === "v";
    let gap = "";
    await call.each(
      names,
      async (name) => {
        if (hasHeadings && name !== "-") await call.describe(name);
        if (hasHeadings) await call.print(`${gap}==> ${name === "-" ? "standard input" : name} <==\n`);
        gap = "\n";
        await printSlice(call, name, amount);
      },
      unreadable,
    );
  });
}

export const head = slicing(printHead);

export const tail = slicing(async (call, name, amount) => {
  for await (const piece of await tailOf(call, name, amount)) await call.print(piece);
}, true);
