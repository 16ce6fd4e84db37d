import type { Context } from "../../core/context.ts";
import { IOResult } from "../../program/invocation.ts";
import { CLAUDE_CODE, checkAgentName } from "./agents.ts";
import { ClaudeSettings, changePlugin } from "./claude-settings.ts";
import { PRIMER } from "./primer.ts";

export { hook } from "./hook.ts";

const HOOKS_OFF = `"disableAllHooks" is set, so only the ask rules apply.`;

export async function install(agent: string, context: Context): Promise<object> {
  checkAgentName(agent);
  const { settings, changed } = await changePlugin("install", context);
  if (settings.hooksAreOff) context.warn(HOOKS_OFF);
  const message = changed
    ? "Installed. Start a new Claude Code session to use it."
    : "It is installed already.";
  return { message, agent, settings: settings.path, changed };
}

export async function uninstall(agent: string, context: Context): Promise<object> {
  checkAgentName(agent);
  const { settings, changed } = await changePlugin("uninstall", context);
  return { message: changed ? "Removed." : "It is not installed.", agent, settings: settings.path, changed };
}

export function status(typed: string | undefined, context: Context): object {
  const agent = typed ?? CLAUDE_CODE;
  checkAgentName(agent);
  const settings = new ClaudeSettings(context.env);
  const state = settings.status();
  const item = {
    agent,
    status: state,
    settings: settings.path,
    note: state !== "not installed" && settings.hooksAreOff ? HOOKS_OFF : undefined,
    next: state === "installed" ? undefined : `belay plugin install ${agent}`,
  };
  return { count: 1, items: [item] };
}

export const primer = (): IOResult => new IOResult({ stdout: PRIMER, data: { markdown: PRIMER } });
