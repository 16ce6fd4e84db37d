import { type Call, CommandError } from "../../call.ts";
import type { Options } from "../../options.ts";
import { defineCommand, requireOperands } from "../define.ts";
import { visible } from "./cat.ts";

const OPTIONS = "b|print-bytes l|verbose s|quiet|silent n|bytes= i|ignore-initial=";

const octal = (byte: number) => byte.toString(8).padStart(3);

async function readBoth(call: Call, options: Options, names: string[]): Promise<Buffer[]> {
  const skips = options.get("i")?.split(":") ?? options.operands.slice(2).concat("0", "0");
  if (skips.some((typed) => !/^\d+$/.test(typed))) throw new CommandError("invalid number of bytes to skip");
  const contents: Buffer[] = [];
  for (const [index, name] of names.entries()) {
    const start = Number(skips[index] ?? skips[0]);
    contents.push((await call.read(name)).subarray(start, start + (options.count("n") ?? Infinity)));
  }
  return contents;
}

export const cmp = defineCommand(
  { options: OPTIONS, operands: "FILE1 [FILE2]", failureStatus: 2 },
  async (call, options) => {
    const [first = "", second = "-"] = requireOperands(options);
    const [a = Buffer.of(), b = Buffer.of()] = await readBoth(call, options, [first, second]);
    if (options.has("s") || a.equals(b)) return Number(!a.equals(b));
    const common = Math.min(a.length, b.length);
    const named = (byte: number, width = 0) =>
      octal(byte) + (options.has("b") ? ` ${visible(String.fromCharCode(byte)).padEnd(width)}` : "");
    let shown = "";
    for (let at = 0, line = 1; at < common; at++) {
      const [left = 0, right = 0] = [a[at], b[at]];
      if (left === right) line += Number(left === 10);
      else if (options.has("l"))
        shown += `${String(at + 1).padStart(String(common).length)} ${named(left, 4)} ${named(right)}\n`;
      else {
        const unit = call.isBytewise && !options.has("b") ? "char" : "byte";
        const bytes = options.has("b") ? ` is ${named(left)} ${named(right)}` : "";
        await call.print(`${first} ${second} differ: ${unit} ${at + 1}, line ${line}${bytes}\n`);
        return 1;
      }
    }
    await call.print(shown);
    if (a.length !== b.length)
      await call.warn(
        `EOF on ${a.length < b.length ? first : second} ${common ? `after byte ${common}` : "which is empty"}`,
      );
    return 1;
  },
);
