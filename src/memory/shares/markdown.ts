import { oneLine } from "../../core/text.ts";
import { fenced } from "../../sessions/fence.ts";
import { type DocumentBlock, type Inline, parseDocument } from "./document.ts";
import type { SharedCall } from "./exchange.ts";
import { bylineOf, diffOf, type Share, subjectOf } from "./share.ts";

const MARKS = { strong: "**", em: "*", del: "~~" };

/** Entities, because every renderer knows them, while some ignore a backslash before `<`. */
export function escapeMarkdown(text: string): string {
  return text
    .replace(/&(?=#?\w+;)/g, "&amp;")
    .replaceAll("<", "&lt;")
    .replace(/[\\`*[\]|]|~(?!\/)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|!$/gu, "\\$&")
    .replace(/^([ \t]*)(?=[>#=]|[-+](?:[-\s]|$))/gm, "$1\\");
}

function codeSpan(text: string): string {
  // Renderers disagree on where a span ends beside a bare URL or in a table, so one that would be markup is escaped too.
  if (/[<|`]|\]\(/.test(text)) return `<code>${escapeMarkdown(text)}</code>`;
  return text && `\`${text}\``;
}

function inlineText(inline: Inline): string {
  if ("text" in inline) return inline.kind === "code" ? codeSpan(inline.text) : escapeMarkdown(inline.text);
  const inner = inlinesText(inline.children);
  if (inline.kind !== "link") return `${MARKS[inline.kind]}${inner}${MARKS[inline.kind]}`;
  const href = inline.href.replace(/[()[\]`|\\]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`);
  return `[${inner}](${href})`;
}

const inlinesText = (inlines: Inline[]) => inlines.map(inlineText).join("");

function prefixed(text: string, first: string, others: string): string {
  const [opening, ...rest] = text.split("\n");
  return [first + opening, ...rest.map((line) => (line ? others + line : others.trimEnd()))].join("\n");
}

function listItem(blocks: DocumentBlock[], marker: string): string {
  return prefixed(blocksText(blocks), marker, " ".repeat(marker.length));
}

function tableText([header = [], ...body]: Inline[][][]): string {
  const cellsOf = (row: Inline[][]) => row.map((cell) => oneLine(inlinesText(cell)));
  const rows = [cellsOf(header), header.map(() => "---"), ...body.map(cellsOf)];
  return rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function blockText(block: DocumentBlock): string {
  switch (block.kind) {
    case "paragraph":
      return inlinesText(block.inlines).trim();
    case "heading":
      return `### ${oneLine(inlinesText(block.inlines))}`;
    case "code":
      return fenced(block.text, block.language);
    case "quote":
      return prefixed(blocksText(block.blocks), "> ", "> ");
    case "list": {
      const { start, items } = block;
      return items
        .map((item, index) => listItem(item, start === undefined ? "- " : `${start + index}. `))
        .join("\n");
    }
    case "table":
      return tableText(block.rows);
    case "rule":
      return "***";
  }
}

const blocksText = (blocks: DocumentBlock[]) => blocks.map(blockText).join("\n\n");

function stepText(call: SharedCall): string {
  const line = `**${escapeMarkdown(oneLine(call.name))}** ${codeSpan(subjectOf(call))}`.trim();
  const diff = diffOf(call).map(({ text }) => text);
  const change = diff.length ? `\n\n${fenced(diff.join("\n"), "diff")}` : "";
  return prefixed(`${line}${call.isError ? " (failed)" : ""}${change}`, "- ", "  ");
}

export function renderMarkdown(share: Share): string {
  const { user, assistant, toolCalls } = share.exchange;
  const parts = [
    `# ${escapeMarkdown(share.title)}`,
    escapeMarkdown(share.description),
    escapeMarkdown([bylineOf(share), ...share.tags].join(" · ")),
    "## Prompt",
    user.includes("\n") ? fenced(user, "text") : `> ${escapeMarkdown(user.trim())}`,
    toolCalls.length > 0 && `## Steps\n\n${toolCalls.map(stepText).join("\n")}`,
    assistant && `## Answer\n\n${blocksText(parseDocument(assistant))}`,
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
