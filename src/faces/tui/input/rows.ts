import stringWidth from "string-width";

/** One row of a draft on the screen. */
export interface DraftRow {
  /** Where it starts in the draft. */
  start: number;
  text: string;
}

const TAB = "    ";

/** The segmenter's time grows with the square of a text's length. */
const PIECE = /.{1,256}/gsu;

let segmenter: Intl.Segmenter | undefined;

/** What a person takes for single characters. */
export function graphemes(text: string): string[] {
  if (/^[ -~]*$/.test(text)) return [...text];
  segmenter ??= new Intl.Segmenter();
  const found: string[] = [];
  for (const piece of text.match(PIECE) ?? []) {
    // The last character may go on in this piece.
    for (const { segment } of segmenter.segment((found.pop() ?? "") + piece)) found.push(segment);
  }
  return found;
}

export const shownText = (text: string): string => text.replaceAll("\t", TAB);

export const cellsOf = (text: string): number => stringWidth(shownText(text));

/** Breaks one line after a space where it can, and anywhere where it cannot. */
function rowsOf(line: string, start: number, width: number): DraftRow[] {
  const rows: DraftRow[] = [];
  let row = { start, text: "" };
  let cells = 0;
  for (const character of graphemes(line)) {
    const needed = cellsOf(character);
    if (cells + needed > width && row.text) {
      const kept = row.text.lastIndexOf(" ") + 1 || row.text.length;
      rows.push({ start: row.start, text: row.text.slice(0, kept) });
      row = { start: row.start + kept, text: row.text.slice(kept) };
      cells = cellsOf(row.text);
    }
    row.text += character;
    cells += needed;
  }
  return [...rows, row];
}

/** The rows of the lines within `reach` of the caret's. A draft may be thousands of lines long. */
export function rowsNear(text: string, caret: number, width: number, reach: number) {
  let start = caret;
  let end = caret;
  for (let step = 0; step <= reach; step++) {
    if (start > 0) start = step && start === 1 ? 0 : text.lastIndexOf("\n", start - (step ? 2 : 1)) + 1;
    const next = text.indexOf("\n", step ? end + 1 : end);
    end = next < 0 ? text.length : next;
  }
  const rows = text
    .slice(start, end)
    .split("\n")
    .flatMap((line) => {
      start += line.length + 1;
      return rowsOf(line, start - line.length - 1, width);
    });
  return { rows, caretRow: rows.findLastIndex((row) => row.start <= caret) };
}

/** The place in a row that is nearest to a column. */
export function placeAt({ start, text }: DraftRow, column: number): number {
  let place = start;
  let cells = 0;
  for (const character of graphemes(text)) {
    cells += cellsOf(character);
    if (cells > column) break;
    place += character.length;
  }
  return place;
}
