import { toBytes, toBytewiseText } from "../../bytes.ts";
import { CommandError } from "../../call.ts";
import { inWholeLines, splitLines } from "../../input.ts";
import { defineCommand, inputNames } from "../define.ts";

const OPTIONS =
  "b|bytes= c|characters= f|fields= d|delimiter= s|only-delimited complement output-delimiter= z|zero-terminated n";

/** Stretches from a first place up to, but not including, a last. They count from 0, are in order, and do not overlap. */
type Stretch = [start: number, end: number];

export function stretchesOf(list: string, isComplement: boolean): Stretch[] {
  const typed = list.split(/[, \t]/).map((part): Stretch => {
    const [, from, dash, to] = /^(?=.*\d)(\d*)(-?)(\d*)$/.exec(part) ?? [];
    const [first, last] = [Number(from || 1), dash ? Number(to || Infinity) : Number(from)];
    if (from === undefined || first < 1 || last < first)
      throw new CommandError(`invalid list '${list}'. Places are numbered from 1.`);
    return [first - 1, last];
  });
  const merged: Stretch[] = [];
  for (const stretch of typed.sort(([a], [b]) => a - b)) {
    const last = merged.at(-1);
    if (last && stretch[0] < last[1]) last[1] = Math.max(last[1], stretch[1]);
    else merged.push(stretch);
  }
  return isComplement
    ? [...merged, [Infinity] as const].map(([start], index) => [merged[index - 1]?.[1] ?? 0, start])
    : merged;
}

/** As in GNU's, `-c` counts bytes. */
export const cut = defineCommand({ options: OPTIONS, operands: "[FILE]..." }, async (call, options) => {
  const [chosen, other] = options.given.filter(([key]) => /^[bcf]$/.test(key));
  if (!chosen || other) throw new CommandError("give one list of bytes, characters, or fields");
  const bytewise = (text: string | undefined) => text && toBytewiseText(toBytes(text));
  const delimiter = chosen[0] === "f" ? (bytewise(options.get("d")) ?? "\t") || "\0" : "";
  if (delimiter.length > 1) throw new CommandError("the delimiter must be a single character");
  if (!delimiter && options.has("d", "s")) throw new CommandError("-d and -s apply only to fields");
  const stretches = stretchesOf(chosen[1], options.has("complement"));
  const [joiner, separator, dropsPlain] = [
    bytewise(options.get("output-delimiter")) ?? delimiter,
    options.has("z") ? "\0" : "\n",
    options.has("s"),
  ];
  function select(line: string): string {
    if (!delimiter)
      return (
        stretches
          .map((stretch) => line.slice(...stretch))
          .filter(Boolean)
          .join(joiner) + separator
      );
    const fields = line.split(delimiter);
    if (fields.length === 1) return dropsPlain ? "" : line + separator;
    return stretches.flatMap((stretch) => fields.slice(...stretch)).join(joiner) + separator;
  }
  await call.each(inputNames(options), async (name) => {
    // With line breaks between the fields, a file is one record.
    if (delimiter === separator)
      return call.print(select(splitLines(toBytewiseText(await call.read(name)), separator).join(separator)));
    for await (const bytes of inWholeLines(await call.open(name), separator, name))
      await call.print(splitLines(toBytewiseText(bytes), separator).map(select).join(""));
  });
});
