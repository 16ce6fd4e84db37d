// Where the same words mean one thing in Belay's files and another in Claude Code's.

import { join } from "node:path";
import type { HookSettings } from "../../agent/hooks/hook.ts";
import { parseRule } from "../../gate/rules.ts";

const PATH_TOOLS = ["Read", "Edit", "Write"];

/** There, a command with no `*` is allowed only as it stands, and `/src` is never the system's own. */
export function allowRuleAtHome(text: string): string {
  const { tool, pattern } = parseRule(text);
  if (tool === "Bash" && pattern && !/\*|\$$/.test(pattern)) return `Bash(${pattern}$)`;
  return PATH_TOOLS.includes(tool) && pattern && /^\/[^/]/.test(pattern) ? `${tool}(.${pattern})` : text;
}

/** There, `secrets/**`, `secrets/` and `./secrets` are all restricted at any depth. */
export function restrictionAtHome(text: string): string[] {
  const { tool, pattern = "" } = parseRule(text);
  const name = /^(?:\.\/)?([^/*!~][^/]*)(?:\/(?:\*\*)?)?$/.exec(pattern)?.[1];
  const isAnchored = name !== undefined && name !== pattern && !/^\.\.?$/.test(name);
  return PATH_TOOLS.includes(tool) && isAnchored ? [text, `${tool}(**/${name})`] : [text];
}

/** A rule whose path starts at `folder`, and not at the project. */
export function ruleFrom(folder: string, text: string, restricts: boolean): string {
  const { tool, pattern } = parseRule(text);
  if (!PATH_TOOLS.includes(tool) || !pattern || /^(~|\/)\//.test(pattern)) return text;
  const isAnywhere = !pattern.includes("/") && (restricts || pattern.includes("*"));
  return `${tool}(/${join(folder, isAnywhere ? "**" : ".", pattern)})`;
}

export function hooksAtHome(hooks: HookSettings): HookSettings {
  const marked = Object.entries(hooks).map(([event, groups]) => [
    event,
    groups.map((group) => ({ ...group, dialect: "claude-code" })),
  ]);
  return Object.fromEntries(marked);
}

/** Why Claude Code skips this allow rule, if it does. Belay would stop at it, or take it to allow far more. */
export function flawInAllowRule(text: string): string | undefined {
  try {
    const { tool } = parseRule(text);
    if (/\(\s*\)\s*$/.test(text)) return "Its brackets are empty.";
    return tool.includes("*") && !/^mcp__[^*]+__/.test(tool) ? "It must name a tool or a server." : undefined;
  } catch {
    return "It is not a permission rule.";
  }
}
