import { plural } from "../../core/text.ts";
import { widthOf } from "../../program/table.ts";
import { type DocumentBlock, type Inline, parseDocument, plainText } from "./document.ts";
import type { SharedCall } from "./exchange.ts";
import { bylineOf, diffOf, type Share, subjectOf } from "./share.ts";
import { type TextSpan, wrap } from "./wrap.ts";

export const COLUMNS = 88;
const TITLE_COLUMNS = 56;

/** A picture is for a glance. The other formats hold the rest. */
const MAX_ROWS = { prompt: 30, steps: 60, diff: 12, answer: 200 };

/** One line of the picture. */
export interface PictureRow {
  spans: TextSpan[];
  kind?: "title" | "label" | "gap";
  /** The colour behind it. Neighbours with the same one share a panel. */
  panel?: "tint" | "well" | "added" | "removed";
}

const GAP: PictureRow = { spans: [], kind: "gap" };

const rowsOf = (spans: TextSpan[], columns: number, look: Omit<PictureRow, "spans"> = {}): PictureRow[] =>
  wrap(spans, columns).map((line) => ({ ...look, spans: line }));

const muted = (text: string): TextSpan => ({ text, style: "muted" });

function atMost(count: number, rows: PictureRow[]): PictureRow[] {
  if (rows.length <= count + 1) return rows;
  return [...rows.slice(0, count), { spans: [muted(`… ${plural(rows.length - count, "more line")}`)] }];
}

function hanging(
  rows: PictureRow[],
  first: TextSpan,
  others: TextSpan = { text: " ".repeat(first.text.length) },
): PictureRow[] {
  return rows.map((row, index) => ({ ...row, spans: [index ? others : first, ...row.spans] }));
}

function spansOf(inlines: Inline[], outer = ""): TextSpan[] {
  return inlines.flatMap((inline) => {
    const style = inline.kind === "text" ? outer : `${outer} ${inline.kind}`.trim();
    return "text" in inline ? [{ text: inline.text, style }] : spansOf(inline.children, style);
  });
}

/** In columns if they fit, and otherwise with a bar between cells. */
function tableRows(rows: Inline[][][], columns: number): PictureRow[] {
  const cells = rows.map((row) => row.map(plainText));
  const widths = (cells[0] ?? []).map((_, column) =>
    Math.max(...cells.map((row) => widthOf(row[column] ?? ""))),
  );
  const fits = widths.reduce((total, width) => total + width + 3, 0) <= columns;
  const padded = (cell: string, column: number) => cell + " ".repeat((widths[column] ?? 0) - widthOf(cell));
  return cells.flatMap((row, index) => {
    const text = fits ? row.map(padded).join("   ") : row.join(" | ");
    return rowsOf([{ text, style: index ? undefined : "strong" }], columns, { panel: "well" });
  });
}

function listRows({ start, items }: Extract<DocumentBlock, { kind: "list" }>, columns: number): PictureRow[] {
  return items.flatMap((item, index) => {
    const marker = start === undefined ? "• " : `${start + index}. `;
    const rows = item.flatMap((block) => blockRows(block, columns - marker.length));
    return hanging(rows, muted(marker));
  });
}

function blockRows(block: DocumentBlock, columns: number): PictureRow[] {
  switch (block.kind) {
    case "paragraph":
      return rowsOf(spansOf(block.inlines), columns);
    case "heading":
      return rowsOf(spansOf(block.inlines, "strong"), columns);
    case "code":
      return rowsOf([{ text: block.text }], columns, { panel: "well" });
    case "quote":
      return hanging(blocksRows(block.blocks, columns - 2), muted("│ "), muted("│ "));
    case "list":
      return listRows(block, columns);
    case "table":
      return tableRows(block.rows, columns);
    case "rule":
      return [{ spans: [muted("· · ·")] }];
  }
}

const blocksRows = (blocks: DocumentBlock[], columns: number): PictureRow[] =>
  blocks.flatMap((block) => [GAP, ...blockRows(block, columns)]).slice(1);

function stepRows(call: SharedCall): PictureRow[] {
  const mark = call.isError ? { text: "✗ ", style: "bad" } : { text: "✓ ", style: "good" };
  const summary = rowsOf([{ text: call.name, style: "strong" }, muted(` ${subjectOf(call)}`)], COLUMNS - 2);
  const diff = diffOf(call).flatMap(({ kind, text }) =>
    rowsOf([{ text, style: kind === "added" ? "good" : "bad" }], COLUMNS, { panel: kind }),
  );
  const change = diff.length ? [GAP, ...atMost(MAX_ROWS.diff, diff), GAP] : [];
  return [...hanging(summary, mark), ...change];
}

function section(label: string, limit: number, rows: PictureRow[]): PictureRow[] {
  if (rows.length === 0) return [];
  return [GAP, GAP, { spans: [{ text: label }], kind: "label" }, ...atMost(limit, rows)];
}

export function rowsOfShare(share: Share): PictureRow[] {
  const { title, description, tags, exchange } = share;
  const byline = [bylineOf(share), ...tags.map((tag) => `#${tag}`)].join("  ");
  return [
    ...rowsOf([{ text: title }], TITLE_COLUMNS, { kind: "title" }),
    ...(description ? rowsOf([{ text: description }], COLUMNS) : []),
    ...rowsOf([muted(byline)], COLUMNS),
    ...section("PROMPT", MAX_ROWS.prompt, rowsOf([{ text: exchange.user }], COLUMNS, { panel: "tint" })),
    ...section("STEPS", MAX_ROWS.steps, exchange.toolCalls.flatMap(stepRows)),
    ...section("ANSWER", MAX_ROWS.answer, blocksRows(parseDocument(exchange.assistant), COLUMNS)),
  ];
}
