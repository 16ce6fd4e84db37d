import { statSync } from "node:fs";
import { join } from "node:path";
import { configError } from "../core/errors.ts";
import { ifExists } from "../core/files.ts";
import { readConfigText } from "../core/formats/config-file.ts";
import { MAX_SKILL_FILE_KIB, parseLooseSkill, type Skill } from "./skill.ts";

// A command is a skill that is one Markdown file, as in `.claude/commands`.

/** `git/sync.md` is `git:sync`. A name cannot hold a space, since its arguments follow one. */
export const commandId = (name: string): string =>
  name
    .normalize()
    .replace(/(\/SKILL)?\.md$/, "")
    .replaceAll("/", ":")
    .replace(/[^\p{L}\p{M}\p{N}_.:-]+/gu, "-");

/** `name` is the file's path from its folder of commands. */
function parseCommand(source: string, where: string, name: string): Skill {
  const skill = parseLooseSkill(source, where);
  return { ...skill, id: commandId(name), displayName: commandId(name), isCommand: true };
}

export function readCommand(folder: string, name: string): Skill {
  const path = join(folder, name);
  const stats = ifExists(() => statSync(path));
  if (!stats?.isFile()) throw configError(path, "is not a plain file.");
  if (stats.size > MAX_SKILL_FILE_KIB * 1024)
    throw configError(path, `is over the limit of ${MAX_SKILL_FILE_KIB} KiB.`);
  return parseCommand(readConfigText(path) ?? "", path, name);
}
