import type { Context } from "../../core/context.ts";
import { cut, ellipsize, printable, shellLine } from "../../core/text.ts";
import { openProject } from "../../project/project.ts";
import { openSkills } from "../../project/skills.ts";
import { termsOf } from "../../skills/full-text.ts";
import { type ListedSkill, SkillLibrary } from "../../skills/library.ts";

/** The start of a prompt says what it wants. The rest is mostly pasted. */
const PROMPT_LENGTH = 500;
const DESCRIPTION_LENGTH = 200;
const LEAST_SHARED_TERMS = 3;

/** Some skill is the best match for nearly any prompt, and a wrong hint costs more than none. */
function fits({ id, description }: ListedSkill, prompt: string): boolean {
  const said = new Set(termsOf(prompt));
  const shared = termsOf(`${id} ${description}`).filter((term) => said.has(term));
  return shared.length >= LEAST_SHARED_TERMS || termsOf(id).every((term) => said.has(term));
}

export async function suggestSkill(whole: string, context: Context): Promise<string | undefined> {
  const prompt = cut(whole.trim(), PROMPT_LENGTH);
  if (!prompt || prompt.startsWith("/")) return undefined;
  const { options } = openSkills(await openProject(context, false));
  // The person is waiting, and their prompt was not meant for a registry or another provider.
  const local = new SkillLibrary({ ...options, remote: undefined, embedder: undefined });
  const [best] = (await local.search(prompt, { limit: 1, forAgent: true })).items;
  if (!best || !fits(best, prompt)) return undefined;
  const about = JSON.stringify(printable(ellipsize(best.description, DESCRIPTION_LENGTH)));
  return `Belay has a skill that may fit, described as ${about}. If it does, read it with \`${shellLine(["belay", "skills", "load", best.id])}\`.`;
}

/** Brings the index up to date, so that the first prompt does not wait for it. */
export async function refreshSkills(context: Context): Promise<undefined> {
  await openSkills(await openProject(context, false)).list();
}
