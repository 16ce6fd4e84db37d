import * as z from "zod/mini";
import { HOOK_EVENTS } from "../../agent/hooks/events.ts";
import { type Hook, type HookGroup, type HookSettings, matcherOf } from "../../agent/hooks/hook.ts";
import { isJsonTemplate } from "../../agent/hooks/template.ts";
import { configError, messageOf } from "../../core/errors.ts";
import { isObject, own } from "../../core/formats/json.ts";
import { checkShape } from "../../core/formats/shape.ts";
import { didYouMean } from "../../core/text.ts";
import { variablesIn } from "../../core/variables.ts";

const isUrl = (url: string) =>
  variablesIn(url).length > 0 || (/^\s*https?:\/\//i.test(url) && URL.canParse(url));

/** Sent as plain text, a mistyped JSON template would get its values unescaped. */
const isTemplate = (template: string) => !/^\s*\{\s*["']/.test(template) || isJsonTemplate(template);

const text = z.string().check(z.regex(/\S/, "it is empty"));
const common = { type: z.string(), timeout: z.optional(z.number().check(z.positive())) };
const asking = { ...common, prompt: text, model: z.optional(text) };

const HOOKS = {
  command: z.object({ ...common, command: text }),
  webhook: z.object({
    ...common,
    url: z.string().check(z.refine(isUrl, "expected a URL starting with http:// or https://")),
    method: z.optional(
      z.string().check(z.regex(/^(POST|PUT|PATCH|GET|DELETE)$/i, "expected POST, PUT, PATCH, GET or DELETE")),
    ),
    headers: z.optional(z.record(z.string(), z.string())),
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
  prompt: z.object(asking),
  agent: z.object({ ...asking, max_turns: z.optional(z.int().check(z.positive())) }),
} satisfies Record<Hook["type"], unknown>;

const GROUP = z.object({ matcher: z.optional(z.string()), hooks: z.array(z.unknown()) });
const TYPED = z.object({ type: z.string() });

/** Without these, `command` means something else: a bare `bash` would run its payload as a script. */
const ESSENTIAL_FIELDS = ["args", "shell"];

interface Source {
  path: string;
  /** Refuses a name that Belay does not know or, in a skill or Claude Code's files, warns that it is ignored. */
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
  for (const key of Object.keys(isObject(value) ? value : {}))
    if (!known.includes(key)) source.unknown(`${field}.${key}`, "field", key, known);
  return checked as z.output<Shape>;
}

function checkHook(value: unknown, field: string, source: Source): Hook[] {
  const { type } = checkShape(z.record(z.string(), TYPED), { [field]: value }, source.path)[field] ?? {
    type: "",
  };
  const shape = own<z.ZodMiniObject>(HOOKS, type);
  if (!shape) {
    source.unknown(`${field}.type`, "hook type", type, Object.keys(HOOKS));
    return [];
  }
  const essential = ESSENTIAL_FIELDS.find((key) => isObject(value) && key in value);
  if (!essential) return [checkFields(shape, value, field, source) as unknown as Hook];
  source.unknown(field, "hook with the field", essential, []);
  return [];
}

function checkGroup(value: unknown, field: string, source: Source): HookGroup {
  const { matcher, hooks } = checkFields(GROUP, value, field, source);
  try {
    matcherOf(matcher);
  } catch (error) {
    throw configError(source.path, `"${field}.matcher": ${messageOf(error)}`);
  }
  return {
    matcher,
    hooks: hooks.flatMap((hook, index) => checkHook(hook, `${field}.hooks.${index}`, source)),
  };
}

/** Checks one file's hooks, and returns those that Belay can run. */
export function checkHooks(
  given: Record<string, unknown[]>,
  path: string,
  warn: (message: string) => void,
): HookSettings {
  const isForeign = /\/(\.claude\/[^/]+|SKILL\.md)$/.test(path);
  const source: Source = {
    path,
    unknown(field, what, name, known) {
      const problem = `"${field}": Belay has no ${what} '${name}'`;
      const guess = didYouMean(name, known);
      if (isForeign) return warn(`${path}: ${problem}, so it is ignored.${guess}`);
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
  return settings;
}
