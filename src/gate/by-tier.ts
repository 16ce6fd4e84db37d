import { type Action, type CommandAction, type Effect, filesOf } from "./action.ts";
import { allow, ask, type Decision, deny, PERSON_ONLY, type Policy, strictest, type Tier } from "./policy.ts";

const GATED_EFFECTS: Record<Tier, readonly Effect[]> = {
  manual: ["write", "destructive"],
  balanced: ["destructive"],
  autonomous: [],
};

function checkTier({ effect, production }: CommandAction, tier: Tier): Decision {
  if (production) return ask("it touches production", "production");
  if (GATED_EFFECTS[tier].includes(effect))
    return ask(`the ${tier} tier needs approval for ${effect} commands`);
  return allow(`the ${tier} tier allows ${effect} commands`);
}

function commandsIn(action: Action): CommandAction[] {
  if (action.kind === "command") return [action];
  return action.kind === "shell" ? (action.commands ?? []) : [];
}

function pathsWritten(action: Action): string[] {
  if (action.kind === "shell") return action.parts.flatMap((part) => part.writes);
  return filesOf(action).flatMap(({ effect, path }) => (effect === "write" ? [path] : []));
}

function checkMounts(action: Action, { tier, isShared }: Policy): Decision | undefined {
  const isGated = isShared && GATED_EFFECTS[tier].includes("write") && pathsWritten(action).some(isShared);
  return isGated ? ask(`the ${tier} tier needs approval for writes to a mount`) : undefined;
}

/** Settles a question where the policy already holds its answer. */
function settle(decision: Decision, { granted, agent }: Policy): Decision {
  if (decision.verdict !== "ask") return decision;
  if (granted === "production" || granted === decision.needs) return allow("a person approved it");
  if (agent?.mode === "dontAsk") return deny(`${decision.reason}, and dontAsk mode never asks`);
  if (agent?.mode === "bypassPermissions" && decision.needs !== "production") {
    return allow("bypassPermissions mode skips questions");
  }
  return decision;
}

/**
 * The last step of `decide`, and all of it for a policy that has no agent. A standalone program calls it by itself, so
 * that its bundle holds none of the agent's checks. `byAgent` is what those checks have said.
 */
export function decideByTier(action: Action, policy: Policy, byAgent?: Decision): Decision {
  const isAgent = policy.agent !== undefined || policy.isRemoteAgent;
  if (isAgent && commandsIn(action).some(({ personOnly }) => personOnly)) return deny(PERSON_ONLY);
  const byTier = commandsIn(action).map((command) => checkTier(command, policy.tier));
  const first = byAgent ?? byTier[0] ?? allow("a person is acting");
  return settle(strictest(first, ...byTier, checkMounts(action, policy)), policy);
}
