import { ellipsize } from "../../core/text.ts";
import { parseRule } from "../../gate/rules.ts";
import { type LoadedSkill, readResource } from "../../skills/library.ts";
import { asText } from "../../skills/present.ts";
import type { Agent, Plan, ToolContext, ToolOutput } from "../agent.ts";
import { topmostOf } from "../agent.ts";
import { withOwnHooks } from "../hooks/replies.ts";
import { delegate, render } from "../skill-prompt.ts";
import type { Activation, Skills } from "../skills.ts";
import { following } from "../subagent/child.ts";

interface Input {
  query?: string;
  skill?: string;
  args?: string;
  resource?: string;
}

async function search(skills: Skills, query: string): Promise<string> {
  const { items, model, incomplete } = await skills.search(query);
  const lines = items.map(({ id, description }) => `${id}: ${ellipsize(description, 400)}`);
  const ending = items.length ? "Load one only if it fits the task." : "No skill matches.";
  const note = model ? "" : " This search matched words, not meaning, so other words may find more.";
  return [...lines, ending + note, incomplete].filter(Boolean).join("\n");
}

async function open(skills: Skills, id: string): Promise<LoadedSkill> {
  const skill = await skills.load(id);
  if (skill.personOnly) throw new Error(`Only the user can start this skill, with /${skill.id}.`);
  return skill;
}

/**
 * Runs a forked skill that the agent has loaded, and gives its report. Its deny rules and hooks hold only for that work,
 * since the agent has a task of its own to go on with. A fork cannot park, so they need no place in the journal.
 */
async function runForked(activation: Activation, agent: Agent, signal: AbortSignal): Promise<ToolOutput> {
  const { rules } = activation;
  const denies = rules?.denies?.map(parseRule) ?? [];
  const policy = following(agent.policy, (own) => ({
    ...own,
    rules: { ...own.rules, deny: [...own.rules.deny, ...denies] },
  }));
  const hooks = rules?.hooks && (await agent.openHooks?.(rules));
  const bound = { ...agent, policy, fire: withOwnHooks(agent, hooks?.fire) };
  try {
    return await delegate(activation, await render(activation, bound, signal), bound, signal);
  } finally {
    await hooks?.close();
  }
}

async function load(skills: Skills, id: string, args: string, context: ToolContext) {
  const { caller, session, signal } = context;
  const { agent } = caller;
  const activation = await skills.activate(await open(skills, id), {
    args,
    by: "agent",
    sessionId: session.id,
  });
  if (activation.fork) return runForked(activation, agent, signal);
  if (activation.rules) topmostOf(agent).session.append(activation.rules);
  const text = await render(activation, agent, signal);
  session.append({ type: "skill", id: activation.id, text });
  return text;
}

/** A skill that the person has started may be one that the agent cannot load, and its files are still needed. */
async function resource(skills: Skills, id: string, path: string, { caller }: ToolContext): Promise<string> {
  const skill = await (topmostOf(caller.agent).session.skills.has(id) ? skills.load(id) : open(skills, id));
  const text = asText(readResource(skill, path));
  if (text !== undefined) return text;
  throw new Error(`${path} is not text.${skill.folder ? ` Use it where it is, in ${skill.folder}.` : ""}`);
}

export async function planSkill(input: Input, context: ToolContext): Promise<Plan> {
  const { query, args = "", resource: path } = input;
  const skills = await context.caller.agent.skills();
  const typed = input.skill?.trim().replace(/^\//, "").normalize();
  // A rule names a skill by its id, whichever of its names the model gives.
  const id = typed && (skills.localId(typed) ?? typed);
  const action = { kind: "lookup", tool: "Skill", skill: id || undefined } as const;
  if (id && path) return { action, run: () => resource(skills, id, path, context) };
  // Its deny rules hold for the calls after it, and its commands may change files.
  if (id) return { action, isExclusive: true, run: () => load(skills, id, args, context) };
  if (query) return { action, run: () => search(skills, query) };
  throw new Error("Give query to search, or skill to load one.");
}
