// Turns the patterns of the shell's tools into the source of a JavaScript expression with the `u` and `s` flags.

import { CommandError } from "../call.ts";

export type Dialect = "basic" | "extended" | "emacs" | "perl" | "rust" | "fixed";

export const WORD = String.raw`[\p{L}\p{N}_]`;

/** The name of the empty group that stands for Perl's `\K`. */
export const KEEP_GROUP = "keep";

const CLASSES: Record<string, string> = {
  alpha: String.raw`\p{L}`,
  upper: String.raw`\p{Lu}`,
  lower: String.raw`\p{Ll}`,
  digit: "0-9",
  alnum: String.raw`\p{L}0-9`,
  xdigit: "0-9A-Fa-f",
  word: String.raw`\p{L}0-9_`,
  ascii: String.raw`\x00-\x7f`,
  space: String.raw` \t-\r`,
  blank: String.raw` \t`,
  cntrl: String.raw`\p{Cc}`,
  punct: String.raw`\p{P}\p{S}`,
  graph: String.raw`\p{L}\p{M}\p{N}\p{P}\p{S}`,
  print: String.raw`\p{L}\p{M}\p{N}\p{P}\p{S}\p{Zs}`,
};

const GNU_ESCAPES: Record<string, string> = {
  w: WORD,
  W: String.raw`[^\p{L}\p{N}_]`,
  s: `[${CLASSES.space}]`,
  S: `[^${CLASSES.space}]`,
  "<": `(?<!${WORD})(?=${WORD})`,
  ">": `(?<=${WORD})(?!${WORD})`,
  b: `(?:(?<!${WORD})(?=${WORD})|(?<=${WORD})(?!${WORD}))`,
  B: `(?:(?<=${WORD})(?=${WORD})|(?<!${WORD})(?!${WORD}))`,
  "`": "(?<!.)",
  "'": "(?!.)",
};

const PERL_ESCAPES: Record<string, string> = {
  K: `(?<${KEEP_GROUP}>)`,
  h: String.raw`[ \t]`,
  H: String.raw`[^ \t]`,
  N: String.raw`[^\n]`,
  A: "(?<!.)",
  z: "(?!.)",
  Z: String.raw`(?=\n?(?!.))`,
  R: String.raw`(?:\r\n|[\n\r])`,
  e: String.raw`\x1b`,
};

const BRACKET = String.raw`\[\^?\]?(?:\[:\w+:\]|\[[.=].[.=]\]|[^\]])*\]`;

/** Finds the next piece of a POSIX pattern that has a meaning of its own. `count` fits a repeat such as `{1,3}`. */
const posixToken = (count: string) =>
  new RegExp(
    String.raw`${BRACKET.replace(String.raw`\^?\]?`, String.raw`(?:\^\]?|\]?(?!\^))`)}|${count}|\\.|.`,
    "gsu",
  );

const COUNT = String.raw`(?:\d+,?\d*|,\d*)`;
const EXTENDED_TOKEN = posixToken(String.raw`\{${COUNT}\}`);
const BASIC_TOKEN = posixToken(String.raw`\\\{${COUNT}\\\}`);

export const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

function namedClass(name: string): string {
  const members = Object.hasOwn(CLASSES, name) && CLASSES[name];
  if (!members) throw new CommandError("Invalid character class name");
  return members;
}

/** `members` is what stands between the brackets, after any `^`. A backslash there is itself. */
function bracket(members: string, isNegated: boolean): string {
  const member = (text: string) => text.replace(/[\\\]^[-]/, "\\$&");
  const source = members.replace(
    /\[:(\w+):\]|\[[.=](.)[.=]\]|(.)-([^[])|./gsu,
    (whole, name, named, from, to) => {
      if (name) return namedClass(name);
      return from ? `${member(from)}-${member(to)}` : member(named ?? whole);
    },
  );
  return `[${isNegated ? "^" : ""}${source}]`;
}

/** Rewrites the tokens of a basic pattern so that, as in an extended one, an operator has no backslash. */
function withPlainOperators(tokens: string[], dialect: Dialect): string[] {
  if (dialect === "extended") return tokens;
  const swapped = dialect === "emacs" ? /^\\?[(){}|]$/ : /^\\?[(){}|+?]$/;
  const plain = tokens.flatMap((token) => {
    if (/^\\\{.*\\\}$/.test(token)) {
      const count = token.replaceAll("\\", "");
      return dialect === "emacs" ? Array.from(count, literal) : count;
    }
    if (!swapped.test(token)) return token;
    return token.length > 1 ? token.slice(1) : `\\${token}`;
  });
  return plain.map((token, index) => {
    const isText =
      (token === "^" && ![undefined, "(", "|"].includes(plain[index - 1])) ||
      (token === "$" && ![undefined, ")", "|"].includes(plain[index + 1]));
    return isText ? `\\${token}` : token;
  });
}

function atom(token: string): string {
  if (token === "[") throw new CommandError("Unmatched [, [^, [:, [., or [=");
  if (token === "\\") throw new CommandError("Trailing backslash");
  if (/^\[:\w+:\]$/.test(token))
    throw new CommandError("character class syntax is [[:space:]], not [:space:]");
  if (token.startsWith("[")) return bracket(token.slice(token[1] === "^" ? 2 : 1, -1), token[1] === "^");
  if (/^\\[1-9]$/.test(token)) return `(?:${token})`;
  if (token.startsWith("\\")) return GNU_ESCAPES[token.slice(1)] ?? literal(token.slice(1));
  return token === "." ? token : literal(token);
}

/** `grep` takes an operator that is out of place for text, or passes over it. With `isStrict` it is an error, as in `sed`. */
export function fromPosix(pattern: string, dialect: Dialect, isStrict = false): string {
  const isExtended = dialect === "extended";
  const tokens = pattern.match(isExtended ? EXTENDED_TOKEN : BASIC_TOKEN) ?? [];
  const parts: string[] = [];
  const opened: number[] = [];
  let isRepeated = false;
  for (const token of withPlainOperators(tokens, dialect)) {
    const isRepeat = /^([*+?]|\{.+\})$/.test(token);
    const last = parts.at(-1);
    const canRepeat = last !== undefined && !["(", "|", "^"].includes(last);
    if (isStrict && !canRepeat && (token.startsWith("{") || (isRepeat && isExtended)))
      throw new CommandError("Invalid preceding regular expression");
    if (token === "{" && canRepeat && (isStrict || dialect === "basic"))
      throw new CommandError("Unmatched \\{");
    if (isRepeat && canRepeat) {
      const needsGroup = isRepeated || last === "$" || /^\(\?<?[=!]/.test(last);
      parts[parts.length - 1] = (needsGroup ? `(?:${last})` : last) + token.replace("{,", "{0,");
    } else if (isRepeat && isExtended && token.length === 1) continue;
    else if (token === "(") opened.push(parts.push(token) - 1);
    else if (token === ")" && opened.length) parts.push(`${parts.splice(opened.pop() ?? 0).join("")})`);
    else if (token === ")" && (isStrict || !isExtended)) throw new CommandError("Unmatched ) or \\)");
    else parts.push(["|", "^", "$"].includes(token) ? token : atom(token));
    isRepeated = isRepeat && canRepeat;
  }
  if (opened.length) throw new CommandError("Unmatched ( or \\(");
  return parts.join("");
}

/** In Rust's patterns, a word may be of any script. */
const RUST_ESCAPES = /^\\[wWbB<>]$/;

function perlEscape(token: string, isInBracket: boolean): string {
  const [, digits] = /^\\x\{?(\w+)/.exec(token) ?? [];
  if (digits) return `\\u{${digits}}`;
  const letter = token.slice(1);
  if (/^\W$/u.test(letter) || letter === "_") return `\\u{${letter.codePointAt(0)?.toString(16)}}`;
  if (/^p\w$/i.test(letter)) return `\\${letter[0]}{${letter[1]}}`;
  if (/^p\{(Han|Greek|Cyrillic|Latin|Arabic|Hebrew|Hiragana|Katakana|Hangul|Thai)\}$/i.test(letter))
    return token.replace("{", "{Script=");
  if (isInBracket) return letter === "h" ? (CLASSES.blank ?? "") : token;
  return PERL_ESCAPES[letter] ?? token;
}

const PERL_ESCAPE = String.raw`\\x\{\w+\}|\\x\w\w|\\[pP](?:\{\w+\}|\w)|\\.`;
const PERL_TOKEN = new RegExp(
  String.raw`\\Q.*?(?:\\E|$)|${PERL_ESCAPE}|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\(\?P?<\w+>|\{\d+,?\d*\}|.`,
  "gsu",
);

/** What JavaScript lacks, such as a possessive repeat or recursion, is left for it to refuse. */
function fromPerl(pattern: string, flags: string, isRust: boolean): string {
  return pattern.replace(PERL_TOKEN, (token) => {
    if (token.startsWith("\\Q")) return literal(token.slice(2).replace(/\\E$/, ""));
    if (isRust && RUST_ESCAPES.test(token)) return GNU_ESCAPES[token.slice(1)] ?? token;
    if (token.startsWith("\\")) return perlEscape(token, false);
    if (token.startsWith("(?P")) return token.replace("P", "");
    if (token === ".") return flags.includes("s") ? token : "[^\\n]";
    if (token === "^" && flags.includes("m")) return "(?<![^\\n])";
    if (token === "$" && flags.includes("m")) return "(?![^\\n])";
    if (!/^\[./s.test(token)) return /^[{}\]]$/.test(token) ? literal(token) : token;
    const members = token
      .slice(1, -1)
      .replace(/(?<=\\[wds])-/gi, "\\-")
      .replace(new RegExp(String.raw`\[:(\w+):\]|${PERL_ESCAPE}|[[\]]`, "gsu"), (part, name) => {
        if (name) return namedClass(name);
        if (isRust && part === "\\w") return String.raw`\p{L}\p{N}_`;
        return part.startsWith("\\") ? perlEscape(part, true) : literal(part);
      });
    return `[${members}]`;
  });
}

/** `usualFlags` are as in Perl's `(?ms)`. */
export function translate(
  pattern: string,
  dialect: Dialect,
  usualFlags = "",
): { source: string; ignoresCase: boolean } {
  if (dialect === "fixed") return { source: literal(pattern), ignoresCase: false };
  if (dialect !== "perl" && dialect !== "rust")
    return { source: fromPosix(pattern, dialect), ignoresCase: false };
  const [opening = "", flags = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  return {
    source: fromPerl(pattern.slice(opening.length), usualFlags + flags, dialect === "rust"),
    ignoresCase: flags.includes("i"),
  };
}

/** A wildcard pattern as `fnmatch` reads it, in which `*` stands for slashes and leading dots too. */
export function fromWildcards(pattern: string): string {
  const source = pattern.replace(
    /\[([!^]?)(\]?(?:\[:\w+:\]|[^\]])*)\]|\*+|\\?./gsu,
    (token, negation, members) => {
      if (members) return bracket(members.replace(/\\(.)/g, "$1"), negation !== "");
      if (token.startsWith("*")) return ".*";
      return token === "?" ? "." : literal(token.replace(/^\\(?=.)/s, ""));
    },
  );
  return `^${source}$`;
}
