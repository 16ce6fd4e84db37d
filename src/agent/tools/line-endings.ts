import { diffArrays } from "diff";

export type LineEnding = "\n" | "\r\n";

const endingsIn = (text: string) => (text.match(/\r?\n/g) ?? []) as LineEnding[];

export function usualEnding(text: string): LineEnding {
  const endings = endingsIn(text);
  return 2 * endings.filter((ending) => ending === "\r\n").length > endings.length ? "\r\n" : "\n";
}

/** For each new line, the ending of the old line that it keeps or replaces. */
function inheritedEndings(before: string, lines: string[]): (LineEnding | undefined)[] {
  const old = endingsIn(before);
  const inherited: (LineEnding | undefined)[] = [];
  let position = 0;
  let replaced: LineEnding[] = [];
  for (const { added, removed, count } of diffArrays(before.split(/\r?\n/), lines, { timeout: 2000 }) ?? []) {
    const endings = added ? replaced : old.slice(position, position + count);
    if (!added) position += count;
    if (!removed) for (let line = 0; line < count; line++) inherited.push(endings[line]);
    replaced = removed ? endings : [];
  }
  return inherited;
}

/** Models write LF. This gives `after` the endings that `before` had, and `usual` to lines that are new. */
export function restoreEndings(before: string, after: string, usual: LineEnding): string {
  if (after.includes("\r\n")) return after;
  if (endingsIn(before).every((ending) => ending === usual)) return after.replaceAll("\n", usual);
  const lines = after.split("\n");
  const endings = inheritedEndings(before, lines);
  return lines
    .map((line, index) => (index < lines.length - 1 ? line + (endings[index] ?? usual) : line))
    .join("");
}
