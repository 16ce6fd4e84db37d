// A project's restrictions hold without trust, because they only take away. They must not take away a guard of the
// user's own, which an `mcp_tool` hook is: it needs its server to start, and the gate to allow its call.

import { GUARDING_EVENTS } from "../../agent/hooks/events.ts";
import type { Hook, HookSettings } from "../../agent/hooks/hook.ts";
import type { Settings } from "./shape.ts";

// Each file's hooks were checked as it was read.
const hooksOf = ({ hooks = {} }: Settings) => hooks as HookSettings;

/** The servers that hooks call. */
export function serversOfHooks(settings: Settings): string[] {
  const hooks = Object.values(hooksOf(settings)).flatMap((groups) => groups.flatMap((group) => group.hooks));
  return hooks.flatMap((hook) => (hook.type === "mcp_tool" ? [hook.server] : []));
}

/** Whether a file has anything that could make the gate refuse a tool's call. */
export function canRefuseCalls({ permissions = {}, tier }: Settings): boolean {
  return Boolean(permissions.deny?.length || permissions.ask?.length || permissions.defaultMode || tier);
}

/** The same settings, but a guard whose tool cannot be called blocks, unless it says otherwise. */
export function withGuardsClosed(settings: Settings): Settings {
  const closed = (hook: Hook): Hook =>
    hook.type === "mcp_tool" ? { ...hook, onFailure: hook.onFailure ?? "block" } : hook;
  const hooks = { ...hooksOf(settings) };
  for (const event of GUARDING_EVENTS) {
    const groups = hooks[event];
    if (groups) hooks[event] = groups.map((group) => ({ ...group, hooks: group.hooks.map(closed) }));
  }
  return { ...settings, hooks };
}
