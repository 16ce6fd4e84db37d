// `fmt` chooses a paragraph's breaks together, by the costs that GNU's gives to them.

import { toBytewiseText } from "../../bytes.ts";
import { splitLines } from "../../input.ts";
import { defineCommand, inputNames } from "../define.ts";

const OPTIONS = "w|#|width= g|goal= s|split-only u|uniform-spacing";

const TAB_WIDTH = 8;

const COSTS = {
  line: 70 ** 2,
  sentence: 50 ** 2,
  abbreviation: 600 ** 2,
  punctuation: 40 ** 2,
  bracket: 40 ** 2,
};
const [WIDOW_COST, ORPHAN_COST] = [200 ** 2, 150 ** 2];

interface Word {
  text: string;
  /** The blanks after it. */
  gap: number;
  endsSentence: boolean;
}

/** The best way to set the words from some place on. */
interface Setting {
  cost: number;
  nextBreak: number;
  length: number;
}

const hasPeriod = (text: string) => /[.?!][)\]'"]*$/.test(text);

const indentOf = (line: string) => /^[ \t]*/.exec(line)?.[0] ?? "";
const isBlank = (line: string) => indentOf(line) === line;

function columnAfter(blanks: string, start = 0): number {
  let column = start;
  for (const blank of blanks) column += blank === "\t" ? TAB_WIDTH - (column % TAB_WIDTH) : 1;
  return column;
}

const marginOf = (line: string) => columnAfter(indentOf(line));

function wordsOf(line: string, isUniform: boolean): Word[] {
  const found = [...line.matchAll(/([^ \t]+)([ \t]*)/g)];
  let column = marginOf(line);
  return found.map(([, text = "", blanks = ""], index) => {
    const isLast = index === found.length - 1;
    const wordEnd = column + text.length;
    column = columnAfter(blanks, wordEnd);
    const endsSentence = hasPeriod(text) && (isLast || column - wordEnd > 1);
    return { text, endsSentence, gap: isLast || isUniform ? 1 + Number(endsSentence) : column - wordEnd };
  });
}

/** Of starting a line with the word at `index`. */
function breakCost(words: Word[], index: number): number {
  const [earlier, before, word] = [words[index - 2], words[index - 1], words[index]];
  let cost = COSTS.line;
  if (before && hasPeriod(before.text)) cost += before.endsSentence ? -COSTS.sentence : COSTS.abbreviation;
  else if (before && /[!-/:-@[-`{-~]$/.test(before.text)) cost -= COSTS.punctuation;
  else if (before && earlier?.endsSentence) cost += Math.floor(WIDOW_COST / (before.text.length + 2));
  if (word && /^[(['`"]/.test(word.text)) return cost - COSTS.bracket;
  const isFinal = word && (word.endsSentence || index === words.length - 1);
  return isFinal ? cost + Math.floor(ORPHAN_COST / (word.text.length + 2)) : cost;
}

function settingsOf(words: Word[], indent: number, width: number, goal: number): Setting[] {
  const settings = new Array<Setting>(words.length);
  for (let start = words.length - 1; start >= 0; start--) {
    let best: Setting = { cost: Infinity, nextBreak: start + 1, length: 0 };
    let length = indent;
    for (let next = start + 1; next <= words.length; next++) {
      length += (next > start + 1 ? (words[next - 2]?.gap ?? 0) : 0) + (words[next - 1]?.text.length ?? 0);
      if (length >= width && next > start + 1) break;
      const rest = settings[next];
      const raggedness = rest && rest.nextBreak < words.length ? (10 * (length - rest.length)) ** 2 / 2 : 0;
      const cost = rest ? (10 * (goal - length)) ** 2 + raggedness + rest.cost : 0;
      if (cost < best.cost) best = { cost, nextBreak: next, length };
    }
    settings[start] = { ...best, cost: best.cost + breakCost(words, start) };
  }
  return settings;
}

/** The blanks that lead from one column to another. A tab never stands for a single space. */
function blanksBetween(from: number, to: number, usesTabs: boolean): string {
  const lastStop = to - (to % TAB_WIDTH);
  if (!usesTabs || from + 1 >= lastStop) return " ".repeat(to - from);
  return "\t".repeat(Math.ceil((lastStop - from) / TAB_WIDTH)) + " ".repeat(to - lastStop);
}

function lineOf(words: Word[], indent: number, usesTabs: boolean): string {
  let [line, column, gap] = ["", 0, indent];
  for (const word of words) {
    line += blanksBetween(column, column + gap, usesTabs) + word.text;
    column += gap + word.text.length;
    gap = word.gap;
  }
  return `${line}\n`;
}

export const fmt = defineCommand({ options: OPTIONS, operands: "[FILE]..." }, (call, options) => {
  const typedGoal = options.count("g");
  const width = options.count("w") ?? (typedGoal === undefined ? 75 : typedGoal + 10);
  const goal = typedGoal ?? Math.floor((width * 187) / 200);

  function fill(lines: string[], usesTabs: boolean): string {
    const indent = marginOf(lines[0] ?? "");
    const words = lines.flatMap((line) => wordsOf(line, options.has("u")));
    const settings = settingsOf(words, indent, width, goal);
    let text = "";
    for (let start = 0, end = 0; start < words.length; start = end) {
      end = settings[start]?.nextBreak ?? words.length;
      text += lineOf(words.slice(start, end), indent, usesTabs);
    }
    return text || "\n";
  }

  return call.each(inputNames(options), async (name) => {
    const paragraphs: string[][] = [];
    for (const line of splitLines(toBytewiseText(await call.read(name)))) {
      const first = paragraphs.at(-1)?.[0] ?? "";
      const continues =
        !options.has("s") && !isBlank(line) && !isBlank(first) && marginOf(line) === marginOf(first);
      if (continues) paragraphs.at(-1)?.push(line);
      else paragraphs.push([line]);
    }
    // GNU's writes tabs once it has read one, and it reads the next line's indent before it prints a paragraph.
    const firstWithTab = paragraphs.findIndex((lines, index) =>
      [...lines, indentOf(paragraphs[index + 1]?.[0] ?? "")].some((line) => line.includes("\t")),
    );
    const filled = paragraphs.map((lines, index) => fill(lines, firstWithTab >= 0 && index >= firstWithTab));
    await call.print(filled.join(""));
  });
});
