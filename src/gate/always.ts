import type { Action, ShellPart } from "./action.ts";
import { decide } from "./decide.ts";
import type { AgentPolicy, Policy } from "./policy.ts";
import { parseRule } from "./rules.ts";

/** Programs whose first word says what they do. For any other, such as `rm`, no prefix is narrow enough. */
const HAS_VERBS = /^(git|npm|pnpm|yarn|bun|cargo|go|make|just|gradle|mvn|dotnet|bundle|rake|mix|swift)$/;

/** Checkers, whose name alone says what they do. */
const CHECKERS = /^(pytest|ruff|mypy|jest|vitest|eslint|tsc|rspec)$/;

const INTERPRETERS = /^(node|python3?|ruby|bash|sh)$/;

/** A script below the folder that the command runs in. */
const SCRIPT = /^(\.\/)?(\w[\w.-]*\/)*\w[\w.-]*$/;

/** The words that name what runs, where that is a checker or one script. */
function namedWork([program = "", script = ""]: string[]): string | undefined {
  if (CHECKERS.test(program) || (program.startsWith("./") && SCRIPT.test(program))) return program;
  return INTERPRETERS.test(program) && SCRIPT.test(script) ? `${program} ${script}` : undefined;
}

/** Verbs that run whatever follows them. */
const RUNS_ANYTHING = /^(exec|x|dlx|config|submodule|bisect|rebase)$/;

/** A rule ends in ` *`, since a bare `npm run build` would also cover `npm run build:publish`. */
function ruleForPart({ words, effect, doubt }: ShellPart, heads: readonly string[]): string[] {
  const [program = "", verb = "", script = ""] = words;
  if (doubt || effect === "destructive") return [];
  const named = namedWork(words);
  if (named) return [`Bash(${named} *)`];
  const hasVerbs = HAS_VERBS.test(program) || heads.includes(program);
  if (!hasVerbs)
    return effect === "read" && /^[\w-]+$/.test(program) && !/^(find|sed|awk)$/.test(program)
      ? [`Bash(${program} *)`]
      : [];
  const prefix = verb === "run" ? [program, verb, script] : [program, verb];
  const isPlain = prefix.every((word) => /^[a-z][\w:-]*$/.test(word));
  return isPlain && !RUNS_ANYTHING.test(verb) ? [`Bash(${prefix.join(" ")} *)`] : [];
}

function candidates(action: Action, heads: readonly string[]): string[] {
  if (action.kind === "shell") return action.parts.flatMap((part) => ruleForPart(part, heads));
  if (action.kind === "file" || action.kind === "files")
    return action.effect === "write" ? ["Edit", "Write"] : [];
  return /^[\w.-]+$/.test(action.tool) ? [action.tool] : [];
}

export const withAllowed = (agent: AgentPolicy, rules: readonly string[]): AgentPolicy => ({
  ...agent,
  rules: { ...agent.rules, allow: [...agent.rules.allow, ...rules.map(parseRule)] },
});

/**
 * The allow rules that would spare a person this question and its like. There are none where only they can answer:
 * for production, the tier, a block rule or a protected path. `heads` are those of the installed programs.
 */
export function alwaysRules(
  action: Action,
  policy: Policy & { agent: AgentPolicy },
  heads: readonly string[],
): string[] | undefined {
  const rules = [...new Set(candidates(action, heads))];
  const { verdict } = decide(action, { ...policy, agent: withAllowed(policy.agent, rules) });
  return rules.length && verdict === "allow" ? rules : undefined;
}
