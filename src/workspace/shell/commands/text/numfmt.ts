import { toText } from "../../bytes.ts";
import { CommandError } from "../../call.ts";
import { splitLines } from "../../input.ts";
import type { Options } from "../../options.ts";
import { defineCommand } from "../define.ts";
import { stretchesOf } from "./cut.ts";

const OPTIONS =
  "from= to= from-unit= to-unit= suffix= padding= field= d|delimiter= header=? format= round= invalid= grouping";

const LETTERS = ["", ..."KMGTPE"];
const BASES: Record<string, number> = { none: 0, auto: 1000, si: 1000, iec: 1024, "iec-i": 1024 };
const ROUNDINGS: Record<string, (value: number) => number> = {
  up: Math.ceil,
  down: Math.floor,
  "from-zero": (value) => Math.sign(value) * Math.ceil(Math.abs(value)),
  "towards-zero": Math.trunc,
  nearest: (value) => Math.sign(value) * Math.round(Math.abs(value)),
};

function chosen<Value>(options: Options, key: string, table: Record<string, Value>, usual: string): Value {
  const typed = options.get(key) ?? usual;
  if (!Object.hasOwn(table, typed)) throw new CommandError(`invalid argument '${typed}' for '--${key}'`);
  return table[typed] as Value;
}

function unitOf(options: Options, key: string): number {
  const [, digits, letter = "", binary] = /^(?=.)(\d*)([KMGT])?(i)?$/.exec(options.get(key) ?? "1") ?? [];
  if (digits === undefined) throw new CommandError(`invalid unit size: '${options.get(key)}'`);
  return Number(digits || 1) * (binary ? 1024 : 1000) ** LETTERS.indexOf(letter);
}

/** It gives undefined for what is not a number. */
function converter(options: Options): (typed: string) => string | undefined {
  const [from, to] = [chosen(options, "from", BASES, "none"), chosen(options, "to", BASES, "none")];
  const round = chosen(options, "round", ROUNDINGS, "from-zero");
  const rounded = (value: number, decimals: number) =>
    round(Number((value * 10 ** decimals).toPrecision(15))) / 10 ** decimals;
  const [, before, zero, width, precision, after] =
    /^([^%]*)%'?(0?)(-?\d*)(?:\.(\d+))?f([^%]*)$/s.exec(options.get("format") ?? "%f") ?? [];
  if (before === undefined) throw new CommandError(`invalid format '${options.get("format")}'`);
  const suffix = options.get("suffix") ?? "";
  const padding = Number((!zero && width) || (options.get("padding") ?? 0));
  const factor = unitOf(options, "from-unit") / unitOf(options, "to-unit");

  function show(value: number, typedDecimals: number): [digits: string, unit: string] {
    const decimals = Number(precision ?? typedDecimals);
    if (!to) return [(decimals ? rounded(value, decimals) : round(value)).toFixed(decimals), ""];
    let [scaled, power] = [value, 0];
    for (; Math.abs(scaled) >= to; power++) scaled /= to;
    scaled = rounded(scaled, precision ? Math.min(decimals, 3 * power) : Number(Math.abs(scaled) < 10));
    if (Math.abs(scaled) >= to) [scaled, power] = [scaled / to, power + 1];
    const unit = LETTERS[power] + (power && options.get("to") === "iec-i" ? "i" : "");
    return [scaled.toFixed(Number(precision ?? (power > 0 && Math.abs(scaled) < 10))), unit];
  }

  return (typed) => {
    const bare = suffix && typed.endsWith(suffix) ? typed.slice(0, -suffix.length) : typed;
    const [, number, fraction = "", letter = "", binary] =
      /^(-?\d+(?:\.(\d+))?)(?:([KMGTPE])(i)?)?$/.exec(bare) ?? [];
    if (!number || (letter && !from)) return undefined;
    const value = Number(number) * (binary ? 1024 : from) ** LETTERS.indexOf(letter) * factor;
    if (Math.abs(value) > (to ? 1e20 : Number.MAX_SAFE_INTEGER)) return undefined;
    const [digits, unit] = show(value, letter ? 0 : fraction.length);
    const text = digits.padStart(zero ? Number(width) : 0, "0") + unit + suffix;
    return before + (padding < 0 ? text.padEnd(-padding) : text.padStart(padding)) + after;
  };
}

export const numfmt = defineCommand({ options: OPTIONS, operands: "[NUMBER]..." }, async (call, options) => {
  const convert = converter(options);
  const onInvalid = chosen(options, "invalid", { abort: "abort", ignore: "ignore" }, "abort");
  const stretches = stretchesOf((options.get("field") ?? "1").replace(/^-$/, "1-"), false);
  const delimiter = options.get("d");

  function convertField(field: string, index: number): string {
    if (!stretches.some(([start, end]) => index >= start && index < end)) return field;
    const shown = convert(field.trim());
    if (shown === undefined && onInvalid === "abort")
      throw new CommandError(`invalid number: '${field.trim()}'`, 2);
    // In columns that blanks line up, a field keeps its width.
    const isAligned = !delimiter && !options.has("padding") && (index > 0 || /^\s/.test(field));
    return shown?.padStart(isAligned ? field.length : 0) ?? field;
  }

  const lines = options.operands.length ? options.operands : splitLines(toText(await call.readAllInput()));
  const headers = options.get("header") === "" ? 1 : (options.count("header") ?? 0);
  for (const [index, line] of lines.entries()) {
    const fields = delimiter ? line.split(delimiter) : line.split(/(?<=\S)[ \t]/);
    await call.print(`${index < headers ? line : fields.map(convertField).join(delimiter ?? " ")}\n`);
  }
});
