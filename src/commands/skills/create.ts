import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { CLIError, UsageError } from "../../core/errors.ts";
import { oneLine, shellLine } from "../../core/text.ts";
import { writeWhole } from "../../core/write-file.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { currentRoot } from "../../project/place.ts";
import { userSkillsFolder } from "../../project/policy.ts";
import { projectSkillsFolder } from "../../project/skills.ts";
import { SKILL_FILE } from "../../skills/skill.ts";

type Invocation = Context & Pick<CLIInvocation, "globals" | "overMcp">;

const OUTLINE = `## When to use it

## Steps

1. Give each step with its exact command, and say what a good result looks like.

## Traps

Keep this file short. Put detail in references/, programs in scripts/ and templates in assets/.
`;

/** The folder for a new skill. Its name follows the format strictly, so that other agents accept it too. */
export function draftFolder(id: string, isPersonal: boolean, context: Context): string {
  if (id.length > 64 || !/^[a-z\d]+(-[a-z\d]+)*$/.test(id))
    throw new UsageError(`'${id}' cannot name a skill. Use up to 64 lower-case letters, digits and hyphens.`);
  const folder = join(
    isPersonal ? userSkillsFolder(context.env) : projectSkillsFolder(currentRoot(context)),
    id,
  );
  if (existsSync(folder)) throw new CLIError("ALREADY_EXISTS", `${folder} already exists. Edit it there.`);
  return folder;
}

/** What a follow-up command needs to find the same project. */
export const folderFlags = ({ globals, overMcp, cwd }: Invocation): string[] =>
  globals.cwd !== undefined || overMcp ? ["--cwd", cwd] : [];

export const loadLine = (id: string, inv: Invocation): string =>
  shellLine(["belay", "skills", "load", id, ...folderFlags(inv)]);

export function create(id: string, flags: { description?: string; user: boolean }, inv: Invocation): object {
  const path = join(draftFolder(id, flags.user, inv), SKILL_FILE);
  const description = oneLine(flags.description ?? "") || "Say what this skill does, and when to use it.";
  const header = `---\nname: ${id}\ndescription: ${JSON.stringify(description)}\n---`;
  writeWhole(path, `${header}\n\n# ${id}\n\n${OUTLINE}`);
  return { id, path, next: loadLine(id, inv) };
}
