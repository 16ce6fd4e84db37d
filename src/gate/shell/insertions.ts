import { shellLine } from "../../core/text.ts";
import type { ShellWord, Spot } from "./words.ts";

/** Words to put into a line, beside one that was typed. */
export interface Insertion {
  side: "before" | "after";
  spot: Spot;
  words: string[];
}

/** Between backticks, which the spot does not show, these would not reach the command as they are. */
const UNSAFE = /[`\\]/;

/** Whether the parser's offsets really lead to the word. After an escape between backticks they do not. */
function isFound({ start, source, within }: Spot, line: string): boolean {
  if (!(within?.text ?? line).startsWith(source, start)) return false;
  return !within || (within.spot !== undefined && isFound(within.spot, line));
}

/** Undefined where the word's place in the line is not known, as in a script that is piped to a shell. */
export function insertion(
  line: string,
  side: Insertion["side"],
  beside: ShellWord | undefined,
  words: string[],
): Insertion | undefined {
  const spot = beside?.spot;
  return spot && isFound(spot, line) && !words.some((word) => UNSAFE.test(word))
    ? { side, spot, words }
    : undefined;
}

/** The word of `script`'s own text that holds this spot, however deep. `script` is undefined for the line itself. */
function holderIn(script: ShellWord | undefined, { within }: Spot): ShellWord | undefined {
  if (!within?.spot) return undefined;
  return within.spot.within === script ? within : holderIn(script, within.spot);
}

/** The line with its insertions. A script inside it, such as that of `sh -c`, is rewritten and quoted afresh. */
export function withInsertions(text: string, insertions: Insertion[], script?: ShellWord): string {
  const edits = insertions
    .filter(({ spot }) => spot.within === script)
    .map(({ side, spot: { start, source }, words }) =>
      side === "before"
        ? { start, length: 0, text: `${shellLine(words)} ` }
        : { start: start + source.length, length: 0, text: ` ${shellLine(words)}` },
    );
  for (const holder of new Set(insertions.map(({ spot }) => holderIn(script, spot)))) {
    if (!holder?.spot) continue;
    const inner = withInsertions(holder.text, insertions, holder);
    edits.push({ start: holder.spot.start, length: holder.spot.source.length, text: shellLine([inner]) });
  }
  return edits
    .sort((a, b) => a.start - b.start)
    .reduceRight(
      (line, edit) => line.slice(0, edit.start) + edit.text + line.slice(edit.start + edit.length),
      text,
    );
}
