import { CommandError } from "../../call.ts";
import type { Options } from "../../options.ts";
import { defineCommand } from "../define.ts";

const OPTIONS = `l|#|lines= b|bytes= C|line-bytes= n|number= a|suffix-length= d numeric-suffixes=? additional-suffix=
  e|elide-empty-files verbose`;

function amountOf(typed: string): number {
  const [, digits, unit = "", ending] = /^(\d+)(?:([kKmMG])(B|iB)?)?$/.exec(typed) ?? [];
  if (!Number(digits)) throw new CommandError(`invalid or unsupported number: '${typed}'`);
  return Number(digits) * (ending === "B" ? 1000 : 1024) ** (unit ? " KMG".indexOf(unit.toUpperCase()) : 0);
}

const lineEnd = (content: Buffer, from: number) => content.indexOf("\n", from) + 1 || content.length;

/** A set number of parts, of which some may be empty. `l/N` keeps lines whole. */
function cutInto(content: Buffer, typed: string): Buffer[] {
  const count = amountOf(typed.replace(/^l\//, ""));
  const size = Math.max(1, Math.floor(content.length / count));
  let end = 0;
  return Array.from({ length: count }, (_, index) => {
    const start = end;
    end = index === count - 1 ? content.length : Math.max(start, (index + 1) * size);
    if (typed.startsWith("l/") && end > start) end = lineEnd(content, end - 1);
    return content.subarray(start, end);
  });
}

function partsOf(content: Buffer, options: Options): Buffer[] {
  const [[way, typed] = ["l", "1000"], other] = options.given.filter(([key]) => /^[lbCn]$/.test(key));
  if (other) throw new CommandError("cannot split in more than one way");
  if (way === "n") return cutInto(content, typed);
  const amount = amountOf(typed);
  const parts: Buffer[] = [];
  for (let start = 0, end = 0; start < content.length; start = end) {
    if (way === "l")
      for (let line = 0; line < amount && end < content.length; line++) end = lineEnd(content, end);
    else end = start + amount;
    if (way === "C" && end < content.length)
      end = start + (content.subarray(start, end).lastIndexOf("\n") + 1 || amount);
    parts.push(content.subarray(start, end));
  }
  return parts;
}

/** Unless its length is set, a suffix grows when it reaches the last letter, so that the names stay in order. */
function suffixOf(index: number, options: Options): string {
  const alphabet = options.has("d", "numeric-suffixes") ? "0123456789" : "abcdefghijklmnopqrstuvwxyz";
  const base = alphabet.length;
  const first = options.get("numeric-suffixes");
  if (first && !/^\d+$/.test(first)) throw new CommandError(`invalid start value: '${first}'`);
  let [rest, length, lead] = [index + Number(first ?? 0), options.count("a") ?? 2, ""];
  while (!options.has("a", "n") && !first && rest >= (base - 1) * base ** (length - 1)) {
    rest -= (base - 1) * base ** (length++ - 1);
    lead += alphabet.at(-1);
  }
  if (rest >= base ** length) throw new CommandError("output file suffixes exhausted");
  const digits = rest.toString(base).padStart(length, "0");
  return lead + Array.from(digits, (digit) => alphabet[Number.parseInt(digit, base)]).join("");
}

export const split = defineCommand(
  { options: OPTIONS, operands: "[FILE [PREFIX]]" },
  async (call, options) => {
    const [input = "-", prefix = "x", extra] = options.operands;
    if (extra !== undefined) throw new CommandError(`extra operand '${extra}'`);
    const parts = partsOf(await call.read(input), options).filter((part) => part.length || !options.has("e"));
    const source = await call.locate(input);
    for (const [index, part] of parts.entries()) {
      const name = prefix + suffixOf(index, options) + (options.get("additional-suffix") ?? "");
      if ((await call.locate(name)) === source)
        throw new CommandError(`'${name}' would overwrite input; aborting`);
      if (options.has("verbose")) await call.print(`creating file '${name}'\n`);
      await call.write(name, part);
    }
  },
);
