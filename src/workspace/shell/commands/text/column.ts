import stringWidth from "string-width";
import { CommandError } from "../../call.ts";
import { literal } from "../../patterns/translate.ts";
import { defineCommand, inputNames } from "../define.ts";

const OPTIONS =
  "t|table s|separator= o|output-separator= c|output-width= x|fillrows N|table-columns= R|table-right=";

function asTable(lines: string[], separators: string | undefined, gap: string, onRight: number[]): string[] {
  const splitter = separators ? new RegExp([...separators].map(literal).join("|"), "u") : /[ \t]+/;
  const rows = lines.map((line) => (separators ? line : line.trim()).split(splitter));
  const widths: number[] = [];
  for (const row of rows)
    for (const [index, cell] of row.entries())
      widths[index] = Math.max(widths[index] ?? 0, stringWidth(cell));
  function padded(cell: string, index: number): string {
    const blanks = " ".repeat((widths[index] ?? 0) - stringWidth(cell));
    if (onRight.includes(index + 1)) return blanks + cell;
    return index === widths.length - 1 ? cell : cell + blanks;
  }
  return rows.map((row) => widths.map((_, index) => padded(row[index] ?? "", index)).join(gap));
}

function inColumns(items: string[], lineWidth: number, fillsRows: boolean): string[] {
  const tabsOf = (text: string) => Math.floor(stringWidth(text) / 8);
  const tabs = items.reduce((most, item) => Math.max(most, tabsOf(item)), 0) + 1;
  const columns = Math.max(1, Math.floor(lineWidth / (8 * tabs)));
  const height = Math.ceil(items.length / columns);
  return Array.from({ length: height }, (_, row) => {
    const cells = Array.from(
      { length: columns },
      (_, index) => items[fillsRows ? row * columns + index : index * height + row] ?? "",
    );
    return cells
      .map((cell) => cell + "\t".repeat(tabs - tabsOf(cell)))
      .join("")
      .replace(/\t+$/, "");
  });
}

export const column = defineCommand({ options: OPTIONS, operands: "[FILE]..." }, async (call, options) => {
  if (options.has("t") && options.has("x")) throw new CommandError("-t and -x cannot be combined");
  let lines: string[] = [];
  await call.each(inputNames(options), async (name) => {
    lines = lines.concat((await call.readLines(name)).filter((line) => line.trim()));
  });
  const headings = options.get("N")?.split(",");
  if (headings && options.has("t") && lines.length)
    lines.unshift(headings.join(options.get("s")?.charAt(0) ?? " "));
  const onRight = (options.get("R")?.split(",") ?? []).map(
    (name) => Number(name) || (headings?.indexOf(name) ?? -1) + 1,
  );
  if (onRight.some((number) => number < 1))
    throw new CommandError(`undefined column in '${options.get("R")}'`);
  const shown = options.has("t")
    ? asTable(lines, options.get("s"), options.get("o") ?? "  ", onRight)
    : inColumns(lines, options.count("c") ?? 80, options.has("x"));
  await call.print(shown.map((line) => `${line}\n`).join(""));
});
