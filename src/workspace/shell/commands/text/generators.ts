import { sprintf } from "sprintf-js";
import { sleep as wait } from "../../../../core/abort.ts";
import { type Command, CommandError, PrintBuffer } from "../../call.ts";
import { parseOptions } from "../../options.ts";

const SECONDS_IN: Record<string, number> = { "": 1, s: 1, m: 60, h: 3600, d: 86_400 };

export const yes: Command = {
  usage: "[TEXT]...",
  async run({ args, print }): Promise<void> {
    const line = `${args.length ? args.join(" ") : "y"}\n`;
    const lines = line.repeat(Math.ceil(2 ** 14 / line.length));
    for (;;) await print(lines);
  },
};

export const printenv: Command = {
  usage: "[NAME]...",
  async run({ args, env, print }) {
    const option = args.find((word) => word.startsWith("-"));
    if (option) throw new CommandError(`unsupported option '${option}'`, 2);
    const all = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    const values = args.length
      ? args.filter((name) => Object.hasOwn(env, name)).map((name) => env[name])
      : all;
    await print(values.map((value) => `${value}\n`).join(""));
    return Number(values.length < args.length);
  },
};

export const sleep: Command = {
  usage: "NUMBER[s|m|h|d]...",
  async run({ args, signal }) {
    if (args.length === 0) throw new CommandError("missing operand");
    const seconds = args.map((typed) => {
      const [, number, unit = ""] = /^(\d+\.?\d*|\.\d+|inf(?:inity)?)([smhd]?)$/.exec(typed) ?? [];
      if (!number) throw new CommandError(`invalid time interval '${typed}'`);
      return (number.startsWith("inf") ? Infinity : Number(number)) * (SECONDS_IN[unit] ?? 1);
    });
    await wait(1000 * seconds.reduce((sum, each) => sum + each), signal);
  },
};

const decimalsOf = (typed: string) => /\.(\d*)$/.exec(typed)?.[1]?.length ?? 0;

/** A decimal number in units of its last place, so that steps add up exactly. */
function scaled(typed: string, decimals: number): bigint {
  const plain = /^\d+e\d+$/i.test(typed) ? String(BigInt(Number(typed))) : typed.trim();
  if (!/^[+-]?(\d+\.?\d*|\.\d+)$/.test(plain))
    throw new CommandError(`invalid floating point argument: '${typed}'`);
  return BigInt(plain.replace(".", "") + "0".repeat(decimals - decimalsOf(plain)));
}

function formatter(format: string): (text: string) => string {
  const [, before, flags = "", precision = "", letter, after] =
    /^((?:[^%]|%%)*)%([-+0]*\d*)(\.\d+)?([fg])((?:[^%]|%%)*)$/s.exec(format) ?? [];
  if (!letter) throw new CommandError(`format '${format}' needs one %f or %g, and no other directive`);
  if (letter === "f")
    return (text) => sprintf(`${before}%${flags}${precision || ".6"}f${after}`, Number(text));
  const digits = Number(precision.slice(1) || 6) || 1;
  return (text) => {
    const shortest = Number(text)
      .toPrecision(digits)
      .replace(/(\.\d*?)0*(?=e|$)/, "$1")
      .replace(/\.(?=e|$)/, "");
    return sprintf(
      `${before}%${flags.replace("+", "")}s${after}`,
      shortest.replace(/e([+-])(\d)$/, "e$10$2"),
    );
  };
}

export const seq: Command = {
  usage: "[-w] [-s SEPARATOR] [-f FORMAT] [FIRST [STEP]] LAST",
  async run(call) {
    const firstNumber = call.args.findIndex(
      (word, index) => /^-?[\d.]/.test(word) && !/^-w?[sf]$/.test(call.args[index - 1] ?? ""),
    );
    const words = firstNumber < 0 ? call.args : call.args.toSpliced(firstNumber, 0, "--");
    const options = parseOptions(words, "w|equal-width s|separator= f|format=");
    const operands = options.operands.filter((word) => word !== "--");
    if (operands.length < 1 || operands.length > 3) throw new CommandError("it takes one to three numbers");
    const typed = [
      operands.length > 1 ? operands[0] : "1",
      operands.length > 2 ? operands[1] : "1",
      operands.at(-1),
    ].map(String);
    const decimals = Math.max(...typed.map(decimalsOf));
    const [first = 0n, step = 0n, last = 0n] = typed.map((each) => scaled(each, decimals));
    if (step === 0n) throw new CommandError(`invalid Zero increment value: '${typed[1]}'`);
    const shownDecimals = Math.max(...typed.slice(0, 2).map(decimalsOf));
    const plain = (value: bigint) =>
      decimals ? (Number(value) / 10 ** decimals).toFixed(shownDecimals) : String(value);
    const zeroLed = operands.filter((word) => /^0\d/.test(word)).map((word) => word.length);
    const width = options.has("w") ? Math.max(plain(first).length, plain(last).length, ...zeroLed) : 0;
    const padded = (text: string) =>
      text.length < width ? text.replace(/(?=\d)/, "0".repeat(width - text.length)) : text;
    const format = options.has("f") ? formatter(options.get("f") ?? "") : padded;
    const separator = options.get("s") ?? "\n";
    const output = new PrintBuffer(call.print);
    let value = first;
    for (; step > 0n ? value <= last : value >= last; value += step) {
      output.add((value === first ? "" : separator) + format(plain(value)));
      if (output.isFull) await output.flush();
    }
    if (value !== first) output.add("\n");
    await output.flush();
  },
};
