import { basename } from "node:path";
import picomatch from "picomatch";
import { RE2JS } from "re2js";
import { ellipsize } from "../core/text.ts";
import type { IgnoredFiles, SearchQuery } from "./workspace.ts";

type PathTest = (path: string) => boolean;

/** JavaScript's matcher is the quicker, but its worst time is multiplied by each of these. */
const MAX_STARS = 3;
const MAX_GROUPS = 4;

/** How picomatch keeps a wildcard from standing for `.`, `..` or an empty name. RE2 cannot look ahead. */
const LOOKAHEADS = [
  String.raw`(?!(?:^|\/)\.{1,2}(?:\/|$))`,
  String.raw`(?!\.{1,2}(?:\/|$))`,
  String.raw`(?!\.{0,1}(?:\/|$))`,
  "(?=.)",
];

function maySlowDown(glob: string): boolean {
  const count = (pattern: RegExp) => glob.match(pattern)?.length ?? 0;
  const repeatsGroup = /[*+]\(|[)\]}]\+|\)\*/.test(glob);
  return repeatsGroup || count(/\*+|!\(/g) > MAX_STARS || count(/[{(]|[)\]}]\?/g) > MAX_GROUPS;
}

/** Takes time in proportion to the path's length, whatever the glob. Undefined if RE2 cannot express it. */
function linearMatcher(glob: string, options: picomatch.PicomatchOptions): PathTest | undefined {
  const isNegated = /^!(?!\()/.test(glob);
  const { source } = picomatch.makeRe(isNegated ? glob.slice(1) : glob, options);
  const plain = LOOKAHEADS.reduce((text, each) => text.replaceAll(each, ""), source);
  try {
    const regex = RE2JS.compile(plain, options.nocase ? RE2JS.CASE_INSENSITIVE : 0);
    return (path) => (!path.startsWith("../") && regex.matches(path)) !== isNegated;
  } catch {
    return undefined;
  }
}

/** Parentheses are part of a name, as in `app/(auth)`, unless they hold a choice or follow `@`, `!`, `+` or `?`. */
export function globMatcher(pattern: string, { ignoreCase = false } = {}): PathTest {
  const glob = pattern.replace(/(?<![\\@!+?])\(([^()|]*)\)/g, "[(]$1[)]");
  const options = { dot: true, posix: true, nocase: ignoreCase };
  if (maySlowDown(glob)) {
    const linear = linearMatcher(glob, options);
    if (linear) return linear;
    // One `!(…)` among a few wildcards is beyond RE2, and still quick.
    if (maySlowDown(glob.replace(/!\(([^()]*)\)\*?/, "{$1}")))
      throw new Error(
        `The glob ${ellipsize(pattern, 100)} is too intricate. Use fewer wildcards and groups.`,
      );
  }
  const matches = picomatch(glob, options);
  return (path) => matches(path);
}

export function anyGlobMatcher(patterns: string[], options?: { ignoreCase: boolean }): PathTest {
  const tests = patterns.map((pattern) => globMatcher(pattern, options));
  return (path) => tests.some((matches) => matches(path));
}

/** Several globs may be given as one text, as in `*.ts,*.js`. Without a wildcard in each, it is a single name. */
function globsIn(text: string): string[] {
  const globs = text.match(/(?:\{[^{}]*\}|\[[^[\]]*\]|[^\s,])+/g) ?? [];
  const isList = globs.every((each) => /\*|^!/.test(each) && !/\{[^}]*(\{|$)/.test(each));
  return isList ? globs : [text];
}

/** As in an ignore file, a glob with a slash starts at the top, and another fits at any depth. */
function fromTop(glob: string): string {
  const bare = glob.replace(/^!/, "").replace(/\/$/, "");
  return bare.includes("/") ? bare.replace(/^\.?\//, "") : `**/${bare}`;
}

function listFilter(text: string): PathTest {
  const globs = globsIn(text);
  const wanted = globs.filter((glob) => !glob.startsWith("!")).map(fromTop);
  const excluded = globs.filter((glob) => glob.startsWith("!")).map(fromTop);
  const isWanted = wanted.length ? anyGlobMatcher(wanted) : () => true;
  const isExcluded = anyGlobMatcher(excluded.flatMap((glob) => [glob, `${glob}/**`]));
  return (path) => isWanted(path) && !isExcluded(path);
}

/** Tells ripgrep what to leave out. */
export function ignoreFlags(ignored: IgnoredFiles | undefined): string[] {
  const skipped = [".git", ...(ignored?.except ?? [])].map((name) => `--glob=!${name}`);
  return ignored ? ["--no-ignore", ...skipped] : skipped;
}

/** Whether a search wants a file, given its path from where the search starts. */
export function fileFilter({ globs = [], names }: SearchQuery): PathTest {
  const filters = globs.map(listFilter);
  const isNamed = names ? anyGlobMatcher(names) : () => true;
  return (path) => isNamed(basename(path)) && filters.every((fits) => fits(path));
}
