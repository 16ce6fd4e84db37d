import type { Word, WordPart } from "unbash";
import { KNOWN_FOLDER, type ShellWord } from "./words.ts";

const MAX_BRACE_WORDS = 256;

const FIXED_PARTS = new Set(["Literal", "SingleQuoted", "AnsiCQuoted", "Glob"]);

function isFixed(part: WordPart): boolean {
  if (part.type === "DoubleQuoted") return part.parts.every(isFixed);
  if (part.type === "Glob") return part.parts?.every(isFixed) ?? true;
  return FIXED_PARTS.has(part.type);
}

function maySplit(part: WordPart): boolean {
  // Even in quotes, "$@" and "${list[@]}" are several words.
  if (part.type === "DoubleQuoted")
    return part.parts.some((each) => !isFixed(each) && /^\$(@|\{.*@)/s.test(each.text));
  return !isFixed(part) && part.type !== "ProcessSubstitution";
}

function toWord(text: string, parts: readonly WordPart[]): ShellWord {
  const pieces = parts.flatMap<WordPart>((part) => (part.type === "DoubleQuoted" ? part.parts : [part]));
  // The line may have entered a folder with a space in its name, so `$PWD` needs its quotes.
  const isWhole = parts[0]?.type === "DoubleQuoted" || !text.includes("PWD");
  const startsInFolder = isWhole && KNOWN_FOLDER.test(text) && pieces.slice(1).every(isFixed);
  const glob = parts.some((part) => part.type === "Glob");
  // `~name` is a folder that only the system knows, and `~-` is whatever OLDPWD holds.
  if (/^~[^/]/.test(text)) return { text, known: false, loose: true, splits: parts.some(maySplit), glob };
  if (startsInFolder || parts.every(isFixed)) return { text, known: true, glob };
  const splits = glob || parts.some(maySplit);
  const translated = parts.some((part) => part.type === "LocaleString");
  return { text, known: false, splits, loose: splits || translated || /^(?!--[\w-]+=)[-$`]/.test(text) };
}

/** What `{a,b}` or `{1..3}` stands for. Undefined for any other part, and for braces that hold more than text. */
function choicesOf(part: WordPart): string[] | undefined {
  if (part.type !== "BraceExpansion") return undefined;
  if (/^\{[\w./@%+=:-]*(,[\w./@%+=:-]*)+\}$/.test(part.text)) return part.text.slice(1, -1).split(",");
  const [, from, to] = /^\{(0|[1-9]\d?)\.\.([1-9]\d?)\}$/.exec(part.text) ?? [];
  const length = Number(to) - Number(from) + 1;
  return length > 0 ? Array.from({ length }, (_, index) => `${Number(from) + index}`) : undefined;
}

function fixedText(part: WordPart): string {
  if (part.type === "DoubleQuoted") return part.parts.map(fixedText).join("");
  return "value" in part ? part.value : part.text;
}

/** A word as the command will get it, which after brace expansion may be several. */
export function toWords({ value, parts = [], pos, text: source }: Word): ShellWord[] {
  const others = parts.filter((part) => !choicesOf(part));
  const count = parts.reduce((product, part) => product * (choicesOf(part)?.length ?? 1), 1);
  if (others.length === parts.length || count > MAX_BRACE_WORDS || !others.every(isFixed)) {
    return [{ ...toWord(value, parts), spot: { start: pos, source } }];
  }
  let texts = [""];
  for (const part of parts) {
    const endings = choicesOf(part) ?? [fixedText(part)];
    texts = texts.flatMap((text) => endings.map((ending) => text + ending));
  }
  return texts.filter((text) => text || others.length).map((text) => toWord(text, others));
}
