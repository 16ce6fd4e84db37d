import { wholeLines } from "../../../../core/hunks.ts";
import { toBytes, toText } from "../../bytes.ts";
import { CommandError } from "../../call.ts";
import { Pattern } from "../../patterns/pattern.ts";
import { translate } from "../../patterns/translate.ts";
import { defineCommand, requireOperands, unsupported } from "../define.ts";

const OPTIONS = "f|prefix= b|suffix-format= n|digits= s|q|quiet|silent z|elide-empty-files";

/** The text before each place that the patterns name, and then the rest. What a `%PATTERN%` passes is left out. */
function sectionsOf(lines: string[], patterns: string[]): string[] {
  const sections: string[] = [];
  let [start, searched] = [0, 0];

  /** Whether there was such a place. */
  function cut(typed: string, round: number): boolean {
    const [, mark, source = "", offset = "0"] = /^([/%])(.*)\1([-+]?\d+)?$/s.exec(typed) ?? [];
    if (!mark && !/^[1-9]\d*$/.test(typed)) throw new CommandError(`'${typed}': invalid pattern`);
    let end = Number(typed) * round - 1;
    if (mark) {
      const pattern = new Pattern(translate(source, "basic").source);
      let found = Math.max(start, searched);
      while (found < lines.length && !pattern.test(lines[found]?.replace(/\n$/, "") ?? "")) found++;
      if (found === lines.length) return false;
      end = found + Number(offset);
      searched = found + 1;
    }
    if (end < start || end > lines.length - Number(!mark))
      throw new CommandError(`'${typed}': line number out of range`);
    if (mark !== "%") sections.push(lines.slice(start, end).join(""));
    start = end;
    return true;
  }

  for (let typed = patterns.shift(); typed !== undefined; typed = patterns.shift()) {
    const repeat = /^\{(\d+|\*)\}$/.exec(patterns[0] ?? "")?.[1];
    if (repeat) patterns.shift();
    for (let round = 1; repeat === "*" || round <= 1 + Number(repeat ?? 0); round++) {
      if (cut(typed, round)) continue;
      if (repeat !== "*") throw new CommandError(`'${typed}': match not found`);
      if (typed.startsWith("%")) return sections;
      break;
    }
  }
  return [...sections, lines.slice(start).join("")];
}

export const csplit = defineCommand(
  { options: OPTIONS, operands: "FILE PATTERN..." },
  async (call, options) => {
    const [name = "", ...patterns] = requireOperands(options, 2);
    const format = options.get("b") ?? `%0${options.count("n") ?? 2}d`;
    const [, before, width, after] = /^([^%]*)%(0\d*)?d([^%]*)$/.exec(format) ?? unsupported(format);
    const lines = wholeLines(toText(await call.read(name)));
    const sections = sectionsOf(lines, patterns).filter((section) => section || !options.has("z"));
    for (const [index, section] of sections.entries()) {
      const number = String(index).padStart(Number(width ?? 0), "0");
      await call.write(`${options.get("f") ?? "xx"}${before}${number}${after}`, section);
      if (!options.has("s")) await call.print(`${toBytes(section).length}\n`);
    }
  },
);
