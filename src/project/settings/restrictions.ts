// What the files' restrictions come to. Each file's must be met, so no file can widen another's list.

import type { Hook, HookSettings } from "../../agent/hooks/hook.ts";
import { UsageError } from "../../core/errors.ts";
import { asObject } from "../../core/formats/json.ts";
import type { Mode } from "../../gate/policy.ts";
import { wildcardTest } from "../../gate/rules.ts";
import { EFFORTS, type Effort } from "../../models/facts.ts";
import type { Selection } from "../../models/select.ts";
import type { Restrictions, ServerPattern } from "./claude-keys.ts";
import type { Settings } from "./shape.ts";

interface Site {
  settings: Settings;
  warn(message: string): void;
}

export const isRestricted = (
  { restrictions = [] }: Settings,
  test: (file: Restrictions) => unknown,
): boolean => restrictions.some(test);

/** The mode itself, or a stricter one where the settings rule it out. */
export function permittedMode(mode: Mode, { settings, warn }: Site): Mode {
  if (mode === "auto")
    return isRestricted(settings, (file) => file.disableAutoMode ?? file.permissions?.disableAutoMode)
      ? "default"
      : mode;
  const isDisabled = isRestricted(settings, (file) => file.permissions?.disableBypassPermissionsMode);
  if (mode !== "bypassPermissions" || !isDisabled) return mode;
  warn('The settings have "disableBypassPermissionsMode", so the mode is default.');
  return "default";
}

export function fencesOf(settings: Settings): ("read" | "write")[] {
  const reads = isRestricted(settings, (file) => file.permissions?.blockReadsOutsideWorkingDirectories);
  const writes = isRestricted(settings, (file) => file.permissions?.blockWritesOutsideWorkingDirectories);
  return [...(reads ? ["read" as const] : []), ...(writes ? ["write" as const] : [])];
}

/** The variables that the agent's commands must not see. */
export const protectedVariables = ({ restrictions = [] }: Settings): string[] =>
  restrictions.flatMap(({ sandbox }) => sandbox?.credentials?.envVars ?? []).map(({ name }) => name);

export function permittedEffort(
  effort: Effort | undefined,
  { restrictions = [] }: Settings,
): Effort | undefined {
  const limits = restrictions.map(({ maxEffortLevel }) => maxEffortLevel);
  const highest = EFFORTS.find((each) => limits.includes(each));
  // A model's own default is high.
  return highest && EFFORTS.indexOf(effort ?? "high") > EFFORTS.indexOf(highest) ? highest : effort;
}

/** Throws unless every list has the model, by its name, its family or the start of its version. */
export function checkAvailable({ provider, model }: Selection, { restrictions = [] }: Settings): void {
  const words = (name: string) =>
    `-${name.replace(/\[\w+\]$/, "").replace(/[^a-z\d]+/gi, "-")}-`.toLowerCase();
  for (const { availableModels: names, enforceAvailableModels } of restrictions) {
    if (!names || names.some((name) => words(`${provider.id}/${model}`).includes(words(name)))) continue;
    if (model === provider.defaultModel && !(enforceAvailableModels && names.length)) continue;
    const choices = names.length ? `Use one of: ${names.join(", ")}.` : "Use the provider's default.";
    throw new UsageError(`'${model}' is not among the "availableModels" of the settings. ${choices}`);
  }
}

/** Whether `claudeMdExcludes` names this file of instructions. */
export function isExcluded(path: string, { restrictions = [] }: Settings): boolean {
  const patterns = restrictions.flatMap(({ claudeMdExcludes = [] }) => claudeMdExcludes);
  return patterns.some((pattern) => wildcardTest(pattern.replaceAll("/**/", "/**"))(path));
}

/** Why a list of allowed or denied servers keeps this one from starting, if one does. */
export function serverRefusal(
  name: string,
  entry: unknown,
  { restrictions = [] }: Settings,
): string | undefined {
  const { command, args = [], url } = asObject(entry);
  const words = JSON.stringify([command, args].flat());
  const fits = ({ serverName, serverCommand, serverUrl }: ServerPattern) =>
    serverName === name ||
    JSON.stringify(serverCommand) === words ||
    (serverUrl !== undefined && typeof url === "string" && wildcardTest(serverUrl)(url));
  /** Anyone can choose a name, so it does not count where a list goes by commands or addresses. */
  function admits(allowed: ServerPattern[]): boolean {
    const exact = allowed.filter((each) => (url === undefined ? each.serverCommand : each.serverUrl));
    return (exact.length ? exact : allowed).some(fits);
  }
  const files = restrictions.filter(({ sparedServers }) => !sparedServers?.includes(name));
  if (files.some(({ deniedMcpServers }) => deniedMcpServers?.some(fits))) return '"deniedMcpServers" has it.';
  if (files.some(({ allowedMcpServers }) => allowedMcpServers && !admits(allowedMcpServers)))
    return '"allowedMcpServers" does not have it.';
  return undefined;
}

/** The hooks that the settings let run. */
export function permittedHooks({ settings, warn }: Site): HookSettings {
  const { hooks = {}, disableAllHooks, restrictions = [] } = settings;
  if (disableAllHooks) return {};
  function permitted(hook: Hook): Hook[] {
    if (hook.type !== "http") return [hook];
    const isListed = (urls?: string[]) => urls?.some((pattern) => wildcardTest(pattern)(hook.url)) ?? true;
    if (!restrictions.every(({ allowedHttpHookUrls }) => isListed(allowedHttpHookUrls))) {
      warn('An HTTP hook does not run, because "allowedHttpHookUrls" does not have its URL.');
      return [];
    }
    const maySend = (name: string) =>
      restrictions.every((file) => file.httpHookAllowedEnvVars?.includes(name) ?? true);
    return [{ ...hook, allowedEnvVars: hook.allowedEnvVars?.filter(maySend) }];
  }
  // Each file's hooks were checked as it was read.
  const events = Object.entries(hooks as HookSettings).map(([event, groups]) => [
    event,
    groups.map((group) => ({ ...group, hooks: group.hooks.flatMap(permitted) })),
  ]);
  return Object.fromEntries(events);
}
