import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { configError } from "../core/errors.ts";
import { ifExists, realPath } from "../core/files.ts";
import { type FolderEntry, listFiles } from "../core/folder-entries.ts";
import { isInside } from "../core/folders.ts";
import { readConfigText } from "../core/formats/config-file.ts";
import { parseFrontmatter } from "../core/formats/frontmatter.ts";
import { ellipsize, kebabCase, oneLine } from "../core/text.ts";
import { splitRuleList } from "../gate/rules.ts";

export const SKILL_FILE = "SKILL.md";
export const MAX_SKILL_FILE_KIB = 256;

export const MAX_DESCRIPTION_LENGTH = 1024;

/** What a search or a listing shows. */
export interface SkillSummary {
  /** Its name, which is safe as a folder's name and as a word in a command. */
  id: string;
  displayName: string;
  description: string;
  version?: string;
  /** `disable-model-invocation`: the agent neither finds nor loads it, and a person starts it with `/NAME`. */
  personOnly?: boolean;
}

/** A parsed SKILL.md. */
export interface Skill extends SkillSummary {
  body: string;
  author?: string;
  license?: string;
  argumentHint?: string;
  /** Permission rules, as written. */
  allowedTools?: string[];
  /** The YAML of its `hooks` key. */
  hooks?: string;
}

export const isSkillId = (name: string): boolean => /^[\p{L}\p{N}][\p{L}\p{N}_-]{0,63}$/u.test(name);

/** The format asks for `pdf-tools`, but published skills also say `PDF Tools` and `pdf/tools`. */
function idOf(name: string, where: string): string {
  const id = isSkillId(name) || name.includes("..") ? name : kebabCase(name);
  if (isSkillId(id)) return id;
  const advice = "Use up to 64 letters, digits and hyphens.";
  throw configError(where, `'${ellipsize(name, 80)}' cannot be a skill's name. ${advice}`);
}

/** `where` names the file in errors. `folderName` stands in for a missing `name`. */
export function parseSkill(source: string, where: string, folderName: string): Skill {
  const { found, body, text, list, section, nested } = parseFrontmatter(source);
  if (!found) {
    const problem = /^\s*---/.test(body) ? "its frontmatter has no closing '---'" : "it has no frontmatter";
    throw configError(`${where}:1`, `${problem}. Put 'name:' and 'description:' between two '---' lines.`);
  }
  const description = text("description");
  if (!description)
    throw configError(`${where}:1`, "it has no description. Say what the skill does, and when to use it.");
  const name = oneLine(text("name") ?? folderName).normalize();
  const metadata = nested("metadata");
  return {
    id: idOf(name, where),
    displayName: ellipsize(/^\s*# +(.+)/.exec(body)?.[1]?.trim() ?? name, 80),
    description: ellipsize(oneLine(description), MAX_DESCRIPTION_LENGTH),
    version: text("version") ?? metadata.text("version"),
    personOnly: /^(true|yes|on)$/i.test(text("disable-model-invocation") ?? "") || undefined,
    body: body.trim(),
    author: text("author") ?? metadata.text("author"),
    license: text("license"),
    argumentHint: text("argument-hint"),
    allowedTools: (list("allowed-tools") ?? list("allowed_tools"))?.flatMap(splitRuleList),
    hooks: section("hooks"),
  };
}

export function summaryOf({ id, displayName, description, version, personOnly }: SkillSummary): SkillSummary {
  return { id, displayName, description, version, personOnly };
}

/** Reads a folder's SKILL.md, and nothing else in it. */
export function readSkill(folder: string): Skill {
  const path = join(folder, SKILL_FILE);
  const stats = ifExists(() => statSync(path));
  if (!stats?.isFile()) throw configError(folder, `is not a skill: it has no ${SKILL_FILE}.`);
  if (stats.size > MAX_SKILL_FILE_KIB * 1024) {
    const advice = "Move the detail to files under references/.";
    throw configError(path, `is over the limit of ${MAX_SKILL_FILE_KIB} KiB. ${advice}`);
  }
  if (!isInside(realPath(path), realPath(folder)))
    throw configError(path, "is a link that leads out of the skill's folder. Link the folder instead.");
  return parseSkill(readConfigText(path) ?? "", path, basename(folder));
}

/** What using a skill leaves in its folder, such as the packages that its scripts need. It is no part of the skill. */
export const isLitter = (name: string): boolean =>
  [".DS_Store", "__pycache__", "node_modules", ".venv"].includes(name);

/** Everything in a skill's folder but litter. Throws, naming it, if it is too large or holds a link that leaves it. */
export function skillFiles(folder: string): FolderEntry[] {
  return listFiles(realPath(folder), (path) => isLitter(basename(path)), "skill");
}
