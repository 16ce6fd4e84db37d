import type { Context } from "../../core/context.ts";
import { IOResult } from "../../program/invocation.ts";
import { CLAUDE_CODE, checkAgentName } from "./agents.ts";
import { ClaudeSettings } from "./claude-settings.ts";
import { PRIMER } from "./primer.ts";

export { hook } from "./hook.ts";

const HOOKS_OFF = `"disableAllHooks" is set, so only the ask rules apply.`;

function settingsOf(agent: string, { env }: Context): ClaudeSettings {
  checkAgentName(agent);
  return new ClaudeSettings(env);
}

export function install(agent: string, context: Context): object {
  const settings = settingsOf(agent, context);
  const changed = settings.install();
  if (settings.hooksAreOff) context.warn(HOOKS_OFF);
  const message = changed
    ? "Installed. Start a new Claude Code session to use it."
    : "It is installed already.";
  return { message, agent, settings: settings.path, changed };
}

export function uninstall(agent: string, context: Context): object {
  const settings = settingsOf(agent, context);
  const changed = settings.uninstall();
  return { message: changed ? "Removed." : "It is not installed.", agent, settings: settings.path, changed };
}

export function status(typed: string | undefined, context: Context): object {
  const agent = typed ?? CLAUDE_CODE;
  const settings = settingsOf(agent, context);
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
