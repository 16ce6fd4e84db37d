import chalk from "chalk";
import type { Token } from "marked";
import { blocksOf, indented, renderBlock } from "./markdown.ts";
import { BLANK, linesOf, safe, type TranscriptLine } from "./style.ts";

/** A paragraph's last two lines may still turn out to be the head of a table. */
const UNSETTLED_LINES = 2;

/** Text that is arriving. Its lines are handed over once nothing that follows can change them. */
export class Passage {
  /** From the start of the first block that is not finished. */
  #source = "";
  /** How many lines of that block have been handed over. */
  #taken = 0;
  #hasBegun = false;
  #unsettled: TranscriptLine[] = [];
  #renderedLength = 0;

  constructor(
    readonly kind: "text" | "reasoning",
    readonly redact: (text: string) => string,
  ) {}

  /** What belongs in the live region, as of the last `take`. */
  get unsettled(): TranscriptLine[] {
    return this.#unsettled;
  }

  add(text: string): void {
    this.#source += text;
  }

  /** The lines that have settled since the last call. At the end, that is all of them. */
  take(width: number, isEnd = false): TranscriptLine[] {
    if (!isEnd && this.#source.length === this.#renderedLength) return [];
    const blocks = this.#blocks();
    const open = isEnd
      ? blocks.length
      : Math.max(
          0,
          blocks.findLastIndex(({ type }) => type !== "space"),
        );
    const settled = blocks.slice(0, open).flatMap((block) => this.#finish(block, width));
    this.#source = this.#source.slice(blocks.slice(0, open).reduce((sum, { raw }) => sum + raw.length, 0));
    this.#renderedLength = this.#source.length;

    const block = blocks[open];
    const lines = block ? this.#render(block, width) : [];
    const ready = block?.type === "table" ? 0 : lines.length - UNSETTLED_LINES;
    const taken = Math.max(this.#taken, ready);
    settled.push(...lines.slice(this.#taken, taken));
    this.#taken = taken;
    this.#unsettled = lines.slice(taken);
    return settled;
  }

  #blocks(): Token[] {
    // Blocks are measured by their source, in which the lexer would change line ends.
    this.#source = this.redact(this.#source).replace(/\r\n|\r(?!$)/g, "\n");
    if (this.kind === "text") return blocksOf(this.#source.replace(/\r$/, ""));
    return this.#source.split(/(?<=\n\n)(?=\S)/).map((raw) => ({ type: "thought", raw }));
  }

  #finish(block: Token, width: number): TranscriptLine[] {
    const lines = this.#render(block, width);
    if (lines.length === 0) return [];
    const rest = lines.slice(this.#taken);
    this.#taken = 0;
    this.#hasBegun = true;
    return rest;
  }

  #render(block: Token, width: number): TranscriptLine[] {
    const thought = () => (block.raw.trim() ? linesOf(chalk.dim.italic(safe(block.raw.trim()))) : []);
    const lines = this.kind === "text" ? renderBlock(block, width - 2) : thought();
    const mark = this.kind === "text" ? "● " : chalk.dim("∴ ");
    return lines.length ? [BLANK, ...indented(lines, this.#hasBegun ? "  " : mark)] : [];
  }
}
