import { join } from "node:path";
import type { HookSettings } from "../agent/hooks/hook.ts";
import type { Activation, Skills } from "../agent/skills.ts";
import { configError, messageOf } from "../core/errors.ts";
import { makeFolder } from "../core/files.ts";
import { isObject } from "../core/formats/json.ts";
import { parseYaml } from "../core/formats/yaml.ts";
import { checkNesting } from "../core/limits.ts";
import { parseRule } from "../gate/rules.ts";
import { skillDataFolder } from "../project/policy.ts";
import type { Project } from "../project/project.ts";
import { checkHooks } from "../project/settings/hooks-shape.ts";
import type { AgentRunOptions } from "../project/settings/run-options.ts";
import { isTrustedSkill, openSkills } from "../project/skills.ts";
import type { LoadedSkill } from "../skills/library.ts";
import { expand, resourceNote } from "../skills/present.ts";
import { SKILL_FILE } from "../skills/skill.ts";

function hooksOf({ hooks = "", folder = "" }: LoadedSkill, { warn, leftOut }: Project): HookSettings {
  const path = join(folder, SKILL_FILE);
  const header = parseYaml(hooks, `${path}, under "hooks"`);
  const given = isObject(header) && checkNesting(header.hooks, `"hooks" in ${path}`);
  if (!isObject(given) || !Object.values(given).every(Array.isArray))
    throw configError(path, '"hooks" must give each event a list, as in settings.');
  return checkHooks(given as Record<string, unknown[]>, path, warn, leftOut);
}

function toolsOf({ allowedTools, folder, id }: LoadedSkill): string[] | undefined {
  try {
    return allowedTools?.map((rule) => parseRule(rule).text);
  } catch (error) {
    throw configError(folder ? join(folder, SKILL_FILE) : id, `"allowed-tools": ${messageOf(error)}`);
  }
}

/** The agent must not open the gate for itself, so a tool list counts only when a person starts the skill. */
async function rulesOf(
  skill: LoadedSkill,
  isPerson: boolean,
  project: Project,
): Promise<Activation["rules"]> {
  const { id, folder } = skill;
  const tools = isPerson ? toolsOf(skill) : undefined;
  if (!tools && !skill.hooks) return undefined;
  if (isTrustedSkill(skill, project)) {
    const hooks = skill.hooks ? hooksOf(skill, project) : undefined;
    return { type: "skill_rules", id, folder, tools, allows: tools, hooks };
  }
  const advice = folder ? "run 'belay trust' or pass --trust" : `run 'belay skills install registry:${id}'`;
  project.warn(
    `The skill '${id}' is not trusted yet, so it allows no tools and runs no hooks. Review, then ${advice}.`,
  );
  return { type: "skill_rules", id, tools };
}

function textOf(skill: LoadedSkill, args: string, dataFolder: string, isOnHost: boolean): string {
  const { id, body, folder } = skill;
  const where = folder && isOnHost ? ` They are in ${folder}, where its relative paths start.` : "";
  const files = resourceNote(skill, `Skill reads one, as resource.${where}`);
  const instructions = expand(body, { args, dataFolder, folder });
  return [`<skill name="${id}">`, instructions, "</skill>", files].filter(Boolean).join("\n");
}

export function skillsFor(project: Project, options: AgentRunOptions): Skills {
  const library = openSkills(project, options);
  return {
    local: () => library.local(),
    search: (query) => library.search(query, { forAgent: true }),
    load: (id) => library.load(id),
    find: (id) => library.find(id),
    async activate(skill, args, by) {
      const rules = await rulesOf(skill, by === "person", project);
      const dataFolder = join(skillDataFolder(project.env), skill.id);
      if (rules?.hooks || skill.body.includes("SKILL_DATA")) makeFolder(dataFolder);
      return { text: textOf(skill, args, dataFolder, options.workspace !== "virtual"), rules };
    },
  };
}
