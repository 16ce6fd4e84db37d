import { widthOf } from "../../program/table.ts";

/** A run of text, and the classes that style it. */
export interface TextSpan {
  text: string;
  style?: string;
}

/** Made at its first use, since that is slow and the interface loads this file as it starts. */
let segmenter: Intl.Segmenter | undefined;

/** Spaces, one character of a script that has none with the punctuation that must follow it, or a word. */
const PIECE =
  /\n| +|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}][\p{M}、。，．！？：；）」』ー]*|[^\n \p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]{1,500}/gu;

function graphemesOf(text: string): string[] {
  segmenter ??= new Intl.Segmenter();
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

/** Lines of at most `columns` cells in a monospaced font. A word is split only if no line could hold it. */
export function wrap(spans: TextSpan[], columns: number): TextSpan[][] {
  let line: TextSpan[] = [];
  const lines = [line];
  let used = 0;
  function breakLine(): void {
    line = [];
    lines.push(line);
    used = 0;
  }
  function place(text: string, style: string | undefined): void {
    const width = widthOf(text);
    if (used + width > columns) {
      if (used > 0) breakLine();
      if (!text.trim()) return;
    }
    const last = line.at(-1);
    if (last && last.style === style) last.text += text;
    else line.push({ text, style });
    used += width;
  }
  for (const { text, style } of spans) {
    for (const piece of text.replaceAll("\t", "    ").match(PIECE) ?? []) {
      if (piece === "\n") breakLine();
      else for (const part of widthOf(piece) > columns ? graphemesOf(piece) : [piece]) place(part, style);
    }
  }
  return lines;
}
