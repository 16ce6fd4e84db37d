/** Lines, from 1 and with both ends. */
export interface LineRange {
  first: number;
  last?: number;
}

export interface Mention {
  /** A `path` has no prefix, so it may be a file, a folder or no mention at all. */
  kind: "path" | "file" | "folder" | "url" | "git" | "diff" | "staged";
  target: string;
  range?: LineRange;
  /** It was typed as a `path`. */
  isBare?: boolean;
}

const PREFIXES = ["file", "folder", "url", "git"] as const;

const CODE = /```[\s\S]*?(?:```|$)|`[^`\n]*`/g;

/** An `@` that follows a word belongs to an email address or a version. Chinese and Japanese put no space before one. */
const MENTION = new RegExp(
  String.raw`(?<![^\s([{"'“‘,\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}，。、：；（「])@(?:(${PREFIXES.join("|")}):)?` +
    String.raw`(?:["“]([^"”\n]+)["”](\[[\d:-]+\])?|((?:\\ |[^\s，。、；！？（）「」])+))`,
  "gu",
);

const RANGE = /\[(?:(\d*)[:-](\d*)|(\d+))\]$/;

/** The punctuation of the sentence around a mention. A closing bracket is the mention's own if it opened one. */
function withoutPunctuation(word: string): string {
  let end = word.length;
  const isStray = (sign: string) =>
    /[.,;:!?"'”’}]/.test(sign) ||
    (sign === ")" && !word.includes("(")) ||
    (sign === "]" && !word.includes("["));
  while (isStray(word.charAt(end - 1))) end--;
  // `.` and `src/..` are folders.
  return end === 0 || word[end - 1] === "/" ? word.replace(/[^./]$/, "") : word.slice(0, end);
}

function withRange(kind: "path" | "file", text: string): Mention {
  const [suffix, first, last, only] = RANGE.exec(text) ?? [];
  if (!suffix) return { kind, target: text };
  const end = only ?? last;
  const range = { first: Number(only ?? (first || 1)), last: end ? Number(end) : undefined };
  return { kind, target: text.slice(0, -suffix.length), range };
}

function toMention([, prefix, quoted, range = "", word = ""]: RegExpExecArray): Mention {
  const target = quoted ?? withoutPunctuation(word).replaceAll("\\ ", " ");
  const kind = PREFIXES.find((each) => each === prefix) ?? "path";
  if (kind === "path" && !quoted && (target === "diff" || target === "staged"))
    return { kind: target, target: "" };
  return kind === "path" || kind === "file" ? withRange(kind, target + range) : { kind, target };
}

/** What a prompt mentions, outside its code. */
export function findMentions(text: string): Mention[] {
  return [...text.replace(CODE, " ").matchAll(MENTION)].map(toMention);
}
