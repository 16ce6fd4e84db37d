import { join } from "node:path";

/** The text of a SKILL.md. `extra` is further lines of frontmatter. */
export const skillText = (name, description, body = `Steps of ${name}.`, extra = "") =>
  `---\nname: ${name}\ndescription: ${description}\n${extra && `${extra}\n`}---\n${body}\n`;

/** A project's skill, as an entry for `files`. */
export const projectSkill = (name, ...rest) => ({
  [`.belay/skills/${name}/SKILL.md`]: skillText(name, ...rest),
});

export function addUserSkill(place, name, ...rest) {
  const folder = join(place.data, "skills", name);
  place.write(join(folder, "SKILL.md"), skillText(name, ...rest));
  return folder;
}

export const idsOf = ({ json }) => json.items.map(({ id }) => id);
