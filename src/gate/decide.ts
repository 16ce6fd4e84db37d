import type { Action } from "./action.ts";
import { checkAgent } from "./agent-checks.ts";
import { decideByTier } from "./by-tier.ts";
import { type Decision, deny, type Policy } from "./policy.ts";
import { checkWidening } from "./widening.ts";

/** The gate. Every route to an effect, whoever calls, comes through here. */
export function decide(action: Action, policy: Policy): Decision {
  const { agent } = policy;
  if (action.kind === "shell" && action.widens && agent) return checkWidening(action.widens, agent);
  const isForbidden =
    agent?.deniesWrites && checkAgent(action, { ...agent, mode: "plan" }).verdict === "deny";
  const byAgent = isForbidden
    ? deny("this agent may only read, and only what the rules allow")
    : agent && checkAgent(action, agent);
  return decideByTier(action, policy, byAgent);
}
