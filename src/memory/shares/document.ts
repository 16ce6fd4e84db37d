import { Lexer, type MarkedToken, type Token } from "marked";
import { printable } from "../../core/text.ts";

const MAX_DEPTH = 8;
const MAX_PARAGRAPH_LENGTH = 4000;

// A reply's Markdown, cut down to what is safe to show. It has no node for HTML or for an image, so no renderer can emit one.

export type Inline =
  | { kind: "text" | "code"; text: string }
  | { kind: "strong" | "em" | "del"; children: Inline[] }
  | { kind: "link"; href: string; children: Inline[] };

export type DocumentBlock =
  | { kind: "paragraph" | "heading"; inlines: Inline[] }
  | { kind: "code"; text: string; language: string }
  | { kind: "quote"; blocks: DocumentBlock[] }
  /** An ordered list has a `start`. */
  | { kind: "list"; start?: number; items: DocumentBlock[][] }
  /** The first row is the header. */
  | { kind: "table"; rows: Inline[][][] }
  | { kind: "rule" };

/** The lexer decodes references such as `&#27;`, so its text may hold characters that the source did not. */
const textOf = (text: string): Inline => ({
  kind: "text",
  text: printable(text).replace(/[\ufffe\uffff]/g, "\ufffd"),
});

function toInline(token: MarkedToken, depth: number): Inline {
  if (depth > MAX_DEPTH) return textOf(token.raw);
  switch (token.type) {
    case "strong":
    case "em":
    case "del":
      return { kind: token.type, children: toInlines(token.tokens, depth + 1) };
    case "link":
    case "image": {
      if (!/^https?:\/\//i.test(token.href) || !URL.canParse(token.href)) return textOf(token.raw);
      const children =
        token.type === "link" ? toInlines(token.tokens, depth + 1) : [textOf(token.text || "image")];
      return { kind: "link", href: new URL(token.href).href, children };
    }
    case "codespan":
      return { kind: "code", text: token.text };
    case "br":
      return textOf("\n");
    case "text":
    case "escape":
      return textOf(token.text);
    default:
      return textOf(token.raw);
  }
}

const toInlines = (tokens: Token[], depth: number): Inline[] =>
  tokens.map((token) => toInline(token as MarkedToken, depth));

const literal = (text: string): DocumentBlock => ({ kind: "code", text: text.trimEnd(), language: "" });

function toBlock(token: MarkedToken, depth: number): DocumentBlock | DocumentBlock[] {
  if (depth > MAX_DEPTH) return literal(token.raw);
  switch (token.type) {
    case "space":
    case "checkbox":
    case "def":
      return [];
    case "paragraph":
    case "text":
    case "heading":
      return {
        kind: token.type === "heading" ? "heading" : "paragraph",
        inlines: toInlines(token.tokens ?? [], 0),
      };
    case "code":
      return { kind: "code", text: token.text, language: /^[\w+#-]*/.exec(token.lang ?? "")?.[0] ?? "" };
    case "blockquote":
      return { kind: "quote", blocks: toBlocks(token.tokens, depth + 1) };
    case "list":
      return {
        kind: "list",
        start: token.ordered ? Number(token.start) : undefined,
        items: token.items.map(({ tokens }) => toBlocks(withCheckbox(tokens), depth + 1)),
      };
    case "table": {
      const rows = [token.header, ...token.rows];
      return { kind: "table", rows: rows.map((row) => row.map((cell) => toInlines(cell.tokens, 0))) };
    }
    case "hr":
      return { kind: "rule" };
    default:
      return literal(token.raw);
  }
}

/** In a tight list the lexer puts a task's box before the text. It belongs in it. */
function withCheckbox(tokens: Token[]): Token[] {
  const [box, first, ...rest] = tokens;
  if (box?.type !== "checkbox" || first?.type !== "text") return tokens;
  return [{ ...first, tokens: [box, ...(first.tokens ?? [])] }, ...rest];
}

const toBlocks = (tokens: Token[], depth: number): DocumentBlock[] =>
  tokens.flatMap((token) => toBlock(token as MarkedToken, depth));

/** Matching emphasis marks takes quadratic time, so a very long paragraph is left as it is. */
class BoundedLexer extends Lexer {
  override inlineTokens(source: string, tokens: Token[] = []): Token[] {
    if (source.length <= MAX_PARAGRAPH_LENGTH) return super.inlineTokens(source, tokens);
    tokens.push({ type: "text", raw: source, text: source });
    return tokens;
  }
}

export function parseDocument(markdown: string): DocumentBlock[] {
  try {
    return toBlocks(new BoundedLexer().lex(markdown), 0);
  } catch {
    // Quotes nested thousands deep overflow the lexer's stack.
    return [literal(markdown)];
  }
}

export const plainText = (inlines: Inline[]): string =>
  inlines.map((inline) => ("text" in inline ? inline.text : plainText(inline.children))).join("");
