import type { Env } from "../core/host.ts";
import type { CommandAction, Need } from "../gate/action.ts";
import { decide } from "../gate/decide.ts";
import type { Decision, Tier } from "../gate/policy.ts";
import { DEFAULT_TIER, readTier, strictestTier, toTier } from "./tier.ts";
import { AGENT_VARIABLE } from "./variables.ts";

export const inAgentShell = (env: Env): boolean => env[AGENT_VARIABLE] !== undefined;

/** The person's tier. A looser one that the agent has set is not theirs. */
export async function tierFor(env: Env): Promise<Tier> {
  return strictestTier(await readTier(env), toTier(env[AGENT_VARIABLE], AGENT_VARIABLE));
}

/** The gate's answer for a program that runs as a process of its own. */
export async function judge(action: CommandAction, claimed: Need | undefined, env: Env): Promise<Decision> {
  // Every tier allows a read, so the settings need not be loaded for one.
  const tier = action.effect === "read" ? DEFAULT_TIER : await tierFor(env);
  // A flag that the agent typed is not a person's consent.
  return decide(action, { tier, granted: inAgentShell(env) ? undefined : claimed });
}
