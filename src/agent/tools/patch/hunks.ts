// Finds where a patch's hunks go in a file. They come in the file's order, each after the one before.

import type { Replacement } from "../matching/file-text.ts";
import { changesOnlyBlanks, fitLines, splitText, withoutBlanks } from "../matching/lines.ts";
import { listNumbers, nearestLines } from "../matching/misses.ts";
import type { PatchHunk } from "./parse.ts";

/** Models type plain quotes, dashes and spaces for typographic ones. */
const withPlainSigns = (line: string) =>
  withoutBlanks(
    line
      .replace(/[‘’]/g, "'")
      .replace(/[“”]/g, '"')
      .replace(/[‐-―−]/g, "-")
      .replace(/[\u2000-\u200a\u00a0\u202f]/g, " "),
  );

/** The ways to compare lines, strictest first. */
const SPELLINGS = [(line: string) => line, withoutBlanks, withPlainSigns];

/** A file's lines, in each of those spellings once it is needed. */
class FileLines {
  readonly #spelled: string[][] = [];

  constructor(readonly lines: string[]) {}

  /** Where `wanted` starts, from the line `first` on, by the strictest spelling that finds it. */
  find(wanted: string[], first: number): number[] {
    for (const [level, spell] of SPELLINGS.entries()) {
      this.#spelled[level] ??= this.lines.map(spell);
      const [lines, sought] = [this.#spelled[level], wanted.map(spell)];
      const starts: number[] = [];
      for (let at = first; at + sought.length <= lines.length; at++)
        if (sought.every((line, offset) => lines[at + offset] === line)) starts.push(at);
      if (starts.length > 0) return starts;
    }
    return [];
  }

  /** An anchor is a whole line or, failing that, a part of one. Below zero if there is none. */
  findAnchor(anchor: string, first: number): number {
    const whole = this.lines.findIndex((line, at) => at >= first && withoutBlanks(line) === anchor);
    return whole >= 0 ? whole : this.lines.findIndex((line, at) => at >= first && line.includes(anchor));
  }
}

/** The lines at which a hunk could start, from the line `first` on. */
function placesOf({ anchors, from, isAtEnd }: PatchHunk, file: FileLines, first: number): number[] {
  let anchored: number | undefined;
  for (const anchor of anchors) {
    const at = file.findAnchor(anchor, anchored === undefined ? first : anchored + 1);
    if (at >= 0) anchored = at;
    // Two hunks in one function both name it.
    else if (file.findAnchor(anchor, 0) < 0 || first === 0) return [];
  }
  const { length } = file.lines;
  if (from.length === 0) return [anchored === undefined || isAtEnd ? length : anchored + 1];
  if (isAtEnd) return file.find(from, Math.max(anchored ?? first, length - from.length));
  return anchored === undefined ? file.find(from, first) : file.find(from, anchored).slice(0, 1);
}

/** Whether all the hunks have a place, from the line `first` on. */
function allFit(hunks: PatchHunk[], file: FileLines, first: number): boolean {
  let next = first;
  return hunks.every((hunk) => {
    const [start] = placesOf(hunk, file, next);
    next = (start ?? 0) + hunk.from.length;
    return start !== undefined;
  });
}

/** An empty last line of context often stands for the end of the file, which is no line. */
function withoutLastBlank(hunk: PatchHunk): PatchHunk {
  const { from, to } = hunk;
  return from.length > 1 && from.at(-1) === "" && to.at(-1) === ""
    ? { ...hunk, from: from.slice(0, -1), to: to.slice(0, -1) }
    : hunk;
}

function whyMissing(hunk: PatchHunk, file: FileLines, mayShow: boolean): string {
  const anchor = hunk.anchors.find((each) => file.findAnchor(each, 0) < 0);
  if (anchor) return `has '@@ ${anchor}', which is no line of the file.`;
  const [elsewhere] = file.find(hunk.from, 0);
  if (elsewhere === undefined)
    return `was not found. ${nearestLines(mayShow ? file.lines.join("\n") : "", hunk.from.join("\n"))}`;
  const where = hunk.isAtEnd ? "at the end of the file" : "after its @@ line and the hunk before it";
  return `matches at line ${elsewhere + 1}, but must be ${where}. Give hunks in the file's order, without overlap.`;
}

/** Lines of a file, from 0, and what takes their place. */
interface Placed {
  start: number;
  length: number;
  lines: string[];
  isLoose: boolean;
}

function placeAll(given: PatchHunk[], file: FileLines, mayShow: boolean): Placed[] {
  const hunks = given.map((hunk) =>
    hunk.from.at(-1) === "" && placesOf(hunk, file, 0).length === 0 ? withoutLastBlank(hunk) : hunk,
  );
  let next = 0;
  return hunks.map((hunk, index) => {
    const problem = (text: string) => new Error(`Hunk ${index + 1} ${text}`);
    const { length } = hunk.from;
    const places = placesOf(hunk, file, next);
    const [start, second] = places;
    if (start === undefined) throw problem(whyMissing(hunk, file, mayShow));
    if (second !== undefined && allFit(hunks.slice(index + 1), file, second + length)) {
      const lines = listNumbers(
        "line",
        places.map((place) => place + 1),
      );
      throw problem(`matches at ${lines}. Add lines of context, or an '@@ LINE' that comes before it.`);
    }
    const real = file.lines.slice(start, start + length);
    const isLoose = real.some((line, offset) => line !== hunk.from[offset]);
    const lines = isLoose ? fitLines(real, hunk, file.lines) : hunk.to;
    if (!lines || (isLoose && changesOnlyBlanks(hunk.from.join("\n"), hunk.to.join("\n"))))
      throw problem(`is indented unlike the lines from ${start + 1}. Read them, and copy them exactly.`);
    next = start + length;
    return { start, length, lines, isLoose };
  });
}

/** What the hunks replace in a text, and the lines at which one matched only loosely. */
export function placeHunks(text: string, hunks: PatchHunk[], mayShow: boolean) {
  const { lines, starts } = splitText(text);
  const endsBare = lines.at(-1) !== "";
  const placed = placeAll(hunks, new FileLines(endsBare ? lines : lines.slice(0, -1)), mayShow);
  const replacements = placed.map(
    ({ start, length, lines: fresh }): Replacement => ({
      start: starts[start] ?? text.length,
      end: starts[start + length] ?? text.length,
      text: fresh.map((line) => `${line}\n`).join(""),
    }),
  );
  const looseLines = placed.filter(({ isLoose }) => isLoose).map(({ start }) => start + 1);
  return { replacements: endsBare ? keepingBareEnd(text, replacements) : replacements, looseLines };
}

/** A file whose last line has no ending stays so. */
function keepingBareEnd(text: string, replacements: Replacement[]): Replacement[] {
  const tail = replacements.filter(({ end }) => end === text.length);
  const [first] = tail;
  if (!first) return replacements;
  const lead = first.start === text.length ? "\n" : "";
  const fresh = lead + tail.map((each) => each.text).join("");
  const joined = { start: first.start, end: text.length, text: fresh.replace(/\n$/, "") };
  return [...replacements.slice(0, -tail.length), joined];
}
