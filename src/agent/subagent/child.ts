import type { AgentPolicy } from "../../gate/policy.ts";
import { namesTool, parseRule, type Rule, throughLinks } from "../../gate/rules.ts";
import type { Model } from "../../models/model.ts";
import { randomId } from "../../sessions/session.ts";
import type { Agent, Tool } from "../agent.ts";
import type { FireHooks } from "../hooks/events.ts";
import { withOwnHooks } from "../hooks/replies.ts";
import { Jobs } from "../jobs/jobs.ts";
import { type AgentType, NARROWABLE_TOOLS } from "./types.ts";

/** The gate would deny every call of these, so a read-only agent is not offered them. */
const WRITING_TOOLS = ["Write", "Edit"];

type Restrictions = Pick<AgentType, "readOnly" | "tools" | "narrowedTools" | "disallowedTools">;

interface ChildSpec extends Restrictions {
  id: string;
  type: string;
  callId?: string;
  model: Model;
  system: string;
  guidedSystem?: string;
  maxTurns: number;
  /** Those of its type. */
  ownHooks?: FireHooks;
}

export const newAgentId = (): string => randomId(12);

export const depthOf = ({ parent }: Agent): number => (parent ? depthOf(parent) + 1 : 0);

/** A policy that is worked out from another at each use, so that a running child follows a change of mode. */
export function following(
  policy: Agent["policy"],
  derive: (agent: AgentPolicy) => AgentPolicy,
): Agent["policy"] {
  return {
    ...policy,
    get agent() {
      return derive(policy.agent);
    },
  };
}

/** The tools that are left, and the deny rules for what leaving a tool out cannot prevent. */
export function restrict(
  all: readonly Tool[],
  { readOnly, tools: only, disallowedTools = [] }: Restrictions,
) {
  const rules = [...disallowedTools, ...(readOnly ? WRITING_TOOLS : [])].map(parseRule);
  const isWhole = (rule: Rule) => rule.pattern === undefined;
  const isNamed = (name: string) => only?.some((tool) => namesTool({ tool }, name)) ?? true;
  const isListed = ({ name, aliases = [], standsFor }: Tool) =>
    [name, ...aliases].some(isNamed) || (standsFor?.every(isNamed) ?? false);
  const isBanned = ({ name, aliases = [], standsFor = [] }: Tool) =>
    rules.some(
      (rule) => isWhole(rule) && [name, ...aliases, ...standsFor].some((each) => namesTool(rule, each)),
    );
  const isKept = (tool: Tool) => isListed(tool) && !isBanned(tool);

  const deferred = all.flatMap((tool) => tool.deferred ?? []);
  const leadsToKept = (tool: Tool) => (tool.deferred || tool.name === "ToolSearch") && deferred.some(isKept);
  const withheld = deferred.filter((tool) => !isKept(tool)).map(({ name }) => ({ text: name, tool: name }));
  const goesWithBash = (tool: Tool) =>
    tool.name === "Job" && all.some((each) => each.name === "Bash" && isKept(each));
  // A tool that a server adds later has no denial, so a restricted agent gets copies, which do not grow.
  const isRestricted = only !== undefined || rules.some(isWhole);
  return {
    tools: (isRestricted ? all.map((tool) => ({ ...tool })) : all).filter(
      (tool) =>
        (tool.name === "Job" ? goesWithBash(tool) && !isBanned(tool) : isKept(tool)) ||
        (leadsToKept(tool) && !isBanned(tool)),
    ),
    denials: [...rules.filter((rule) => !isWhole(rule)), ...withheld],
  };
}

export function narrowingsOf({ narrowedTools = [] }: Restrictions): Rule[][] {
  const rules = narrowedTools.map(parseRule);
  return NARROWABLE_TOOLS.map((name) => rules.filter(({ tool }) => tool === name));
}

/** An agent with a journal of its own, which the caller closes. Its gate, hooks and person are its parent's. */
export function openChild(parent: Agent, spec: ChildSpec): Agent {
  const { id, type, callId, model, system, guidedSystem, maxTurns, readOnly } = spec;
  const fire = withOwnHooks(parent, spec.ownHooks);
  const { tools, denials } = restrict(parent.tools, spec);
  const { places } = parent.policy.agent;
  const linked = denials.flatMap((rule) => throughLinks(rule, places, places.resolve));
  const identity = { agent_id: id, agent_type: type };
  const session = parent.session.openChild(id, parent.cwd);
  return {
    ...parent,
    parent,
    model,
    system,
    guidedSystem,
    session,
    jobs: new Jobs(session),
    tools,
    policy: following(parent.policy, (agent) => ({
      ...agent,
      rules: { ...agent.rules, deny: [...agent.rules.deny, ...denials, ...linked] },
      deniesWrites: agent.deniesWrites || readOnly,
      narrowings: [...(agent.narrowings ?? []), ...narrowingsOf(spec)],
    })),
    limits: { ...parent.limits, maxTurns },
    // The background subagents are its parent's, and it may be one of them.
    awaitsBackground: false,
    fire: fire && ((event, fields, ...rest) => fire(event, { ...identity, ...fields }, ...rest)),
    emit: (event) =>
      parent.emit(
        event.type === "warning" ? event : { type: "subagent", agentId: id, agentType: type, callId, event },
      ),
  };
}
