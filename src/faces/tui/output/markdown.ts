import chalk from "chalk";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import stringWidth from "string-width";
import { highlight } from "./highlight.ts";
import { BLANK, linesOf, padded, safe, type TranscriptLine, wrap } from "./style.ts";

const MIN_COLUMN_WIDTH = 8;

const inline = (tokens: Token[] = []): string => tokens.map((each) => span(each as MarkedToken)).join("");

function span(token: MarkedToken): string {
  switch (token.type) {
    case "strong":
      return chalk.bold(inline(token.tokens));
    case "em":
      return chalk.italic(inline(token.tokens));
    case "del":
      return chalk.strikethrough(inline(token.tokens));
    case "codespan":
      return chalk.level ? chalk.cyan(safe(token.text)) : safe(token.raw);
    case "br":
      return "\n";
    case "link":
    case "image": {
      // The address is always shown, so that a label cannot hide where it leads.
      const address = chalk.underline(safe(token.href));
      return token.href.endsWith(token.text) ? address : `${inline(token.tokens)} (${address})`;
    }
    case "text":
      return token.tokens ? inline(token.tokens) : safe(token.text);
    case "escape":
      return safe(token.text);
    default:
      return safe(token.raw);
  }
}

/** Puts `first` before the first row of some lines, and `rest` before every other. */
export function indented(
  lines: TranscriptLine[],
  first: string,
  rest = " ".repeat(stringWidth(first)),
): TranscriptLine[] {
  return lines.map(({ text, lead = "", hang = " ".repeat(stringWidth(lead)) }, index) => ({
    text,
    lead: (index ? rest : first) + lead,
    hang: rest + hang,
  }));
}

function list({ items, ordered, start }: Tokens.List, width: number): TranscriptLine[] {
  return items.flatMap((item, index) => {
    const marker = ordered ? `${Number(start) + index}. ` : "• ";
    const box = item.checked ? "[x] " : "[ ] ";
    const lines = item.tokens.flatMap((each) => renderBlock(each, width - marker.length));
    return indented(lines.length ? lines : [BLANK], item.task ? marker + box : marker);
  });
}

/** Takes room from the widest column until the table fits, or no column can spare any. */
function fitWidths(rows: string[][], room: number): number[] {
  const widthOf = (column: number) => Math.max(...rows.map((row) => stringWidth(row[column] ?? "")));
  const widths = rows[0]?.map((_cell, column) => Math.min(widthOf(column), room)) ?? [];
  while (widths.reduce((sum, width) => sum + width + 2, -2) > room) {
    const widest = Math.max(...widths);
    if (widest <= MIN_COLUMN_WIDTH) break;
    widths[widths.indexOf(widest)] = widest - 1;
  }
  return widths;
}

function table({ header, rows, align }: Tokens.Table, width: number): TranscriptLine[] {
  const head = header.map(({ tokens }) => chalk.bold(inline(tokens)));
  const body = rows.map((row) => row.map(({ tokens }) => inline(tokens)));
  const widths = fitWidths([head, ...body], width);
  function place(text: string, column: number): string {
    const room = widths[column] ?? 0;
    return align[column] === "right" ? padded("", room - stringWidth(text)) + text : padded(text, room);
  }
  return [head, widths.map((each) => chalk.dim("─".repeat(each))), ...body].flatMap((row) => {
    const cells = row.map((text, column) => wrap({ text }, widths[column] ?? 0));
    return Array.from({ length: Math.max(...cells.map((cell) => cell.length)) }, (_, index) => ({
      text: cells
        .map((cell, column) => place(cell[index] ?? "", column))
        .join("  ")
        .trimEnd(),
    }));
  });
}

function code({ text, lang = "" }: Tokens.Code): TranscriptLine[] {
  return indented(linesOf(highlight(safe(text), lang.split(/\s/)[0] ?? "")), "  ");
}

/** One block's lines. Only a table depends on `width`. */
export function renderBlock(block: Token, width: number): TranscriptLine[] {
  const token = block as MarkedToken;
  switch (token.type) {
    case "heading":
      return linesOf((token.depth === 1 ? chalk.bold.underline : chalk.bold)(inline(token.tokens)));
    case "code":
      return code(token);
    case "list":
      return list(token, width);
    case "table":
      return table(token, width);
    case "blockquote":
      return indented(renderBlocks(token.tokens, width - 2), chalk.dim("│ "), chalk.dim("│ "));
    case "hr":
      return [{ text: chalk.dim("─".repeat(20)) }];
    case "paragraph":
      return linesOf(inline(token.tokens));
    case "space":
    case "checkbox":
      return [];
    default:
      return linesOf(span(token).trimEnd());
  }
}

function renderBlocks(blocks: Token[], width: number): TranscriptLine[] {
  const rendered = blocks.map((block) => renderBlock(block, width)).filter((lines) => lines.length);
  return rendered.flatMap((lines, index) => (index ? [BLANK, ...lines] : lines));
}

/** Quotes or lists nested too deep for the lexer's stack are shown as they were written. */
export function blocksOf(markdown: string): Token[] {
  try {
    return Lexer.lex(markdown, { gfm: true });
  } catch {
    return [{ type: "plain", raw: markdown }];
  }
}

export const renderMarkdown = (markdown: string, width: number): TranscriptLine[] =>
  renderBlocks(blocksOf(markdown), width);
