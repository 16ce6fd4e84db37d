import type { Env } from "../core/host.ts";
import type { CommandAction, Need } from "../gate/action.ts";
import { decide } from "../gate/decide.ts";
import type { Decision } from "../gate/policy.ts";
import { DEFAULT_TIER, readTier, strictestTier, toTier } from "./tier.ts";
import { AGENT_VARIABLE } from "./variables.ts";

export const inAgentShell = (env: Env): boolean => env[AGENT_VARIABLE] !== undefined;

/** The gate's answer for a program that runs as a process of its own. */
export async function judge(action: CommandAction, claimed: Need | undefined, env: Env): Promise<Decision> {
  // Every tier allows a read, so the settings need not be loaded for one.
  const tier = action.effect === "read" ? DEFAULT_TIER : await readTier(env);
  if (!inAgentShell(env)) return decide(action, { tier, granted: claimed });
  // A flag or a looser tier that the agent typed is not a person's consent.
  return decide(action, { tier: strictestTier(tier, toTier(env[AGENT_VARIABLE], AGENT_VARIABLE)) });
}
