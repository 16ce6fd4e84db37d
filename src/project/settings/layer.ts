import { resolve } from "node:path";
import type { HookEvent } from "../../agent/hooks/events.ts";
import { type HookSettings, matcherOf } from "../../agent/hooks/hook.ts";
import { isObject } from "../../core/formats/json.ts";
import type { LeftOut } from "../left-out.ts";
import { impliedRules, type Origins, type Respelled, type Restrictions } from "./claude-keys.ts";
import {
  allowRuleAtHome,
  flawInAllowRule,
  hooksAtHome,
  restrictionAtHome,
  ruleFrom,
} from "./claude-meaning.ts";
import { limitOfVariable } from "./environment.ts";
import { checkHooks } from "./hooks-shape.ts";
import { checkSettings, isClaudesFile, type Settings } from "./shape.ts";

/** One file of settings. */
export interface Layer {
  /** What trust is given to. Its hash is stored, so it keeps the file's own words for rules and hooks. */
  written: Settings;
  /** What it comes to, in Belay's terms. */
  meant: Settings;
  restrictions: Restrictions;
  isClaudes: boolean;
}

export interface LayerSite extends Origins {
  warn(message: string): void;
  leftOut: LeftOut;
}

type NoteOmission = (what: string, why: string) => void;

/** All that a matcher can meet, at the events where Claude Code has more. */
const MATCHED_VALUES = {
  SessionStart: ["startup", "resume", "clear", "compact"],
  SessionEnd: ["prompt_input_exit", "other"],
  Notification: ["permission_prompt", "warning"],
};

const defined = <Value extends object>(value: Value) =>
  Object.fromEntries(Object.entries(value).filter(([, each]) => each !== undefined)) as Value;

/** Belay's own spelling wins where a file has both. */
function withRespelled(settings: Settings, respelled: Respelled): Settings {
  const { fallbackModel, effortLevel, alwaysThinkingEnabled, fileCheckpointingEnabled } = respelled;
  const { network, filesystem } = respelled.sandbox ?? {};
  const opened = defined({ allowedHosts: network?.allowedDomains, allowWrite: filesystem?.allowWrite });
  const others = defined({
    fallbackModels: fallbackModel && [fallbackModel].flat().filter((name) => name !== "default"),
    effort: alwaysThinkingEnabled === false ? undefined : effortLevel,
    thinking: alwaysThinkingEnabled === false ? 0 : undefined,
    checkpoints: fileCheckpointingEnabled,
  });
  const sandbox = settings.sandbox && { ...opened, ...settings.sandbox };
  return { ...(others as Settings), ...settings, ...(sandbox && { sandbox }) };
}

/** Claude Code skips a bad allow rule, and its files collect them over the years. */
function withoutFlawedRules(value: unknown, omit: NoteOmission): unknown {
  if (!isObject(value) || !isObject(value.permissions) || !Array.isArray(value.permissions.allow))
    return value;
  const allow = value.permissions.allow.filter((rule, index) => {
    const flaw = typeof rule === "string" && flawInAllowRule(rule);
    if (flaw) omit(`"permissions.allow.${index}"`, flaw);
    return !flaw;
  });
  return { ...value, permissions: { ...value.permissions, allow } };
}

function atHome({ model, hooks, permissions = {}, ...rest }: Settings): Settings {
  const { allow = [], ask = [], deny = [] } = permissions;
  return {
    ...rest,
    ...(model !== undefined && model !== "default" && { model }),
    hooks: hooksAtHome((hooks ?? {}) as HookSettings),
    permissions: {
      ...permissions,
      allow: allow.map(allowRuleAtHome),
      ask: ask.flatMap(restrictionAtHome),
      deny: deny.flatMap(restrictionAtHome),
    },
  };
}

/** Says what is read, and has less effect than at home. */
function noteLimits({ model, env = {}, permissions = {}, hooks = {} }: Settings, omit: NoteOmission): void {
  if (model?.startsWith("opusplan")) omit("opusplan's switch to Opus", "Belay uses Sonnet in plan mode too.");
  for (const name of Object.keys(env)) {
    const limit = limitOfVariable(name);
    if (limit) omit(`"env.${name}"`, limit);
  }
  for (const rule of [...(permissions.deny ?? []), ...(permissions.ask ?? [])])
    if (/^(Read|Edit|Write)\(!/.test(rule))
      omit(rule, "A rule has no exceptions, so the others hold in full.");
  for (const [event, values] of Object.entries(MATCHED_VALUES)) {
    const groups = (hooks as HookSettings)[event as HookEvent] ?? [];
    for (const { matcher } of groups) {
      const pattern = matcherOf(matcher?.replace(/\s*,\s*/g, "|"));
      if (!values.some((value) => pattern.test(value)))
        omit(`the ${event} hooks for '${matcher}'`, `Belay has only ${values.join(", ")}.`);
    }
  }
  const all = Object.values(hooks as HookSettings).flatMap((groups) =>
    groups.flatMap((group) => group.hooks),
  );
  if (all.some((hook) => hook.type === "command" && hook.asyncRewake))
    omit('"asyncRewake"', "The hook wakes nobody. The model hears of it with the next prompt or result.");
}

/** A layer from the `.claude` of a folder inside the project. Its paths start there, and so do its hooks'. */
function fromSubfolder(layer: Layer, folder: string): Layer {
  const { permissions = {}, hooks = {} } = layer.meant;
  const { allow = [], ask = [], deny = [], additionalDirectories } = permissions;
  const placed = Object.entries(hooks as HookSettings).map(([event, groups]) => [
    event,
    groups.map((group) => ({
      ...group,
      hooks: group.hooks.map((hook) => ({ ...hook, projectFolder: folder })),
    })),
  ]);
  const moved = {
    allow: allow.map((rule) => ruleFrom(folder, rule, false)),
    ask: ask.map((rule) => ruleFrom(folder, rule, true)),
    deny: deny.map((rule) => ruleFrom(folder, rule, true)),
    additionalDirectories: additionalDirectories?.map((path) =>
      path.startsWith("~") ? path : resolve(folder, path),
    ),
  };
  const meant = {
    ...layer.meant,
    hooks: Object.fromEntries(placed),
    permissions: { ...permissions, ...moved },
  };
  return { ...layer, meant };
}

/** Checks one file's settings, and works out what they mean. */
export function layerOf(value: unknown, path: string, site: LayerSite): Layer {
  const { warn, leftOut } = site;
  const omit: NoteOmission = (what, why) => leftOut.add(path, what, why);
  const isClaudes = isClaudesFile(path);
  const checked = checkSettings(isClaudes ? withoutFlawedRules(value, omit) : value, path);
  const { respelled, restrictions } = checked;
  for (const note of checked.notes) warn(`${path}: ${note}`);
  for (const key of checked.unused) omit(`"${key}"`, "Belay has no such setting.");

  const written = withRespelled(checked.settings, respelled);
  if (written.hooks) written.hooks = checkHooks(written.hooks, path, warn, leftOut);
  noteLimits(written, omit);
  const { soft_deny = [], hard_deny = [] } = respelled.autoMode ?? {};
  if ([...soft_deny, ...hard_deny].some((rule) => rule !== "$defaults")) {
    omit('"autoMode"', "Belay's classifier takes no rules in prose, so auto mode is off.");
    restrictions.disableAutoMode = "disable";
  }

  const own = isClaudes ? atHome(written) : written;
  const { ask = [], deny = [] } = own.permissions ?? {};
  const implied = impliedRules(respelled, restrictions, site);
  const permissions = { ...own.permissions, ask: [...ask, ...implied.ask], deny: [...deny, ...implied.deny] };
  const layer = { written, meant: { ...own, permissions }, restrictions, isClaudes };
  return site.root === leftOut.root ? layer : fromSubfolder(layer, site.root);
}
