// A model that rewrites a file is apt to put a note such as "… rest unchanged" where code should be.

import { diffArrays } from "diff";

const anyOf = (words: string) => `(?:${words.trim().split(/\s+/).join("|").replaceAll("_", " ")})`;

const ELLIPSIS = /^(?:\.{3,}|…|\. \. \.)|(?:\.{3,}|…)$/;

/** The words for the part that is left out, for what it consists of, and for its fate. */
const PART = anyOf(`rest remainder remaining existing previous original others? everything_else all_else
  earlier prior old`);
const CODE = anyOf(`code files? functions? methods? class(?:es)? implementations? contents? logic body imports
  components? modules? script tests? test_cases config(?:uration)? lines sections? document styles? css html jsx
  markup template routes handlers helpers definitions declarations exports`);
const FATE = anyOf(`unchanged unmodified untouched omitted elided truncated snip(?:ped)? not_shown not_changed
  no_(?:other_|further_)?changes? as[-_]is as_before as_above as_it_was (?:the|stays?|remains?)_same same(?=_as|$) identical`);
const FATE_ABROAD =
  /不[变變]|省略|変更なし|そのまま|생략|동일|sin cambios|inchangé|unverändert|без изменений|inalterad|invariat|ongewijzigd/;

/** What may stand around those words in a note that says nothing else. */
const FILLER =
  anyOf(`the of your my all and is are was in this from to for here goes go remains? stays? keep kept
  left leave exactly needed above below as before previously continues? follows? version insert paste brevity
  entire whole`);

const hasWord = (words: string) => new RegExp(String.raw`\b${words}\b`);
const [NAMES_PART, NAMES_CODE, NAMES_FATE] = [hasWord(PART), hasWord(CODE), hasWord(FATE)];
const KNOWN_WORDS = new RegExp(String.raw`\b(?:${FATE}|${PART}|${CODE}|${FILLER})\b`, "g");

/** Room for a name or two, as in "parse and format unchanged". */
const MAX_OTHER_WORDS = 3;
const MAX_NOTE_LENGTH = 200;

const WHOLE_LINE_COMMENT =
  /^(?:\{?\/\*+|\/\/[/!]?|<!--|<%[#-]+|\{\{(?:!-*|-? ?\/\*)|\{[#-]|[(@]\*|#+|--+|;+|%+|\*|::|"""|'''|(?:rem|!|'(?!.*')|"(?!.*"))\s)(.*)/i;
const COMMENT_AFTER_CODE = /^(.*?)(?:\{?\/\*+|<!--|\s(?:\/\/|#|--)(?=[\s.…]))(.*)/;
const COMMENT_END = /(?:\*\/|-->|-*%>|-*\}\}|[#-]\}|\*[)@]|"""|''').*/;

/** Code that ends so has nothing in it but its comment. */
const HOLLOW = /(?:[{[(:>]|\bpass|\.\.\.)$/;

/** Languages in which three dots alone are neither code nor prose. */
const NO_BARE_DOTS = /\.([cm]?[jt]sx?|jsonc?|s?css|go|rs|java|kt|swift|cs|php|rb|sh|sql|toml|vue|svelte)$/;

/** In a document, these begin a heading, an item or a quotation, and no comment. */
const DOCUMENT = /\.(mdx?|markdown|rst|txt)$/i;
const DOCUMENT_MARKUP = /^(?:#+|[*>-]+)\s+/;

/** Three dots before a name or an expression, and not before words. */
const SPREAD =
  /\.{3}(?:[\w$]+(?:\s*[,)\]]|[([]|\.\w|$| as | \w+ extends )|(?:new|await) |[([](?![\w ]+[)\]][. ]*$))/;

/** A `sure` note can hardly mean anything else. A `likely` one could describe the code below it. */
type Likelihood = "sure" | "likely" | "possible";

function likelihoodOf(note: string): Likelihood | undefined {
  const text = note.toLowerCase().replace(/^[\s([<*_=-]+|[\s)\]>*_=,;-]+$/g, "");
  const hasDots = ELLIPSIS.test(text);
  const [part, code, fate] = [NAMES_PART, NAMES_CODE, NAMES_FATE].map((words) => words.test(text));
  const otherWords = text.replace(KNOWN_WORDS, " ").match(/[\p{L}\p{N}_$]+/gu)?.length ?? 0;
  const isBrief = otherWords <= MAX_OTHER_WORDS;
  const isDotted = hasDots && (/^[.…]/.test(text) ? isBrief : otherWords === 0);
  if (isDotted && (part || fate || FATE_ABROAD.test(text))) return "sure";
  const saysItStays =
    fate || /\b(?:(?:rest|remainder) of|here|existing (?:code|implementation))\b/.test(text);
  if (otherWords === 0 && part && saysItStays) return code ? "sure" : "likely";
  if (/^[.…]/.test(text) && hasDots) return "likely";
  if (/for brevity|\brest of\b.*\b(unchanged|same|here)\b/.test(text)) return "possible";
  if (FATE_ABROAD.test(text) && text.split(/\s+/).length <= 2 * MAX_OTHER_WORDS) return "possible";
  return isBrief && (fate || (part && (code || hasDots || /^rest of/.test(text)))) ? "possible" : undefined;
}

/** A line that may stand for others. */
interface Suspect {
  likelihood: Likelihood;
  /** Whether it has working code too. */
  hasCode: boolean;
}

const isInString = (code: string) => /["'`]/.test(code.replace(/(["'`])(?:\\.|(?!\1)[^\\])*\1/g, ""));

/** Outside a comment, a note is only words, most often with dots or brackets around them. */
function bareNote(line: string, path: string): Likelihood | undefined {
  if (/^(?:\.{3}|…),?$/.test(line)) return NO_BARE_DOTS.test(path) || line === "…" ? "possible" : undefined;
  if (/\.jsonc?$/.test(path) && /^"[/ ]*(?:\.{3}|…)/.test(line)) return "possible";
  if (SPREAD.test(line) || !/^[*_<]*[\p{L}\p{N}\s.…,()[\]-]+[*_>]*$/u.test(line)) return undefined;
  const likelihood = likelihoodOf(line);
  const isSetOff = /^[*_]*(?:[[(<]|\.{3}|…)/.test(line) && /\s|\.{3}|…/.test(line);
  // In Python, dots are a value, and begin the lines of a doctest.
  return (isSetOff && !/\.pyi?$/.test(path)) || likelihood === "sure" ? likelihood : undefined;
}

function suspectIn({ text, isFenced }: Line, path: string): Suspect | undefined {
  if (text.length > MAX_NOTE_LENGTH) return undefined;
  const line = DOCUMENT.test(path) && !isFenced ? text.replace(DOCUMENT_MARKUP, "") : text;
  const bare = bareNote(line, path);
  if (bare) return { likelihood: bare, hasCode: false };
  const whole = WHOLE_LINE_COMMENT.exec(line)?.[1];
  const [, code = "", comment] =
    whole === undefined ? (COMMENT_AFTER_CODE.exec(line) ?? []) : [line, "", whole];
  const likelihood = comment && !isInString(code) && likelihoodOf(comment.replace(COMMENT_END, ""));
  // A line from the middle of a block comment is most often part of a sentence or an example.
  if (!likelihood || (line.startsWith("*") && likelihood !== "sure")) return undefined;
  const hasCode = /\w/.test(code) && !HOLLOW.test(code.trim());
  return { likelihood: hasCode ? "possible" : likelihood, hasCode };
}

/** A line that has more than brackets, trimmed. Brackets alone would match between unrelated places. */
interface Line {
  text: string;
  number: number;
  isFenced: boolean;
}

function linesOf(text: string): Line[] {
  let isFenced = false;
  return text.split(/\r\n?|\n/).flatMap((line, index) => {
    if (/^\s*(```|~~~)/.test(line)) isFenced = !isFenced;
    return /[\p{L}\p{N}.…]/u.test(line) ? { text: line.trim(), number: index + 1, isFenced } : [];
  });
}

/** The lines of `lines` that `others` lacks, or has fewer times. */
function beyond(others: Line[], lines: Line[]): Line[] {
  const counts = new Map<string, number>();
  for (const { text } of others) counts.set(text, (counts.get(text) ?? 0) + 1);
  return lines.filter(({ text }) => {
    const count = counts.get(text) ?? 0;
    counts.set(text, count - 1);
    return count <= 0;
  });
}

/** A place where lines went and others came. */
interface Hunk {
  removed: Line[];
  added: Line[];
}

function hunksBetween(before: Line[], after: Line[]): Hunk[] {
  const changes = diffArrays(before, after, { comparator: (a, b) => a.text === b.text, timeout: 2000 });
  if (!changes) return [{ removed: beyond(after, before), added: beyond(before, after) }];
  const hunks: Hunk[] = [];
  let hunk: Hunk | undefined;
  for (const { added, removed, value } of changes) {
    const isNew = !hunk;
    hunk = added || removed ? (hunk ?? { removed: [], added: [] }) : undefined;
    if (!hunk) continue;
    if (isNew) hunks.push(hunk);
    hunk[added ? "added" : "removed"] = value;
  }
  return hunks;
}

/**
 * The first new line of `after` that stands in the place of lines of `before`. A sure note does so if anything
 * went where it came. Any other does if more went than came, and it is not the heading of new code.
 */
function findOmission(before: string, after: string, path: string): Line | undefined {
  const [old, fresh] = [linesOf(before), linesOf(after)];
  const suspects = new Map<string, Suspect>();
  for (const line of beyond(old, fresh)) {
    const suspect = suspectIn(line, path);
    if (suspect) suspects.set(line.text, suspect);
  }
  if (suspects.size === 0) return undefined;

  const isCode = ({ text }: Line) => suspects.get(text)?.hasCode ?? true;
  const hasShrunk = fresh.filter(isCode).length < old.length;
  function standsIn(line: Line, { removed, added }: Hunk): boolean {
    const suspect = suspects.get(line.text);
    if (!suspect) return false;
    // An example in a document may leave things out.
    const likelihood = line.isFenced ? "possible" : suspect.likelihood;
    const headsCode = fresh.some(({ number }) => number === line.number + 1);
    if (likelihood === "sure" || (likelihood === "likely" && !headsCode))
      return removed.length > 0 || hasShrunk;
    const headsNewCode = added.some((each) => each.number === line.number + 1 && isCode(each));
    return removed.length > added.filter(isCode).length && (!headsNewCode || /\.{3}|…/.test(line.text));
  }
  return hunksBetween(old, fresh).flatMap((hunk) => hunk.added.filter((line) => standsIn(line, hunk)))[0];
}

/** Throws if a change to the file at `path` puts such a note in the place of what the file had. */
export function checkNothingOmitted(before: string, after: string, path: string): void {
  const line = before && findOmission(before, after, path);
  if (!line) return;
  throw new Error(
    `Nothing was changed: "${line.text}" would take the place of lines that the file has now, and they would be lost. ` +
      "Write those lines out in full, or use Edit on only the lines that change. " +
      "If you do mean to remove them, do that without this note. An Edit that removes nothing can then add it.",
  );
}
