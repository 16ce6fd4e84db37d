import { createContext, Script } from "node:vm";
import { RE2JS } from "re2js";
import { errorCode, messageOf } from "../../../core/errors.ts";
import { CommandError } from "../call.ts";
import { fromWildcards, KEEP_GROUP } from "./translate.ts";

export interface Match {
  start: number;
  end: number;
  /** From index 1. */
  groups: readonly (string | undefined)[];
  named?: Readonly<Record<string, string | undefined>>;
}

export interface PatternOptions {
  ignoresCase?: boolean;
  /** `^` and `$` fit around each line break. */
  isMultiline?: boolean;
  /** Of alternatives the first counts, as in Perl, and not the longest, as in POSIX. */
  prefersFirst?: boolean;
}

/** JavaScript's worst time is multiplied by the text's length for each of these. */
const MAX_WILDCARDS = 3;
const MAX_MS_PER_MATCH = 2000;

/** The source with each escape and bracket as one letter, so that only its structure is left. */
const outlineOf = (source: string) => source.replace(/\\p\{\w+\}|\\.|\[(?:\\.|[^\]])*\]/gs, "x");

function maySlowDown(outline: string): boolean {
  const wildcards = outline.match(/[.x][*+]/g)?.length ?? 0;
  return wildcards > MAX_WILDCARDS || /[*+?}|].*\)(?:[*+]|\{\d+,\}|\{\d\d)/s.test(outline);
}

/** Undefined for what RE2 lacks: looking around, and references to groups. */
function compileLinear(source: string, { ignoresCase, isMultiline, prefersFirst }: PatternOptions) {
  const flags =
    RE2JS.DOTALL |
    (ignoresCase ? RE2JS.CASE_INSENSITIVE : 0) |
    (isMultiline ? RE2JS.MULTILINE : 0) |
    (prefersFirst ? 0 : RE2JS.LONGEST_MATCH);
  try {
    if (source.includes(`(?<${KEEP_GROUP}>`)) return undefined;
    return RE2JS.compile(
      source.replace(/\\\\|\\u(?=\{)/g, (token) => token.replace("u", "x")),
      flags,
    );
  } catch {
    return undefined;
  }
}

let timed: { script: Script; context: object } | undefined;

/** Only code that a `Script` has started can be stopped. */
function withinTime<Result>(work: () => Result): Result {
  timed ??= { script: new Script("work()"), context: createContext() };
  try {
    return timed.script.runInContext(Object.assign(timed.context, { work }), { timeout: MAX_MS_PER_MATCH });
  } catch (error) {
    if (errorCode(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new CommandError("the pattern takes too long. Use fewer repeats within repeats.");
  }
}

/** A compiled pattern. JavaScript's matcher is the quicker; RE2 takes over where that could hang or stop short. */
export class Pattern {
  readonly groupCount: number;
  readonly #quick: RegExp;
  readonly #linear: RE2JS | undefined;
  readonly #maySlowDown: boolean;

  constructor(source: string, options: PatternOptions = {}) {
    const keeps = source.includes(`(?<${KEEP_GROUP}>`);
    const flags = `gsu${options.ignoresCase ? "i" : ""}${options.isMultiline ? "m" : ""}${keeps ? "d" : ""}`;
    try {
      this.#quick = new RegExp(source, flags);
    } catch (error) {
      throw new CommandError(`invalid or unsupported pattern: ${messageOf(error).split(": ").at(-1)}`);
    }
    const outline = outlineOf(source);
    this.groupCount = outline.match(/\((?!\?)/g)?.length ?? 0;
    this.#maySlowDown = maySlowDown(outline);
    const hasChoice = !options.prefersFirst && outline.includes("|") && source.length < 10_000;
    this.#linear = this.#maySlowDown || hasChoice ? compileLinear(source, options) : undefined;
  }

  test(text: string): boolean {
    if (this.#maySlowDown) return this.find(text, 0) !== undefined;
    this.#quick.lastIndex = 0;
    return this.#quick.test(text);
  }

  /** The first match that starts at `from` or later. */
  find(text: string, from: number): Match | undefined {
    if (this.#maySlowDown)
      return this.#linear ? this.#findLinear(text, from) : withinTime(() => this.#findQuick(text, from));
    const match = this.#findQuick(text, from);
    return match && this.#linear ? this.#findLinear(text, match.start) : match;
  }

  /** Every match, without those that are empty and touch the one before. */
  *findAll(text: string): Generator<Match> {
    for (let from = 0, lastEnd = -1; from <= text.length; ) {
      const match = this.find(text, from);
      if (!match) return;
      if (match.end > lastEnd) yield match;
      lastEnd = match.end;
      from =
        match.end > match.start
          ? match.end
          : match.end + ((text.codePointAt(match.end) ?? 0) > 0xffff ? 2 : 1);
    }
  }

  #findQuick(text: string, from: number): Match | undefined {
    this.#quick.lastIndex = from;
    const groups = this.#quick.exec(text);
    if (!groups) return undefined;
    return {
      start: groups.indices?.groups?.[KEEP_GROUP]?.[0] ?? groups.index,
      end: this.#quick.lastIndex,
      groups,
      named: groups.groups,
    };
  }

  #findLinear(text: string, from: number): Match | undefined {
    const matcher = this.#linear?.matcher(text);
    if (!matcher?.find(from)) return undefined;
    const groups = Array.from(
      { length: this.groupCount + 1 },
      (_, index) => matcher.group(index) ?? undefined,
    );
    const names = Object.entries<number>(this.#linear?.namedGroups() ?? {});
    const named = Object.fromEntries(names.map(([name, index]) => [name, groups[index]]));
    return { start: matcher.start(), end: matcher.end(), groups, named };
  }
}

export function wildcardTest(patterns: readonly string[], ignoresCase = false): (name: string) => boolean {
  const compiled = patterns.map(
    (pattern) => new Pattern(fromWildcards(pattern), { ignoresCase, prefersFirst: true }),
  );
  return (name) => compiled.some((pattern) => pattern.test(name));
}
