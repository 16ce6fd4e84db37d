import type { Model } from "../models/model.ts";
import type { JournalEntry } from "../sessions/entry.ts";
import type { ListedSkill, LoadedSkill, SearchResult } from "../skills/library.ts";
import type { BodyPart } from "../skills/template.ts";

/** How a skill is started. */
export interface SkillStart {
  args: string;
  by: "person" | "agent";
  sessionId: string;
}

/** A skill, made ready for a conversation. */
export interface Activation {
  id: string;
  by: SkillStart["by"];
  /** Its instructions, as the model reads them once the commands among them have run. */
  parts: BodyPart[];
  /** False if nobody has reviewed those commands. */
  isTrusted: boolean;
  /** The files that it mentions with `@`. */
  files: string[];
  /** The subagent that follows it, in place of the agent. */
  fork?: { subagent_type: string; model?: string };
  /** What holds until the next prompt, if the skill asks for anything. */
  rules?: Extract<JournalEntry, { type: "skill_rules" }>;
}

/** A run's way to its skills. */
export interface Skills {
  local(): ListedSkill[];
  /** The id of the skill on this machine that answers to a name. */
  localId(name: string): string | undefined;
  search(query: string): Promise<SearchResult>;
  load(id: string): Promise<LoadedSkill>;
  /** Undefined if there is no such skill. */
  find(id: string): Promise<LoadedSkill | undefined>;
  activate(skill: LoadedSkill, start: SkillStart): Promise<Activation>;
  /** Opens a model that a skill names, once. Undefined, after a warning, if it cannot be reached. */
  modelNamed(name: string, opener: { namedModel(name: string): Promise<Model> }): Promise<Model | undefined>;
}
