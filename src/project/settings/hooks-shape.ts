import * as z from "zod/mini";
import { GUARDING_EVENTS, HOOK_EVENTS } from "../../agent/hooks/events.ts";
import { type Hook, type HookGroup, type HookSettings, matcherOf } from "../../agent/hooks/hook.ts";
import { isJsonTemplate } from "../../agent/hooks/template.ts";
import { configError, messageOf } from "../../core/errors.ts";
import { asObject, own } from "../../core/formats/json.ts";
import { checkShape } from "../../core/formats/shape.ts";
import { didYouMean } from "../../core/text.ts";
import { variablesIn } from "../../core/variables.ts";
import { parseRule, splitRuleList } from "../../gate/rules.ts";
import type { LeftOut } from "../left-out.ts";

const isUrl = (url: string) =>
  variablesIn(url).length > 0 || (/^\s*https?:\/\//i.test(url) && URL.canParse(url));

function isRule(text: string): boolean {
  try {
    return splitRuleList(parseRule(text).text).length === 1;
  } catch {
    return false;
  }
}

/** Sent as plain text, a mistyped JSON template would get its values unescaped. */
const isTemplate = (template: string) => !/^\s*\{\s*["']/.test(template) || isJsonTemplate(template);

const text = z.string().check(z.regex(/\S/, "it is empty"));
const common = {
  type: z.string(),
  timeout: z.optional(z.number().check(z.positive())),
  if: z.optional(
    z.string().check(z.refine(isRule, "expected one permission rule, such as Bash(git push *)")),
  ),
  once: z.optional(z.boolean()),
  statusMessage: z.optional(z.string()),
  onFailure: z.optional(z.enum(["continue", "block"])),
};
const flag = z.optional(z.boolean());
const headers = z.optional(z.record(z.string(), z.string()));
const url = z.string().check(z.refine(isUrl, "expected a URL starting with http:// or https://"));
const asking = { ...common, prompt: text, model: z.optional(text), continueOnBlock: flag };

/** A shape is slow to make, so each is made only for a hook of its type. */
const HOOKS = {
  command: () =>
    z.object({
      ...common,
      command: text,
      args: z.optional(z.array(z.string())),
      shell: z.optional(z.enum(["bash", "powershell"])),
      async: flag,
      asyncRewake: flag,
    }),
  webhook: () =>
    z.object({
      ...common,
      url,
      method: z.optional(
        z
          .string()
          .check(z.regex(/^(POST|PUT|PATCH|GET|DELETE)$/i, "expected POST, PUT, PATCH, GET or DELETE")),
      ),
      headers,
      template: z.optional(
        z.union(
          [
            z.string().check(z.refine(isTemplate, "it starts like JSON, but is not valid JSON")),
            z.record(z.string(), z.unknown()),
          ],
          "expected text or an object",
        ),
      ),
    }),
  http: () => z.object({ ...common, url, headers, allowedEnvVars: z.optional(z.array(z.string())) }),
  mcp_tool: () =>
    z.object({
      ...common,
      server: text,
      tool: text,
      input: z.optional(z.record(z.string(), z.unknown())),
    }),
  prompt: () => z.object(asking),
  agent: () => z.object({ ...asking, max_turns: z.optional(z.int().check(z.positive())) }),
} satisfies Record<Hook["type"], unknown>;

const GROUP = z.object({
  matcher: z.optional(z.string()),
  hooks: z.array(z.unknown()),
  dialect: z.optional(z.literal("claude-code")),
});
/** A built-in tool's name in the wrong case, or a permission rule. Such a guard never runs. */
const NEVER_A_TOOL =
  /^(bash|read|edit|write|BASH|READ|EDIT|WRITE)$|^(Bash|Read|Edit|Write|WebFetch)\((?!\?)(?=[^|]*[\w/])[^|]+\)$/;
const TYPED = z.object({ type: z.string() });

interface Source {
  path: string;
  /** Refuses a name that Belay does not know or, in a skill or Claude Code's files, leaves it out. */
  unknown(field: string, what: string, name: string, known: readonly string[]): void;
}

function checkFields<Shape extends z.ZodMiniObject>(
  shape: Shape,
  value: unknown,
  field: string,
  source: Source,
) {
  const known = Object.keys(shape.shape);
  // The value goes under its field's name, so that a problem is reported with its whole path.
  const checked = checkShape(z.record(z.string(), shape), { [field]: value }, source.path)[field];
  for (const key of Object.keys(asObject(value)))
    if (!known.includes(key)) source.unknown(`${field}.${key}`, "field", key, known);
  return checked as z.output<Shape>;
}

function checkHook(value: unknown, field: string, source: Source): Hook[] {
  const { type } = checkShape(z.record(z.string(), TYPED), { [field]: value }, source.path)[field] ?? {
    type: "",
  };
  const shape = own<() => z.ZodMiniObject>(HOOKS, type)?.();
  if (!shape) {
    source.unknown(`${field}.type`, "hook type", type, Object.keys(HOOKS));
    return [];
  }
  return [checkFields(shape, value, field, source) as unknown as Hook];
}

function checkGroup(value: unknown, field: string, source: Source): HookGroup {
  const { matcher, hooks, dialect } = checkFields(GROUP, value, field, source);
  try {
    matcherOf(matcher);
  } catch (error) {
    throw configError(source.path, `"${field}.matcher": ${messageOf(error)}`);
  }
  return {
    matcher,
    hooks: hooks.flatMap((hook, index) => checkHook(hook, `${field}.hooks.${index}`, source)),
    dialect,
  };
}

/** Checks one file's hooks, and returns those that Belay can run. Without `leftOut`, the others are warned about. */
export function checkHooks(
  given: Record<string, unknown[]>,
  path: string,
  warn: (message: string) => void,
  leftOut?: LeftOut,
): HookSettings {
  const isForeign = /\/(\.claude\/[^/]+|SKILL\.md)$/.test(path);
  const source: Source = {
    path,
    unknown(field, what, name, known) {
      const problem = `"${field}": Belay has no ${what} '${name}'`;
      const guess = didYouMean(name, known);
      // A guard that cannot run, or whose event is mistyped, would let everything through.
      const isGuard = GUARDING_EVENTS.some((event) =>
        what === "event"
          ? event.toLowerCase() === name.toLowerCase()
          : what === "hook type" && field.startsWith(`hooks.${event}.`),
      );
      if (isForeign && !isGuard) {
        if (leftOut && !guess) return leftOut.add(path, `"${field}"`, `Belay has no ${what} '${name}'.`);
        return warn(`${path}: ${problem}, so it is ignored.${guess}`);
      }
      throw configError(
        path,
        `${problem}.${guess || (known.length ? ` Use one of: ${known.join(", ")}.` : "")}`,
      );
    },
  };
  const settings: HookSettings = {};
  for (const [name, groups] of Object.entries(given)) {
    const event = HOOK_EVENTS.find((each) => each === name);
    if (event)
      settings[event] = groups.map((group, index) => checkGroup(group, `hooks.${name}.${index}`, source));
    else source.unknown(`hooks.${name}`, "event", name, HOOK_EVENTS);
  }
  for (const { matcher = "" } of [...(settings.PreToolUse ?? []), ...(settings.PermissionRequest ?? [])])
    if (NEVER_A_TOOL.test(matcher))
      warn(
        `${path}: the matcher '${matcher}' matches no tool. Write a name such as Bash, and put a rule in the hook's "if".`,
      );
  return settings;
}
