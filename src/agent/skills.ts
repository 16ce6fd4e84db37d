import type { Entry } from "../sessions/entry.ts";
import type { Found, Listed, Loaded } from "../skills/library.ts";

/** A skill, made ready for a conversation. */
export interface Activation {
  /** Its instructions, as the model reads them. */
  text: string;
  /** What holds until the next prompt, if the skill asks for anything. */
  rules?: Extract<Entry, { type: "skill_rules" }>;
}

/** A run's way to its skills. */
export interface Skills {
  local(): Listed[];
  search(query: string): Promise<Found>;
  load(id: string): Promise<Loaded>;
  /** Undefined if there is no such skill. */
  find(id: string): Promise<Loaded | undefined>;
  activate(skill: Loaded, args: string, by: "person" | "agent"): Promise<Activation>;
}
