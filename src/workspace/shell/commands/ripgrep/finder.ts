// Finds what `rg` looks for in one text.

import { encodingOf } from "../../../../core/formats/encoding.ts";
import { toBytes } from "../../bytes.ts";
import { CommandError } from "../../call.ts";
import { splitLines } from "../../input.ts";
import type { Options } from "../../options.ts";
import { type Match, Pattern } from "../../patterns/pattern.ts";
import { literal, translate, WORD } from "../../patterns/translate.ts";

/** Lines that were chosen together: one, unless a match runs over several. They count from 0. */
export interface Hit {
  first: number;
  last: number;
  /** Their places are in these lines, joined. */
  matches: Match[];
}

export interface Hits {
  lines: string[];
  hits: Hit[];
}

const withoutEscapes = (pattern: string) => pattern.replace(/\\[pP]\{\w+\}|\\./gs, "");

/** What Rust's matcher refuses is refused here too, so that a line which works here works elsewhere. */
function checkSyntax(pattern: string, options: Options): void {
  const tokens: string[] =
    pattern.match(/\\\w\{\w+\}|\{[\d, ]+\}|\{|\\.|\[\^?\]?(?:\\.|[^\]])*\]|\(\?<?[=!]/gs) ?? [];
  if (!options.has("U") && (tokens.includes("\\n") || pattern.includes("\n")))
    throw new CommandError('the literal "\\n" is not allowed in a regex. Use -U to match across lines.');
  if (tokens.includes("{"))
    throw new CommandError("a { starts a count. Write \\{ for the character, or use -F.");
  if (tokens.some((token) => /^(\(|\\[1-9K])/.test(token)))
    throw new CommandError("look-around and backreferences need -P");
}

export class Finder {
  readonly #pattern: Pattern;
  /** Bytes that every match holds, if that is plain from the pattern. */
  readonly #needle: Buffer | undefined;

  constructor(
    patterns: string[],
    readonly options: Options,
  ) {
    const isPerl = options.has("P") || /^(pcre2|auto)$/.test(options.get("engine") ?? "");
    const dialect = options.has("F") ? "fixed" : isPerl ? "perl" : "rust";
    if (dialect === "rust") for (const pattern of patterns) checkSyntax(pattern, options);
    const translated = patterns.map((each) =>
      translate(each, dialect, options.has("multiline-dotall") ? "ms" : "m"),
    );
    let source = translated.map((each) => each.source).join("|") || (patterns.length ? "" : "(?!)");
    const bounds = options.last("w", "x");
    if (bounds === "x") source = String.raw`(?<![^\n])(?:${source})(?![^\n])`;
    if (bounds === "w") source = `(?<!${WORD})(?:${source})(?!${WORD})`;
    if (options.has("crlf")) source = source.replaceAll(String.raw`(?![^\n])`, String.raw`(?=\r?(?![^\n]))`);
    // In a single line plain anchors do, and those RE2 can take over.
    if (!options.has("U"))
      source = source.replaceAll(String.raw`(?<![^\n])`, "^").replaceAll(String.raw`(?![^\n])`, "$");
    const casing = options.last("i", "s", "S");
    const isSmart = casing === "S" && !patterns.some((each) => /\p{Lu}/u.test(withoutEscapes(each)));
    const ignoresCase = casing === "i" || isSmart || translated.some((each) => each.ignoresCase);
    this.#pattern = new Pattern(source, { ignoresCase, prefersFirst: true });
    const [only = ""] = patterns;
    const isPlain = patterns.length === 1 && translated[0]?.source === literal(only);
    if (isPlain && !ignoresCase && !options.has("v", "passthru")) this.#needle = toBytes(only);
  }

  cannotMatch(bytes: Buffer): boolean {
    return this.#needle !== undefined && encodingOf(bytes) === "utf-8" && !bytes.includes(this.#needle);
  }

  search(text: string): Hits {
    const lines = splitLines(text);
    let hits = this.options.has("U") ? this.#acrossLines(text, lines) : this.#inLines(lines);
    if (this.options.has("v")) {
      const isHit = lines.map(() => false);
      for (const { first, last } of hits) isHit.fill(true, first, last + 1);
      hits = isHit.flatMap((each, index) => (each ? [] : { first: index, last: index, matches: [] }));
    }
    return { lines, hits };
  }

  #inLines(lines: string[]): Hit[] {
    const hits: Hit[] = [];
    for (const [index, line] of lines.entries())
      if (this.#pattern.test(line))
        hits.push({ first: index, last: index, matches: [...this.#pattern.findAll(line)] });
    return hits;
  }

  #acrossLines(text: string, lines: string[]): Hit[] {
    const hits: Hit[] = [];
    let [index, lineStart, hitStart] = [0, 0, 0];
    function moveTo(offset: number): void {
      while (index < lines.length && offset > lineStart + (lines[index]?.length ?? 0))
        lineStart += (lines[index++]?.length ?? 0) + 1;
    }
    for (const match of this.#pattern.findAll(text)) {
      moveTo(match.start);
      if (index >= lines.length) break;
      let hit = hits.at(-1);
      if (hit?.last !== index) {
        [hit, hitStart] = [{ first: index, last: index, matches: [] }, lineStart];
        hits.push(hit);
      }
      moveTo(match.end - 1);
      hit.last = index;
      hit.matches.push({ ...match, start: match.start - hitStart, end: match.end - hitStart });
    }
    return hits;
  }
}
