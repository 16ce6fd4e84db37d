import type { SkillBundle } from "../bundle.ts";

/** One of the skills at a source. Only those that are opened are read whole. */
export interface OfferedSkill {
  id: string;
  description: string;
  /** Throws, naming it, if it is malformed or too large. */
  open(): Promise<SkillBundle>;
}

export const offerOf = (bundle: SkillBundle): OfferedSkill => ({
  id: bundle.skill.id,
  description: bundle.skill.description,
  open: async () => bundle,
});
