import type { Agent } from "../agent/agent.ts";
import { UsageError } from "../core/errors.ts";
import type { Model } from "../models/model.ts";
import { COMPATIBLE } from "../models/providers.ts";
import { asksToThink } from "../models/thinking.ts";
import type { Project } from "../project/project.ts";
import { permittedEffort } from "../project/settings/restrictions.ts";
import type { AgentRunOptions } from "../project/settings/run-options.ts";
import type { Session } from "../sessions/session.ts";

const DEFAULT_MAX_TURNS = 500;

/** A limit on cost would never be met by a model that has no price. */
export function checkPriced(
  { name, provider, facts }: Model,
  options: AgentRunOptions,
  { settings }: Project,
): void {
  if (facts.price || (options.maxCost ?? settings.maxCost) === undefined) return;
  const setting =
    provider.id === COMPATIBLE.id
      ? 'Add its server to "providers" in settings, with a "url" and a "price"'
      : `Set "providers.${provider.id}.price" in settings`;
  const fix = `${setting}, or leave the limit out.`;
  throw new UsageError(`No price is known for ${name}, so the limit on cost cannot be kept. ${fix}`);
}

/** A flag for reasoning overrules both of the settings for it. A budget of zero turns it off. */
export function thinkingLimits({ effort, thinking }: Pick<AgentRunOptions, "effort" | "thinking">) {
  return {
    effort: effort ?? (thinking === 0 ? ("off" as const) : undefined),
    thinkingBudget: thinking || undefined,
  };
}

/** A run's limits: its options, then settings, then the defaults. */
export function limitsOf(
  options: AgentRunOptions,
  { settings, warn }: Project,
  session: Session,
  model: Model,
): Agent["limits"] {
  const isFlagged = options.effort !== undefined || options.thinking !== undefined;
  const thinking = thinkingLimits(isFlagged ? options : settings);
  if (isFlagged && asksToThink(thinking) && model.facts.thinking === "none")
    warn(`${model.name} does not reason, so ${options.effort ? "--effort" : "--thinking"} is ignored.`);
  return {
    ...thinking,
    effort: thinking.effort === "off" ? "off" : permittedEffort(thinking.effort, settings),
    maxTurns: options.maxTurns ?? settings.maxTurns ?? DEFAULT_MAX_TURNS,
    maxTokens: options.maxTokens ?? settings.maxTokens,
    maxCostUsd: options.maxCost ?? settings.maxCost,
    costFrom: session.spending.length,
    compactAtPercent: settings.compactAtPercent,
  };
}
