import { scoreText, type TextIndex } from "./full-text.ts";
import { type Comparison, scoreMeaning } from "./meaning.ts";
import type { SkillSummary } from "./skill.ts";

/** Meaning leads. Words settle close cases, and find the rare names that a model has never seen. */
const TEXT_SHARE = 0.8;

/** Below this a skill that shares no word with the query has nothing to do with it. */
const LEAST_CLOSENESS = 0.12;

/** Some of the skills to be ranked. */
export interface RankGroup<Item extends SkillSummary> {
  skills: Item[];
  text: TextIndex;
  /** Where their vectors are kept, if they are. */
  file?: string;
}

/** The skills of all groups that match, best first. Without `meaning`, only their words count. */
export async function rank<Item extends SkillSummary>(
  groups: RankGroup<Item>[],
  query: string,
  meaning?: Omit<Comparison, "file">,
): Promise<Item[]> {
  const byText = scoreText(
    groups.map(({ text }) => text),
    query,
  );
  const matches: { skill: Item; score: number }[] = [];
  for (const [number, { skills, file }] of groups.entries()) {
    const byMeaning = meaning && skills.length ? await scoreMeaning(skills, { ...meaning, file }) : [];
    skills.forEach((skill, row) => {
      const words = byText[number]?.[row] ?? 0;
      const closeness = byMeaning[row] ?? 0;
      const isNamed = skill.id === query;
      if (isNamed || words > 0 || closeness >= LEAST_CLOSENESS)
        matches.push({ skill, score: isNamed ? Infinity : closeness + TEXT_SHARE * words });
    });
  }
  return matches.sort((a, b) => b.score - a.score || 0).map(({ skill }) => skill);
}
