import { builtinTools } from "../../agent/tools/builtin.ts";
import { memoryTools } from "../../agent/tools/memory.ts";
import { UsageError } from "../../core/errors.ts";
import { nearest } from "../../core/text.ts";
import { parseRule } from "../../gate/rules.ts";

/** Those of the built-in tools. */
let names: string[] | undefined;

/**
 * A rule with a misspelt tool would silently match nothing. Throws for a built-in tool's name in the wrong case,
 * and gives a note for another near miss, which may be the name of an installed tool.
 */
export function checkRuleName(text: string): string[] {
  const { tool } = parseRule(text);
  names ??= [...builtinTools({}), ...memoryTools("", () => true).tools].map(({ name }) => name);
  if (names.includes(tool) || tool.includes("*")) return [];
  const lower = tool.toLowerCase();
  // These names are so short that, without the first letter to go by, `git` would be near `Edit`.
  const guess = nearest(
    tool,
    names.filter((name) => name[0]?.toLowerCase() === lower[0]),
  );
  if (guess === undefined) return [];
  if (guess.toLowerCase() === lower)
    throw new UsageError(`The rule '${text}' would match nothing. Write '${guess}', not '${tool}'.`);
  return [`The rule '${text}' names no built-in tool. Did you mean '${guess}'?`];
}
