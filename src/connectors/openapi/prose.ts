import { cut, ellipsize, oneLine } from "../../core/text.ts";

const MAX_LENGTH = 240;

/** The first paragraph of a Markdown description, as one line of help. */
export function summaryOf(markdown: unknown): string | undefined {
  if (typeof markdown !== "string" && typeof markdown !== "number") return undefined;
  const paragraphs = cut(String(markdown), 10 * MAX_LENGTH).split(/\n\s*\n/);
  // Notices are quoted, and come before the text that says what the thing is.
  const first = paragraphs.find((paragraph) => /^\s*[^\s>#]/.test(paragraph)) ?? "";
  return ellipsize(oneLine(first.replace(/\[([^[\]]*)\]\([^()]*\)/g, "$1")), MAX_LENGTH) || undefined;
}

export function joined(parts: (string | false | null | undefined)[], separator: string): string | undefined {
  return parts.filter(Boolean).join(separator) || undefined;
}
