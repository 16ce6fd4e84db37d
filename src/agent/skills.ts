import type { JournalEntry } from "../sessions/entry.ts";
import type { ListedSkill, LoadedSkill, SearchResult } from "../skills/library.ts";

/** A skill, made ready for a conversation. */
export interface Activation {
  /** Its instructions, as the model reads them. */
  text: string;
  /** What holds until the next prompt, if the skill asks for anything. */
  rules?: Extract<JournalEntry, { type: "skill_rules" }>;
}

/** A run's way to its skills. */
export interface Skills {
  local(): ListedSkill[];
  search(query: string): Promise<SearchResult>;
  load(id: string): Promise<LoadedSkill>;
  /** Undefined if there is no such skill. */
  find(id: string): Promise<LoadedSkill | undefined>;
  activate(skill: LoadedSkill, args: string, by: "person" | "agent"): Promise<Activation>;
}
