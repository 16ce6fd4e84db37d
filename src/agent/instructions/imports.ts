import { statSync } from "node:fs";
import { resolve } from "node:path";
import { spelledOnDisk } from "../../core/files.ts";

const FENCE = /^[ \t]*(?<fence>`{3,}(?=[^`\n]*$)|~{3,})[\s\S]*?(?:^[ \t]*\k<fence>|(?![\s\S]))/;
const CODE_SPAN = /(?<!`)(?<ticks>`+)(?!`)[^\n]{1,2000}?\k<ticks>/;
const COMMENT = /(?<comment><!--[\s\S]*?(?:-->|(?![\s\S])))/;
/** A line that is only `@path`. Its path may hold spaces. */
const WHOLE_LINE = /^@(?<line>(?:\.{0,2}|~)\/[^\n@`]*|\S+)$/;
const IN_A_LINE = /(?<=^|[\s*_[])@(?<word>(?:\\ |[^\s`])+)/;

const MARKUP = new RegExp(
  [FENCE, CODE_SPAN, COMMENT, WHOLE_LINE, IN_A_LINE].map(({ source }) => source).join("|"),
  "gm",
);

/** Where a relative path starts, and what `~` stands for. */
export interface ImportBase {
  folder: string;
  home: string;
}

/** An `@path` that names a file. */
export interface FileMention {
  path: string;
  /** The path as the text has it. */
  typed: string;
  isWholeLine: boolean;
}

/** False for anything that cannot be looked up, since most words after an `@` are no path at all. */
export function isFile(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  } catch {
    return false;
  }
}

/** What may be the path, longest first: a sentence's punctuation or a `#section` may follow it. */
function readingsOf(text: string): string[] {
  const word = /^(?:\\ |\S)*/.exec(text)?.[0] ?? "";
  const bare = word.split(/[#\]]/)[0]?.replace(/(?<![.,;:!?)*_'"])[.,;:!?)*_'"]+$/, "") ?? "";
  return [...new Set([text.trimEnd(), word, bare])];
}

function mentionIn(text: string, startsLine: boolean, { folder, home }: ImportBase): FileMention | undefined {
  for (const typed of readingsOf(text)) {
    const name = typed.replaceAll("\\ ", " ").replace(/^~(?=\/)/, () => home);
    const path = resolve(folder, spelledOnDisk(folder, name));
    if (isFile(path)) return { path, typed, isWholeLine: startsLine && typed === text.trimEnd() };
  }
  return undefined;
}

/**
 * Replaces each `@path` that names a file with what `replace` gives, if it gives anything. Code, comments and words
 * that name no file stay as they are.
 */
export function replaceMentions(
  text: string,
  base: ImportBase,
  replace: (mention: FileMention) => string | undefined,
): string {
  return text.replace(MARKUP, (match, ...rest) => {
    const { line, word }: Record<string, string | undefined> = rest.at(-1);
    const mention = match.startsWith("@") && mentionIn(line ?? word ?? "", line !== undefined, base);
    const replacement = mention ? replace(mention) : undefined;
    return mention && replacement !== undefined ? replacement + match.slice(1 + mention.typed.length) : match;
  });
}

export function mentionedFiles(text: string, base: ImportBase): string[] {
  const paths = new Set<string>();
  replaceMentions(text, base, ({ path }) => void paths.add(path));
  return [...paths];
}

/** Leaves out each HTML comment that has its lines to itself. Such a note is for the file's maintainers. */
export function withoutComments(text: string): string {
  return text.replace(MARKUP, (match, ...rest) => {
    const start: number = rest.at(-3);
    const standsAlone = start === 0 || text[start - 1] === "\n";
    return standsAlone && match.startsWith("<!--") && match.endsWith("-->") ? "" : match;
  });
}
