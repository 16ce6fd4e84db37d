import { typedText, type UserMessage, withNotes } from "../models/message.ts";
import type { JournalEntry } from "../sessions/entry.ts";
import type { Agent } from "./agent.ts";

/** A name, and the rest. The interface reads its own commands by it, so it knows which lines reach a skill. */
export const SLASH_LINE = /^\/([\p{L}\p{M}\p{N}_-]+)(?:\s+(.*))?$/su;

/** The journal's entries for a prompt. If it is `/NAME args` and a skill has that name, the skill comes with it. */
export async function withSkill(agent: Agent, prompt: UserMessage): Promise<JournalEntry[]> {
  const [, name, args = ""] = SLASH_LINE.exec(typedText(prompt).trim()) ?? [];
  const skills = await agent.skills();
  const skill = name && (await skills.find(name));
  if (!skill) return [{ type: "message", message: prompt }];
  const { text, rules } = await skills.activate(skill, args, "person");
  const message = withNotes(prompt, [`[The user starts this skill. Follow it.]\n${text}`]);
  return [{ type: "message", message }, { type: "skill", id: skill.id, text }, ...(rules ? [rules] : [])];
}
