import { parseJson } from "./json.ts";

const HEADER = /^\s*---[ \t]*\n((?:[^\n]*\n)*?)---[ \t]*(?:\n|$)/;

/** A key at the margin, and the lines under it that are indented, blank, comments or list items. Only LF ends one. */
const FIELD = /(?<![^\n])([\w-]+)[ \t]*:([^\n]*(?:\n(?:[ \t#-][^\n]*|(?![^\n])))*)/g;

const QUOTED = /^(?:"((?:[^"\\]|\\.)*)"|'((?:[^']|'')*)')(?:\s+#.*)?$/;

interface Fields {
  keys: string[];
  /** Undefined if the key is missing or has no value. */
  text(key: string): string | undefined;
  /** Takes `a, b`, `[a, b]` and `- a` lines. Undefined if the key is missing or has no value. */
  list(key: string): string[] | undefined;
  /** The key and its value as written, for a caller that needs real YAML. */
  section(key: string): string | undefined;
  /** The keys that are indented under this one. */
  nested(key: string): Fields;
}

export interface Frontmatter extends Fields {
  /** Whether the text has a header at all. */
  found: boolean;
  /** What follows the header, with LF line ends. */
  body: string;
}

function unquoted(value: string): string | undefined {
  const [, double, single] = QUOTED.exec(value) ?? [];
  return double === undefined ? single?.replaceAll("''", "'") : String(parseJson(`"${double}"`) ?? double);
}

const linesOf = (value: string) =>
  value
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line && !/^#(\s|$)/.test(line));

function dedented(block: string): string {
  const indent = /^[ \t]*(?=\S)/m.exec(block)?.[0] ?? "";
  const lines = block.split("\n").map((line) => (line.startsWith(indent) ? line.slice(indent.length) : ""));
  return lines.join("\n").trim();
}

function blockText(style: string, block: string): string {
  const text = dedented(block);
  return style === "|" ? text : text.replace(/\n(\n*)/g, (_, blanks) => blanks || " ");
}

function textOf(value: string): string {
  const [, style, block = ""] = /^[ \t]*([|>])[+-]?[ \t]*(?:#.*)?\n([\s\S]*)/.exec(value) ?? [];
  if (style) return blockText(style, block);
  const line = linesOf(value.replace(/\n#.*/g, "")).join(" ");
  // A `#` that touches a word, as in "fixes #12", is meant as text.
  return unquoted(line) ?? line.replace(/\s#(\s.*|$)/, "").trim();
}

/** Splits at commas, but not at one inside a glob's braces or a rule's parentheses. */
function splitList(text: string): string[] {
  const items: string[] = [];
  let inBraces = false;
  let inParentheses = false;
  let end = text.length;
  for (let index = end - 1; index >= 0; index--) {
    const character = text.charAt(index);
    if ("{}".includes(character)) inBraces = character === "}";
    if ("()".includes(character)) inParentheses = character === ")";
    if (character !== "," || inBraces || inParentheses) continue;
    items.push(text.slice(index + 1, end));
    end = index;
  }
  return [text.slice(0, end), ...items.reverse()];
}

function listOf(value: string): string[] | undefined {
  const lines = linesOf(value.replace(/\s#.*/g, ""));
  if (lines.length === 0) return undefined;
  const inline = lines.join(" ").replace(/^\[(.*)\]$/, "$1");
  const items = lines[0]?.startsWith("-")
    ? lines.map((line) => line.replace(/^-/, ""))
    : splitList(unquoted(inline) ?? inline);
  return items.map((item) => unquoted(item.trim()) ?? item.trim()).filter(Boolean);
}

function fieldsIn(block: string): Fields {
  const fields = new Map([...block.matchAll(FIELD)].map(([, key, value]) => [key, value]));
  return {
    keys: [...fields.keys()].filter((key) => key !== undefined),
    text: (key) => textOf(fields.get(key) ?? "") || undefined,
    list: (key) => listOf(fields.get(key) ?? ""),
    section: (key) => (fields.get(key)?.trim() ? `${key}:${fields.get(key)}` : undefined),
    nested: (key) => fieldsIn(dedented(fields.get(key) ?? "")),
  };
}

/**
 * Reads the `---` header of a Markdown file as people write it. That is often not YAML, which rejects
 * `description: Deploy: staging only` and takes `paths: *.ts` for an alias.
 */
export function parseFrontmatter(source: string): Frontmatter {
  const whole = source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const [header = "", block = ""] = HEADER.exec(whole) ?? [];
  return { found: header !== "", body: whole.slice(header.length), ...fieldsIn(block) };
}
