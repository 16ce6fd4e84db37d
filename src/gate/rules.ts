import { join } from "node:path";
import { UsageError } from "../core/errors.ts";

export interface Rule {
  /** As the user wrote it. */
  text: string;
  tool: string;
  pattern?: string;
}

export type Rules = Record<"allow" | "ask" | "deny", readonly Rule[]>;

export function parseRule(text: string): Rule {
  const [, tool, pattern] = /^([\w*.-]+)\s*(?:\((.*)\))?$/s.exec(text.trim()) ?? [];
  if (!tool) throw new UsageError(`'${text}' is not a permission rule. Write Tool, Tool(pattern) or *.`);
  // Copied from a web page, such a rule looks right and matches nothing. A file's name may really hold one.
  if (/[\u00a0\u2007\u202f]/.test(pattern?.trim() ?? ""))
    throw new UsageError(
      `The rule '${text}' holds a no-break space. Type a plain space there, or * to match either.`,
    );
  return { text: text.trim(), tool, pattern: pattern === "*" ? undefined : pattern?.trim() || undefined };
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

/** A prefix ends at a word's end, so that `ls` does not cover `lsof`. */
export function matchesCommand(pattern: string, typed: string): boolean {
  // Editors and file systems differ on whether an accent is one character or two.
  const line = typed.normalize();
  const prefix = pattern.normalize().replace(/:\*$/, "");
  if (prefix.includes("*")) return matchesWhole(prefix, line) || matchesWhole(prefix, `${line} `);
  const splitsWord = /\w$/.test(prefix) && /^\w/.test(line.slice(prefix.length));
  return line.startsWith(prefix) && !splitsWord;
}

interface Anchors {
  home: string;
  project: string;
  anchor?: string;
}

export function absolutePatterns(pattern: string, anchors: Anchors): string[] {
  const { home, anchor: project = anchors.project } = anchors;
  if (pattern.startsWith("~/")) return [join(home, pattern.slice(2))];
  // Claude Code's settings write an absolute path as //path, and one in the project as /path.
  if (pattern.startsWith("//")) return [pattern.slice(1)];
  if (pattern.startsWith("/")) return [pattern, join(project, pattern)];
  return [join(project, pattern)];
}

/** A rule's pattern as absolute globs, in which `*` is any characters. */
export function pathGlobs(pattern: string, anchors: Anchors): string[] {
  return absolutePatterns(pattern, anchors).flatMap((absolute) => {
    const whole = absolute.normalize().replace(/\/(\*\*)?$/, "");
    return [whole, whole.replaceAll("/**/", "/")].map((glob) => glob.replace(/\*+/g, "*"));
  });
}

/** A pattern covers the paths that it matches, and everything below them. */
export function matchesPath(pattern: string, spelled: string, anchors: Anchors): boolean {
  const path = spelled.normalize();
  return pathGlobs(pattern, anchors).some(
    (glob) => matchesWhole(glob, path) || matchesWhole(`${glob}/*`, path),
  );
}

export function matchesUrl(pattern: string, url: string): boolean {
  if (!pattern.startsWith("domain:")) return matchesCommand(pattern, url);
  const domain = pattern.slice("domain:".length).trim().toLowerCase();
  const host = new URL(url).hostname.replace(/\.$/, "");
  return matchesWhole(domain, host) || host.endsWith(`.${domain}`);
}
