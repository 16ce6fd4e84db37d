import type { Env } from "../core/host.ts";
import type { CommandAction, Need } from "../gate/action.ts";
import { decideByTier } from "../gate/by-tier.ts";
import type { Decision, Tier } from "../gate/policy.ts";
import { DEFAULT_TIER, readTier, strictestTier, toTier } from "./tier.ts";
import { AGENT_VARIABLE } from "./variables.ts";

export const inAgentShell = (env: Env): boolean => env[AGENT_VARIABLE] !== undefined;

/** The person's tier. A looser one that the agent has set is not theirs. */
export async function tierFor(env: Env): Promise<Tier> {
  return strictestTier(await readTier(env), toTier(env[AGENT_VARIABLE], AGENT_VARIABLE));
}

/** The tier that governs an action. Every tier allows a read, so the settings are not loaded for one. */
const tierOf = async ({ effect }: CommandAction, env: Env) =>
  effect === "read" ? DEFAULT_TIER : tierFor(env);

/** The gate's answer to an agent that calls from outside this process. A flag that it typed is no consent. */
export async function judgeAgent(action: CommandAction, env: Env): Promise<Decision> {
  return decideByTier(action, { tier: await tierOf(action, env), isRemoteAgent: true });
}

/** The gate's answer for a program that runs as a process of its own. */
export async function judge(
  action: CommandAction,
  consentFlag: Need | undefined,
  env: Env,
): Promise<Decision> {
  if (inAgentShell(env)) return judgeAgent(action, env);
  return decideByTier(action, { tier: await tierOf(action, env), granted: consentFlag });
}
