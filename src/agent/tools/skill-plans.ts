import { ellipsize } from "../../core/text.ts";
import { type LoadedSkill, readResource } from "../../skills/library.ts";
import { asText } from "../../skills/present.ts";
import type { Plan, ToolContext } from "../agent.ts";
import { topmostOf } from "../agent.ts";
import type { Skills } from "../skills.ts";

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

async function load(skills: Skills, id: string, args: string, { caller }: ToolContext): Promise<string> {
  const { text, rules } = await skills.activate(await open(skills, id), args, "agent");
  caller.agent.session.append({ type: "skill", id, text });
  if (rules) topmostOf(caller.agent).session.append(rules);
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
  const id = input.skill?.trim().replace(/^\//, "").normalize();
  const skills = await context.caller.agent.skills();
  const action = { kind: "lookup", tool: "Skill", skill: id || undefined } as const;
  if (id && path) return { action, run: () => resource(skills, id, path, context) };
  if (id) return { action, run: () => load(skills, id, args, context) };
  if (query) return { action, run: () => search(skills, query) };
  throw new Error("Give query to search, or skill to load one.");
}
