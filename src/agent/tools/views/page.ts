import { cut, plural } from "../../../core/text.ts";
import type { LineSpan } from "../../../sessions/entry.ts";

/** The part of a file that Read is asked for, in lines, cells or pages. */
export interface ReadRange {
  offset?: number;
  limit?: number;
}

export const MAX_LINE_LENGTH = 2000;

export const LINE_FEED = 0x0a;

export function countLineEnds(chunk: Buffer): number {
  let count = 0;
  for (let at = chunk.indexOf(LINE_FEED); at >= 0; at = chunk.indexOf(LINE_FEED, at + 1)) count++;
  return count;
}

/** Collects a range of numbered lines from text that arrives in pieces, in fixed memory. */
export class Page {
  readonly lines: string[] = [];
  /** The lines that are given uncut. */
  readonly spans: LineSpan[] = [];
  /** The number of the line being read. */
  number = 1;
  isFull = false;
  #start = "";
  #length = 0;
  /** A line that is asked for alone may fill the page. */
  readonly #widest: number;

  constructor(
    readonly first: number,
    readonly limit: number,
    private room: number,
  ) {
    this.#widest = limit === 1 ? Math.max(room, MAX_LINE_LENGTH) : MAX_LINE_LENGTH;
  }

  add(text: string): void {
    for (const [index, piece] of text.split("\n").entries()) {
      if (index > 0) this.#endLine();
      if (this.#length <= this.#widest) this.#start += piece.slice(0, this.#widest + 1);
      this.#length += piece.length;
    }
  }

  /** Passes over a piece of UTF-8 that ends before the first line, without decoding it. Says whether it did. */
  skip(chunk: Buffer): boolean {
    const lines = countLineEnds(chunk);
    if (this.number + lines >= this.first) return false;
    this.number += lines;
    this.#length = chunk.at(-1) === LINE_FEED ? 0 : 1;
    return true;
  }

  /** Returns the number of lines seen. */
  end(): number {
    if (this.#length > 0) this.#endLine();
    const total = this.number - 1;
    const span = this.spans.at(-1);
    if (span?.last === total) span.last = undefined;
    return total;
  }

  #endLine(): void {
    if (this.number >= this.first && !this.isFull) this.#keep();
    this.number++;
    this.#start = "";
    this.#length = 0;
  }

  #keep(): void {
    const isHeldWhole = this.#start.length === this.#length;
    const text = isHeldWhole ? this.#start.replace(/\r$/, "") : this.#start;
    const fits = text.length <= this.#widest && Buffer.byteLength(text) < this.room;
    const shown = isHeldWhole && fits ? text : cut(text, MAX_LINE_LENGTH);
    const missing = (isHeldWhole ? text.length : this.#length) - shown.length;
    const advice = this.limit === 1 ? "Use" : "Read it alone with limit 1, or use";
    const note = ` [line cut: ${plural(missing, "more character")}. ${advice} Grep to see the text around a match]`;
    const line = `${this.number}\t${shown}${missing ? note : ""}`;
    this.room -= Buffer.byteLength(line) + 1;
    const isKept = this.room >= 0 || this.lines.length === 0;
    if (isKept) this.lines.push(line);
    if (isKept && fits && !missing) this.#countAsShown();
    this.isFull = this.room <= 0 || this.lines.length >= this.limit;
  }

  #countAsShown(): void {
    const span = this.spans.at(-1);
    if (span?.last === this.number - 1) span.last = this.number;
    else this.spans.push({ first: this.number, last: this.number });
  }
}
