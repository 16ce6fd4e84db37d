import chalk from "chalk";
import { diffWordsWithSpace } from "diff";
import { highlight, languageOf, type Stretch } from "./highlight.ts";
import { type FilePatch, type Hunk, type PatchLine, readPatch, withLessContext } from "./patch.ts";
import { BLANK, type TranscriptLine } from "./style.ts";
import { type Paint, tints, toEdge } from "./tints.ts";

/** Past these, lines have been rewritten, and marking their words would only be noise. */
const MAX_CHANGED_WORDS = 200;
const MAX_CHANGED_SHARE = 0.6;
const MAX_COMPARED_LENGTH = 10_000;

const SIGN_COLOURS = { "+": chalk.green, "-": chalk.red, " ": chalk.dim };

const textOf = (lines: PatchLine[]) => lines.map(({ text }) => text).join("\n");

/** The words that differ between the lines that went and those that took their place. */
function changedWords(removed: string, added: string): Record<"-" | "+", Stretch[]> {
  const found: Record<"-" | "+", Stretch[]> = { "-": [], "+": [] };
  if (!removed || !added || removed.length + added.length > MAX_COMPARED_LENGTH) return found;
  const parts = diffWordsWithSpace(removed, added, { maxEditLength: MAX_CHANGED_WORDS }) ?? [];
  const shared = parts.filter((part) => !part.added && !part.removed).map(({ value }) => value.trim());
  const shorter = Math.min(removed.trim().length, added.trim().length);
  if (shared.join("").length < (1 - MAX_CHANGED_SHARE) * shorter) return found;
  const places = { "-": 0, "+": 0 };
  for (const { value, ...part } of parts) {
    for (const sign of ["-", "+"] as const) {
      if (sign === "-" ? part.added : part.removed) continue;
      const [start, last] = [places[sign], found[sign].at(-1)];
      places[sign] += value.length;
      if (!part.added && !part.removed) continue;
      // Changed words with only a space between them read as one phrase.
      const joins = last && (sign === "-" ? removed : added).slice(last.end, start) === " ";
      if (joins) last.end = places[sign];
      else found[sign].push({ start, end: places[sign] });
    }
  }
  return found;
}

/** A hunk's lines, in runs that are either all changed or all unchanged. */
function runsOf(hunk: Hunk): PatchLine[][] {
  const runs: PatchLine[][] = [];
  for (const [index, line] of hunk.entries()) {
    if (index === 0 || (line.sign === " ") !== (hunk[index - 1]?.sign === " ")) runs.push([]);
    runs.at(-1)?.push(line);
  }
  return runs;
}

/** The changed words of each side of a hunk, by their places in that side's whole text. */
function marksOf(hunk: Hunk): Record<"-" | "+", Stretch[]> {
  const marks: Record<"-" | "+", Stretch[]> = { "-": [], "+": [] };
  const offsets = { "-": 0, "+": 0 };
  for (const run of runsOf(hunk)) {
    const only = (wanted: string) => textOf(run.filter(({ sign }) => sign === wanted));
    const words = changedWords(only("-"), only("+"));
    for (const side of ["-", "+"] as const) {
      const offset = offsets[side];
      marks[side].push(
        ...words[side].map(({ start, end }) => ({ start: start + offset, end: end + offset })),
      );
      for (const { sign, text } of run) if (sign === " " || sign === side) offsets[side] += text.length + 1;
    }
  }
  return marks;
}

/** Each line's text in colour. A side is highlighted whole, so that a comment or a string may span lines. */
function colouredLines(hunk: Hunk, language: string): Map<PatchLine, string> {
  const marks = marksOf(hunk);
  const { addedWords = chalk.green.inverse, removedWords = chalk.inverse } = tints() ?? {};
  function coloured(side: "-" | "+", paint: Paint): [PatchLine, string][] {
    const lines = hunk.filter(({ sign }) => sign === " " || sign === side);
    // Without a tint, it takes a line's own colour to say that it has gone.
    const shownAs = side === "-" && !tints() ? "" : language;
    const texts = highlight(textOf(lines), shownAs, { stretches: marks[side], paint }).split("\n");
    return lines.map((line, index) => [line, texts[index] ?? ""]);
  }
  return new Map([...coloured("-", removedWords), ...coloured("+", addedWords)]);
}

function hunkLines(hunk: Hunk, language: string, digits: number): TranscriptLine[] {
  const coloured = colouredLines(hunk, language);
  const untinted = { "+": language ? String : chalk.green, "-": chalk.red, " ": chalk.dim };
  return hunk.flatMap((line) => {
    const { sign, number, remark } = line;
    const text = coloured.get(line) ?? "";
    const tint = { "+": tints()?.added, "-": tints()?.removed, " ": undefined }[sign];
    const shown: TranscriptLine = {
      lead: `  ${SIGN_COLOURS[sign](`${String(number).padStart(digits + 1)} ${sign}`)} `,
      text: tints() ? text : untinted[sign](text),
      band: tint && ((row) => `  ${toEdge(tint, row.slice(2))}`),
    };
    return remark ? [shown, { lead: " ".repeat(digits + 6), text: chalk.dim(remark) }] : [shown];
  });
}

/** One file's changes, with the numbers that its lines have. */
function changeLines({ name, hunks, notes }: FilePatch): TranscriptLine[] {
  const digits = Math.max(2, String(hunks.at(-1)?.at(-1)?.number ?? 0).length);
  const gap = { lead: "  ", text: chalk.dim("⋮".padStart(digits + 1)) };
  return [
    ...hunks.flatMap((hunk, index) => [
      ...(index ? [gap] : []),
      ...hunkLines(hunk, languageOf(name), digits),
    ]),
    ...notes.map((text) => ({ lead: "  ", text: chalk.dim(text) })),
  ];
}

/** Such as `+3 -1`. */
export function sizeOf(files: FilePatch[]): string {
  const lines = files.flatMap(({ hunks }) => hunks.flat());
  const counted = (["+", "-"] as const).map((sign) => {
    const count = lines.filter((line) => line.sign === sign).length;
    return count ? SIGN_COLOURS[sign](sign + count) : "";
  });
  return counted.filter(Boolean).join(" ");
}

/** Each file's changes under its name. */
function namedChanges(files: FilePatch[]): TranscriptLine[] {
  return files.flatMap((file, index) => {
    const fate = file.fate ? chalk.dim(` (${file.fate})`) : "";
    const heading = { lead: "  ", text: `${chalk.bold(file.name)}${fate}  ${sizeOf([file])}` };
    return [...(index ? [BLANK] : []), ...(file.name ? [heading] : []), ...changeLines(file)];
  });
}

/** Where the call has named its file already, a name is needed only for several, or for one that is removed. */
export function callChanges(files: FilePatch[]): TranscriptLine[] {
  const [file, other] = files;
  return file && !other && file.fate !== "deleted" ? changeLines(file) : namedChanges(files);
}

/** A whole unified diff. */
export const diffLines = (patch: string): TranscriptLine[] => namedChanges(readPatch(patch));

/** What a call would change, uncut but for unchanged lines. */
export const previewLines = (patch: string): TranscriptLine[] =>
  callChanges(readPatch(patch).map((file) => withLessContext(file, 3)));
