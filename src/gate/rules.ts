import { join } from "node:path";
import { UsageError } from "../core/errors.ts";
import { type JsonObject, own } from "../core/formats/json.ts";
import { foldName } from "../core/text.ts";

export interface Rule {
  /** As the user wrote it. */
  text: string;
  tool: string;
  pattern?: string;
}

export type Rules = Record<"allow" | "ask" | "deny", readonly Rule[]>;

/** Claude Code's older names for tools, and its names for what Belay does with another tool. */
export const OLDER_NAMES: Record<string, string> = {
  Task: "Agent",
  MultiEdit: "Edit",
  NotebookEdit: "Edit",
  NotebookRead: "Read",
  LS: "Glob",
  SlashCommand: "Skill",
  BashOutput: "Job",
  TaskOutput: "Job",
  KillBash: "Job",
  KillShell: "Job",
  TaskStop: "Job",
};

export const currentTool = (name: string): string => own(OLDER_NAMES, name) ?? name;

export function parseRule(text: string): Rule {
  const [, tool, pattern] = /^([\w*.-]+)\s*(?:\((.*)\))?$/s.exec(text.trim()) ?? [];
  if (!tool) throw new UsageError(`'${text}' is not a permission rule. Write Tool, Tool(pattern) or *.`);
  // Copied from a web page, such a rule looks right and matches nothing. A file's name may really hold one.
  if (/[\u00a0\u2007\u202f]/.test(pattern?.trim() ?? ""))
    throw new UsageError(
      `The rule '${text}' holds a no-break space. Type a plain space there, or * to match either.`,
    );
  const whole = tool.startsWith("Notebook") && tool !== currentTool(tool) ? "*.ipynb" : undefined;
  return {
    text: text.trim(),
    tool: currentTool(tool),
    pattern: pattern === "*" ? whole : pattern?.trim() || whole,
  };
}

/** Splits `Read,Bash(git log, -n)` at the commas and spaces outside brackets. */
export function splitRuleList(list: string): string[] {
  const rules = [""];
  let depth = 0;
  for (const character of list) {
    depth += Number(character === "(") - Number(character === ")");
    if (depth === 0 && /[\s,]/.test(character)) rules.push("");
    else rules[rules.length - 1] += character;
  }
  return rules.filter(Boolean);
}

/** `*` stands for any characters. Not a regular expression, whose time could grow with each star. */
export function wildcardTest(pattern: string): (text: string) => boolean {
  const [first = "", ...pieces] = pattern.split("*");
  const last = pieces.pop();
  return (text) => {
    if (last === undefined) return text === pattern;
    if (!text.startsWith(first)) return false;
    let position = first.length;
    for (const piece of pieces) {
      const found = text.indexOf(piece, position);
      if (found < 0) return false;
      position = found + piece.length;
    }
    return text.endsWith(last) && text.length - last.length >= position;
  };
}

const matchesWhole = (pattern: string, text: string) =>
  pattern.includes("*") ? wildcardTest(pattern)(text) : text === pattern;

/** `mcp__files` covers every tool of that server. */
export function namesTool(rule: Pick<Rule, "tool">, tool: string): boolean {
  return (
    matchesWhole(rule.tool, tool) || (rule.tool.startsWith("mcp__") && tool.startsWith(`${rule.tool}__`))
  );
}

/** A bare name among the rules of `--allowed-tools` withholds every tool that they do not name. */
export function isOffered(allowedTools: readonly string[], tool: string): boolean {
  return (
    allowedTools.every((text) => text.includes("(")) ||
    allowedTools.some((text) => namesTool(parseRule(text), tool))
  );
}

/** A prefix ends at a word's end, so that `ls` does not cover `lsof`. One that ends in `$` is the whole command. */
export function matchesCommand(pattern: string, typed: string): boolean {
  // Claude Code writes a bracket in a rule with a backslash before it.
  const unescaped = pattern.replace(/\\([()\\])/g, "$1");
  // Editors and file systems differ on whether an accent is one character or two.
  const line = typed.normalize();
  return [pattern, unescaped].some((spelling) => {
    const prefix = spelling.normalize().replace(/:\*$/, "");
    if (prefix.includes("*")) return matchesWhole(prefix, line) || matchesWhole(prefix, `${line} `);
    const splitsWord = /\w$/.test(prefix) && /^\w/.test(line.slice(prefix.length));
    return prefix === `${line}$` || (line.startsWith(prefix) && !splitsWord);
  });
}

/** For a skill or a type of subagent. `deploy *` and `deploy:*` are `deploy` with any arguments. */
export function matchesName(pattern: string, name = ""): boolean {
  const bare = pattern.replace(/^\//, "");
  return matchesWhole(bare, name) || matchesWhole(bare.replace(/[: ]\*$/, ""), name);
}

/** Whether a pattern such as `model:opus` describes one of a call's arguments. */
export function matchesParameter(pattern: string, input: JsonObject): boolean {
  const [, name = "", wanted = ""] = /^(\w+)\s*:\s*(.+)$/s.exec(pattern) ?? [];
  const value = own(input, name);
  // These are also commands, as in `Bash(timeout:*)`.
  const isCommand = wanted === "*" && (name === "command" || name === "timeout");
  return value !== undefined && !isCommand && matchesWhole(wanted, String(value));
}

interface Anchors {
  readonly home: string;
  readonly project: string;
  readonly anchor?: string;
}

export function absolutePatterns(pattern: string, anchors: Anchors): string[] {
  const { home, anchor: project = anchors.project } = anchors;
  if (pattern.startsWith("~/")) return [join(home, pattern.slice(2))];
  // Claude Code's settings write an absolute path as //path, and one in the project as /path.
  if (pattern.startsWith("//")) return [pattern.slice(1)];
  if (pattern.startsWith("/")) return [pattern, join(project, pattern)];
  return [join(project, pattern)];
}

const PATH_TOOLS = ["Read", "Edit", "Write", "Glob", "Grep"];

/** A pattern that starts with `*` is at any depth already. */
const atAnyDepth = (pattern: string): string =>
  /^(\*|\.\.?$|~$)|\//.test(pattern) ? pattern : `**/${pattern}`;

/** `?` and `[a-z]` each stand for one character. */
const ONE_CHARACTER = /\?|\[[^\]/]+\]/g;

function globsOf(pattern: string, anchors: Anchors): string[] {
  return absolutePatterns(pattern, anchors).flatMap((absolute) => {
    const whole = absolute.normalize().replace(/\/(\*\*)?$/, "");
    return [whole, whole.replaceAll("/**/", "/")];
  });
}

/** A rule's pattern as absolute globs, in which `*` is any characters. They may cover a little more than it does. */
export function pathGlobs(pattern: string, anchors: Anchors): string[] {
  return globsOf(atAnyDepth(pattern).replace(ONE_CHARACTER, "*"), anchors).map((glob) =>
    glob.replace(/\*+/g, "*"),
  );
}

function fitsCharacter(token: string, character: string): boolean {
  if (token === character) return true;
  if (token === "?") return character !== "/";
  const [, not, members = ""] = /^\[([!^]?)(.+)\]$/s.exec(token) ?? [];
  const isMember = [...members.matchAll(/(.)(?:-(.))?/gsu)].some(
    ([, low = "", high = low]) => low <= character && character <= high,
  );
  return members !== "" && isMember !== Boolean(not);
}

/** Follows every way to match at once, so that its time does not grow with each star. */
function fitsGlob(glob: string, path: string, starCrosses: boolean): boolean {
  const characters = [...path];
  let reached = [true, ...characters.map(() => false)];
  for (const token of glob.match(/\*+|\[[^\]/]+\]|./gsu) ?? []) {
    const isStar = token.startsWith("*");
    const crosses = starCrosses || token !== "*";
    const next = [isStar && reached[0] === true];
    for (const [index, character] of characters.entries()) {
      const stretches = next[index] === true && (crosses || character !== "/");
      if (isStar) next.push(reached[index + 1] === true || stretches);
      else next.push(reached[index] === true && fitsCharacter(token, character));
    }
    reached = next;
  }
  return reached.some((fits, index) => fits && (characters[index] ?? "/") === "/");
}

/** Tests a glob with its brackets and question marks taken as they stand, as in `app/[id]`. */
function literalTest(glob: string): (path: string) => boolean {
  const simple = glob.replace(/\*+/g, "*");
  const [isIt, isBelow] = [wildcardTest(simple), wildcardTest(`${simple}/*`)];
  return (path) => isIt(path) || isBelow(path);
}

/**
 * Tests whether a restriction covers a path: it matches that or a folder above it, in any case of letters. A name with no
 * folder in it is that name anywhere in the project, as in `.gitignore`.
 */
export function pathTest(pattern: string, anchors: Anchors): (path: string) => boolean {
  const isPlain = pattern.search(ONE_CHARACTER) < 0;
  const globs = globsOf(atAnyDepth(pattern), anchors);
  const literalTests = globs.map((glob) => literalTest(foldName(glob)));
  // Folding makes two letters of `ß`, which `?` must take for one.
  const fitsWildcards = (spelled: string) =>
    globs.some((glob) => fitsGlob(glob.toLowerCase(), spelled.normalize().toLowerCase(), true));
  return (spelled) => {
    const folded = foldName(spelled);
    return literalTests.some((fits) => fits(folded)) || (!isPlain && fitsWildcards(spelled));
  };
}

/** The tests of each policy's patterns. Every file that the gate judges meets every rule. */
const pathTests = new WeakMap<Anchors, Map<string, (path: string) => boolean>>();

export function matchesPath(pattern: string, path: string, anchors: Anchors): boolean {
  const tests = pathTests.get(anchors) ?? new Map<string, (path: string) => boolean>();
  const test = tests.get(pattern) ?? pathTest(pattern, anchors);
  pathTests.set(anchors, tests.set(pattern, test));
  return test(path);
}

/** A real path as people write it. On macOS, `/tmp`, `/var` and `/etc` are links into `/private`. */
export const withoutPrivate = (path: string): string =>
  path.replace(/^\/private(?=\/(tmp|var|etc)(\/|$))/, "");

/** Whether an allow rule covers a path. Here a lone `*` in a pattern with a folder stays in that folder. */
export function allowsPath(pattern: string, spelled: string, anchors: Anchors): boolean {
  const path = withoutPrivate(spelled.normalize());
  const starCrosses = !pattern.includes("/");
  const literal = (glob: string) => glob.replace(/\[/g, "[[]");
  return globsOf(pattern, anchors)
    .map(withoutPrivate)
    .some((glob) => literalTest(glob)(path) && fitsGlob(literal(glob), path, starCrosses));
}

/** The same restriction on the place that a link in its pattern leads to, if there is such a link. */
export function throughLinks(rule: Rule, anchors: Anchors, resolve: (path: string) => string): Rule[] {
  if (rule.pattern === undefined || !PATH_TOOLS.some((tool) => namesTool(rule, tool))) return [];
  return absolutePatterns(rule.pattern, anchors).flatMap((absolute) => {
    const fixed = absolute.replace(/\/[^/]*[*?].*$|\/$/s, "");
    const real = fixed && resolve(fixed);
    return real === fixed ? [] : { ...rule, pattern: `/${real}${absolute.slice(fixed.length)}` };
  });
}

export function matchesUrl(pattern: string, url: string): boolean {
  if (!pattern.startsWith("domain:")) return matchesCommand(pattern, url);
  const domain = pattern.slice("domain:".length).trim().toLowerCase();
  const host = new URL(url).hostname.replace(/\.$/, "");
  return matchesWhole(domain, host) || host.endsWith(`.${domain}`);
}
