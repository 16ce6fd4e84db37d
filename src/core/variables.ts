import { configError } from "./errors.ts";
import { mapStrings, own } from "./formats/json.ts";
import type { Env } from "./host.ts";

/** `${NAME}`, `${NAME:-fallback}`, or `$${NAME}` for the text itself. */
const REFERENCE = /\$(\$)?\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** The variables that the strings in a value refer to. */
export function variablesIn(value: unknown): string[] {
  const names = new Set<string>();
  mapStrings(value, (text) => {
    for (const [, escaped, name = ""] of text.matchAll(REFERENCE)) if (!escaped) names.add(name);
    return text;
  });
  return [...names];
}

/** Fills in `${NAME}` after parsing, so that a variable's value stays text. Missing ones are reported together. */
export function substitute<Value>(value: Value, env: Env, where: string, { emptyIsSet = false } = {}): Value {
  const missing = new Set<string>();
  const filled = mapStrings(value, (text) => {
    return text.replace(REFERENCE, (whole, escaped: string | undefined, name: string, fallback?: string) => {
      if (escaped) return whole.slice(1);
      const found = emptyIsSet ? (own(env, name) ?? fallback) : own(env, name) || fallback;
      if (found === undefined) missing.add(name);
      return found ?? "";
    });
  });
  if (missing.size)
    throw configError(where, `needs ${[...missing].join(" and ")}, not set in the environment.`);
  return filled;
}
