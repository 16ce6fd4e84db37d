// `tac`, `rev`, `fold` and `nl`. A carriage return is part of its line, as is a byte that is not text.

import { toBytewiseText, toText } from "../../bytes.ts";
import { CommandError } from "../../call.ts";
import { inWholeLines, splitLines } from "../../input.ts";
import { Pattern } from "../../patterns/pattern.ts";
import { translate } from "../../patterns/translate.ts";
import { defineCommand, inputNames } from "../define.ts";

export const tac = defineCommand(
  { options: "b|before s|separator=", operands: "[FILE]..." },
  (call, options) => {
    const separator = (options.get("s") ?? "\n") || "\0";
    return call.each(inputNames(options), async (name) => {
      const parts = toText(name === "-" ? await call.readAllInput() : await call.read(name)).split(separator);
      const records = options.has("b")
        ? parts.map((part, index) => (index ? separator + part : part))
        : parts.map((part, index) => (index < parts.length - 1 ? part + separator : part));
      await call.print(records.reverse().join(""));
    });
  },
);

export const rev = defineCommand({ options: "", operands: "[FILE]..." }, (call, options) =>
  call.each(inputNames(options), async (name) => {
    for await (const bytes of inWholeLines(await call.open(name), "\n", name))
      await call.print(toText(bytes).replace(/[^\n]+/g, (line) => [...line].reverse().join("")));
  }),
);

function columnAfter(column: number, character: string): number {
  if (character === "\t") return column + 8 - (column % 8);
  if (character === "\b") return Math.max(0, column - 1);
  return character === "\r" ? 0 : column + 1;
}

/** As in GNU's, a column is a byte. It does not wait for a line's end, which may never come. */
export const fold = defineCommand(
  { options: "b|bytes s|spaces w|#|width=", operands: "[FILE]..." },
  (call, options) => {
    const [width, breaksAtBlanks] = [options.count("w") ?? 80, options.has("s")];
    if (width < 1) throw new CommandError("invalid number of columns: '0'");
    const advance = options.has("b") ? (column: number) => column + 1 : columnAfter;
    return call.each(inputNames(options), async (name) => {
      let [held, column] = ["", 0];

      /** What is ready to be printed once this character has come. */
      function add(character: string): string {
        if (character !== "\n" && (!held || advance(column, character) <= width)) {
          held += character;
          column = advance(column, character);
          return "";
        }
        const afterBlank = Math.max(held.lastIndexOf(" "), held.lastIndexOf("\t")) + 1;
        const end = (breaksAtBlanks && character !== "\n" && afterBlank) || held.length;
        const line = `${held.slice(0, end)}\n`;
        held = held.slice(end);
        column = [...held].reduce(advance, 0);
        return character === "\n" ? line : line + add(character);
      }

      for await (const piece of await call.open(name)) {
        const ready = Array.from(toBytewiseText(piece), add).join("");
        if (ready) await call.print(ready);
      }
      if (held) await call.print(held);
    });
  },
);

const NL_OPTIONS = `b|body-numbering= n|number-format= s|number-separator= w|number-width= v|starting-line-number=
  i|line-increment=`;

function numberingTest(style: string): (line: string) => boolean {
  if (/^[atn]$/.test(style)) return (line) => style === "a" || (style === "t" && line !== "");
  if (!style.startsWith("p")) throw new CommandError(`invalid body numbering style: '${style}'`);
  const pattern = new Pattern(translate(style.slice(1), "basic").source);
  return (line) => pattern.test(line);
}

export const nl = defineCommand({ options: NL_OPTIONS, operands: "[FILE]..." }, (call, options) => {
  const isNumbered = numberingTest(options.get("b") ?? "t");
  const [format, separator] = [options.get("n") ?? "rn", options.get("s") ?? "\t"];
  const [width, step] = [options.count("w") ?? 6, options.count("i") ?? 1];
  if (!/^(ln|rn|rz)$/.test(format)) throw new CommandError(`invalid line numbering format: '${format}'`);
  const first = options.count("v") ?? 1;
  let [next, isInBody] = [first, true];

  function show(line: string): string {
    // `\:` three times starts a header, twice a body, and once a footer.
    if (/^(\\:){1,3}$/.test(line)) {
      [next, isInBody] = [first, line.length === 4];
      return "\n";
    }
    if (!isInBody || !isNumbered(line)) return `${" ".repeat(width + separator.length)}${line}\n`;
    const digits = String(next);
    next += step;
    const number =
      format === "ln" ? digits.padEnd(width) : digits.padStart(width, format === "rz" ? "0" : " ");
    return `${number}${separator}${line}\n`;
  }

  return call.each(inputNames(options), async (name) => {
    for await (const bytes of inWholeLines(await call.open(name), "\n", name))
      await call.print(splitLines(toText(bytes)).map(show).join(""));
  });
});
