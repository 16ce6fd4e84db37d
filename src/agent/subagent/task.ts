import { ellipsize, oneLine } from "../../core/text.ts";
import { decide } from "../../gate/decide.ts";
import type { Model } from "../../models/model.ts";
import type { Delegation } from "../../sessions/entry.ts";
import type { Agent } from "../agent.ts";
import { type AgentType, FORK } from "./types.ts";

const MAX_DESCRIPTION_LENGTH = 300;

/** Work that the provider's cheaper model does well enough. */
const LIGHT_WORKLOADS = ["exploration", "documentation"];

/** A delegation with its names looked up. A fork has no type. */
export interface SubagentTask {
  input: Delegation;
  type?: AgentType;
  typeName: string;
  model: Model;
}

function listLine({ name, description, problem }: AgentType): string {
  const text = problem ? `cannot be used: ${problem}` : description;
  return `- ${name}: ${ellipsize(oneLine(text), MAX_DESCRIPTION_LENGTH)}`;
}

async function findType(name: string, agent: Agent): Promise<AgentType> {
  const types = await agent.agentTypes();
  const type = types.find((each) => each.name === name.normalize());
  if (!type) throw new Error(`There is no type '${name}'. Use one of:\n${types.map(listLine).join("\n")}`);
  for (const message of type.warnings ?? []) agent.emit({ type: "warning", message });
  if (!type.problem) return type;
  agent.emit({ type: "warning", message: type.problem });
  throw new Error(`The type '${name}' cannot be used: ${type.problem}`);
}

/** Adds the skills that a type names to its role. A subagent can run their commands itself. */
async function withSkills(type: AgentType, agent: Agent): Promise<AgentType> {
  const texts = [type.role];
  for (const name of type.skills ?? []) {
    const skills = await agent.skills();
    const skill = skills.localId(name) ? await skills.load(name) : undefined;
    const action = { kind: "lookup", tool: "Skill", skill: skill?.id } as const;
    if (!skill || skill.personOnly || decide(action, agent.policy).verdict !== "allow") {
      agent.emit({
        type: "warning",
        message: `${type.path}: the skill '${name}' is missing, or not the agent's to load.`,
      });
      continue;
    }
    const { parts } = await skills.activate(skill, { args: "", by: "agent", sessionId: agent.session.id });
    texts.push(
      parts.map((part) => (typeof part === "string" ? part : `[Run \`${part.command}\` for this.]`)).join(""),
    );
  }
  return { ...type, role: texts.join("\n\n") };
}

/** A model and its provider come from one place: the call, or else the type. */
async function modelFor(input: Delegation, type: AgentType | undefined, agent: Agent): Promise<Model> {
  const chosen = input.model?.trim() || input.provider?.trim() ? input : type;
  const name = chosen?.model?.trim() || undefined;
  const provider = chosen?.provider?.trim() || undefined;
  const own = agent.model;
  if (!name && !provider) return LIGHT_WORKLOADS.includes(type?.workload ?? "") ? agent.sideModel() : own;
  const isOwn = (name ?? own.name) === own.name && (provider ?? own.provider.id) === own.provider.id;
  return isOwn ? own : agent.namedModel(name, provider);
}

export async function resolveTask(input: Delegation, agent: Agent): Promise<SubagentTask> {
  const typeName = input.subagent_type?.trim() || FORK;
  const type = typeName === FORK ? undefined : await findType(typeName, agent);
  const isolation = input.isolation ?? type?.isolation;
  return {
    input: { ...input, isolation },
    type: type && (await withSkills(type, agent)),
    typeName: type?.name ?? FORK,
    model: await modelFor(input, type, agent),
  };
}
