// Shows what `rg` has found.

import { toBytes } from "../../bytes.ts";
import type { PrintBuffer } from "../../call.ts";
import type { Options } from "../../options.ts";
import type { Match } from "../../patterns/pattern.ts";
import { unescapeAll } from "../define.ts";
import type { Hit, Hits } from "./finder.ts";

const COLOURS = { name: "\x1b[35m", number: "\x1b[32m", match: "\x1b[1m\x1b[31m", plain: "" };

/** What is printed in one go: a hit, or a line of context. */
interface Row {
  text: string;
  /** Of its first line, from 1. */
  number: number;
  offset: number;
  /** Absent for context. */
  matches?: Match[];
  followsGap: boolean;
}

const newStats = () => ({
  searches: 0,
  searches_with_match: 0,
  bytes_searched: 0,
  matched_lines: 0,
  matches: 0,
});

const byteLength = (text: string) => toBytes(text).length;

function replaced(template: string, text: string, { start, end, groups, named }: Match): string {
  return template.replace(/\$(?:\$|\{(\w+)\}|(\w+))/g, (whole, braced, bare) => {
    const name = braced ?? bare;
    if (whole === "$$") return "$";
    if (name === "0") return text.slice(start, end);
    return (/^\d+$/.test(name) ? groups[Number(name)] : named?.[name]) ?? "";
  });
}

export class Printer {
  /** Whether more than one file may be searched. */
  hasSeveral = false;
  succeeds = false;
  #hasPrinted = false;
  readonly #total = newStats();
  readonly #before: number;
  readonly #after: number;
  readonly #hasColour: boolean;
  readonly #showsNumbers: boolean;

  constructor(
    readonly options: Options,
    readonly output: PrintBuffer,
  ) {
    const context = (key: string) =>
      options.has("passthru") ? Infinity : (options.count(key) ?? options.count("C") ?? 0);
    [this.#before, this.#after] = [context("B"), context("A")];
    this.#hasColour = /^(always|ansi)$/.test(options.get("color") ?? (options.has("p") ? "always" : ""));
    this.#showsNumbers = (options.last("n", "N") ?? options.last("column", "vimgrep", "p") ?? "N") !== "N";
  }

  get #showsNames(): boolean {
    const chosen = this.options.last("H", "I");
    return chosen ? chosen === "H" : this.hasSeveral || this.options.has("vimgrep");
  }

  get #hasHeadings(): boolean {
    return /^(heading|p)$/.test(this.options.last("heading", "no-heading", "p", "vimgrep") ?? "");
  }

  /** Takes one file. `nulAt` is where it shows itself to be binary, or -1. */
  add(name: string, found: Hits = { lines: [], hits: [] }, size: number, nulAt: number): void {
    const { options, output } = this;
    const hits = found.hits.slice(0, options.count("m"));
    const stats = {
      searches: 1,
      searches_with_match: Number(hits.length > 0),
      bytes_searched: size,
      matched_lines: hits.reduce((sum, { first, last }) => sum + last - first + 1, 0),
      matches: hits.reduce((sum, { matches }) => sum + matches.length, 0),
    };
    for (const key of Object.keys(stats) as (keyof typeof stats)[]) this.#total[key] += stats[key];
    const summary = options.last("l", "files-without-match", "c", "count-matches", "json");
    const isListed = hits.length > 0 !== (summary === "files-without-match");
    this.succeeds ||= isListed;
    if (options.has("q") || !(isListed || options.has("passthru", "include-zero"))) return;
    if (summary === "c" || summary === "count-matches") {
      const countsMatches = !options.has("v") && (summary !== "c" || options.has("o", "U"));
      output.add(`${this.#named(name, ":")}${countsMatches ? stats.matches : hits.length}\n`);
    } else if (summary === "json") this.#addJson(name, this.#rowsOf(found, hits), stats);
    else if (summary)
      output.add(isListed ? this.#paint(name, "name") + (options.has("0") ? "\0" : "\n") : "");
    else if (nulAt < 0) this.#addRows(name, this.#rowsOf(found, hits));
    else if (isListed)
      output.add(`${this.#named(name, ": ")}binary file matches (found "\\0" byte around offset ${nulAt})\n`);
  }

  end(): void {
    const stats = this.#total;
    if (this.options.has("json")) this.#addRecord("summary", { stats });
    else if (this.options.has("stats"))
      this.output.add(`
${stats.matches} matches
${stats.matched_lines} matched lines
${stats.searches_with_match} files contained matches
${stats.searches} files searched
${stats.bytes_searched} bytes searched
`);
  }

  /** The `counted` hits with their context, in which one that is over the limit still shows as a hit. */
  *#rowsOf({ lines, hits }: Hits, counted: Hit[]): Generator<Row> {
    const isShown = lines.map(() => this.#before === Infinity);
    if (this.#before < Infinity)
      for (const { first, last } of counted)
        isShown.fill(true, Math.max(0, first - this.#before), last + 1 + this.#after);
    const byLine = new Map(hits.map((hit) => [hit.first, hit]));
    const needsOffsets = this.options.has("b", "json");
    for (let index = 0, offset = 0; index < lines.length; index++) {
      const hit = byLine.get(index);
      const text = hit ? lines.slice(index, hit.last + 1).join("\n") : (lines[index] ?? "");
      if (isShown[index])
        yield { text, number: index + 1, offset, matches: hit?.matches, followsGap: !isShown[index - 1] };
      if (needsOffsets) offset += byteLength(text) + 1;
      index = hit?.last ?? index;
    }
  }

  #addRows(name: string, rows: Iterable<Row>): void {
    const { options, output } = this;
    const hasContext = this.#before + this.#after > 0 && !options.has("no-context-separator", "passthru");
    const gap = hasContext ? `${unescapeAll(options.get("context-separator") ?? "--")}\n` : "";
    let isFirst = true;
    for (const row of rows) {
      if (isFirst && this.#hasHeadings) output.add((this.#hasPrinted ? "\n" : "") + this.#named(name, "\n"));
      else if (row.followsGap && this.#hasPrinted) output.add(gap);
      [isFirst, this.#hasPrinted] = [false, true];
      const { text, matches = [] } = row;
      if (!options.has("o", "vimgrep") || matches.length === 0)
        this.#addLines(name, row, this.#marked(row), 0, matches[0]);
      else
        for (const match of matches)
          if (options.has("o")) this.#addLines(name, row, this.#shown(text, match), match.start, match);
          else this.#addLines(name, row, this.#marked(row), 0, match);
    }
  }

  /** `shown` stands for the row's text from `start` on. */
  #addLines(name: string, row: Row, shown: string, start: number, match?: Match): void {
    const { options } = this;
    const mark = unescapeAll(
      row.matches
        ? (options.get("field-match-separator") ?? ":")
        : (options.get("field-context-separator") ?? "-"),
    );
    const skipped = row.text.slice(0, start);
    const number = row.number + skipped.split("\n").length - 1;
    const field = (value: number, part: keyof typeof COLOURS = "plain") =>
      this.#paint(String(value), part) + mark;
    for (const [index, line] of shown
      .replace(/\n$/, (end) => (options.has("o") ? "" : end))
      .split("\n")
      .entries())
      this.output.add(
        (this.#hasHeadings ? "" : this.#named(name, mark)) +
          (this.#showsNumbers ? field(number + index, "number") : "") +
          (match && options.has("column", "vimgrep")
            ? field(byteLength(row.text.slice(0, match.start)) + 1)
            : "") +
          (options.has("b") ? field(row.offset + byteLength(skipped)) : "") +
          `${this.#fitted(options.has("trim") ? line.replace(/^[ \t]+/, "") : line, row)}\n`,
      );
  }

  #fitted(line: string, { matches }: Row): string {
    const most = this.options.count("M");
    // Its line break counts.
    if (!most || byteLength(line) < most) return line;
    if (this.options.has("max-columns-preview"))
      return `${[...line].slice(0, most).join("")} [... omitted end of long line]`;
    return `[Omitted long ${matches ? "matching" : "context"} line]`;
  }

  #shown(text: string, match: Match): string {
    const template = this.options.get("r");
    return this.#paint(
      template === undefined ? text.slice(match.start, match.end) : replaced(template, text, match),
      "match",
    );
  }

  #marked({ text, matches = [] }: Row): string {
    let [shown, from] = ["", 0];
    for (const match of matches)
      [shown, from] = [shown + text.slice(from, match.start) + this.#shown(text, match), match.end];
    return shown + text.slice(from);
  }

  #named(name: string, mark: string): string {
    return this.#showsNames ? this.#paint(name, "name") + (this.options.has("0") ? "\0" : mark) : "";
  }

  #paint(text: string, part: keyof typeof COLOURS): string {
    return this.#hasColour && text ? `\x1b[0m${COLOURS[part]}${text}\x1b[0m` : text;
  }

  #addRecord(type: string, data: object): void {
    this.output.add(`${JSON.stringify({ type, data })}\n`);
  }

  #addJson(name: string, rows: Iterable<Row>, stats: object): void {
    const path = { text: name };
    this.#addRecord("begin", { path });
    for (const { text, number, offset, matches } of rows) {
      const submatches = (matches ?? []).map(({ start, end }) => ({
        match: { text: text.slice(start, end) },
        start: byteLength(text.slice(0, start)),
        end: byteLength(text.slice(0, end)),
      }));
      const place = { line_number: number, absolute_offset: offset };
      this.#addRecord(matches ? "match" : "context", {
        path,
        lines: { text: `${text}\n` },
        ...place,
        submatches,
      });
    }
    this.#addRecord("end", { path, binary_offset: null, stats });
  }
}
