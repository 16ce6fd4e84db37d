import { join } from "node:path";
import { mentionedFiles } from "../agent/instructions/imports.ts";
import type { Activation, SkillStart, Skills } from "../agent/skills.ts";
import { configError, messageOf, UsageError } from "../core/errors.ts";
import { makeFolder, realPath } from "../core/files.ts";
import { homeFolder } from "../core/folders.ts";
import { parseRule } from "../gate/rules.ts";
import type { Model } from "../models/model.ts";
import { mayShow } from "../project/may-show.ts";
import { skillDataFolder } from "../project/policy.ts";
import type { Project } from "../project/project.ts";
import { allowRuleAtHome, restrictionAtHome } from "../project/settings/claude-meaning.ts";
import { isRestricted } from "../project/settings/restrictions.ts";
import type { AgentRunOptions } from "../project/settings/run-options.ts";
import {
  hasTrustedCommands,
  isTrustedSkill,
  needsTrust,
  noteUnusedKeys,
  openSkills,
} from "../project/skills.ts";
import type { LoadedSkill } from "../skills/library.ts";
import { resourceNote } from "../skills/present.ts";
import { type Filling, fill } from "../skills/template.ts";
import { forSubagent, hooksInHeader } from "./header-hooks.ts";
import type { AgentShell } from "./shell.ts";

const MAX_MENTIONED_FILES = 20;

/** A path of the host as the agent's tools reach it, or undefined if they cannot. */
type Reach = (path: string) => string | undefined;

/** The placeholders of a skill. A folder that is out of reach keeps the host's name. */
function variablesOf(
  { id, folder, plugin }: LoadedSkill,
  sessionId: string,
  project: Project,
  reach?: Reach,
) {
  const named = (path: string) => reach?.(path) ?? path;
  return {
    SKILL_DATA: join(skillDataFolder(project.env), id),
    CLAUDE_SKILL_DIR: folder ? named(folder) : ".",
    CLAUDE_PLUGIN_ROOT: plugin && named(plugin),
    CLAUDE_PROJECT_DIR: named(project.root),
    CLAUDE_SESSION_ID: sessionId,
  };
}

function checkedRules(rules: string[] | undefined, key: string, { file, id }: LoadedSkill) {
  try {
    return rules?.map((rule) => parseRule(rule).text);
  } catch (error) {
    throw configError(file ?? id, `"${key}": ${messageOf(error)}`);
  }
}

function warnOfDistrust({ id, file }: LoadedSkill, { warn }: Project): void {
  const advice = file ? "run 'belay trust' or pass --trust" : `run 'belay skills install registry:${id}'`;
  warn(
    `The skill '${id}' is not trusted yet, so it allows no tools and runs no hooks or model of its own. Review, then ${advice}.`,
  );
}

/** The agent must not open the gate for itself, so a tool list counts only when a person starts the skill. */
function rulesOf(skill: LoadedSkill, isPerson: boolean, fillings: Filling["variables"][], project: Project) {
  const { id, folder, file = id, plugin, model } = skill;
  const spellings = (rule: string) =>
    fillings.map((variables) => rule.replace(/\$\{(\w+)\}/g, (whole, name) => variables[name] ?? whole));
  const filled = (rules: string[] | undefined) => rules && [...new Set(rules.flatMap(spellings))];
  const listed = isPerson ? checkedRules(filled(skill.allowedTools), "allowed-tools", skill) : undefined;
  const denies = checkedRules(filled(skill.disallowedTools), "disallowed-tools", skill)?.flatMap(
    restrictionAtHome,
  );
  // A command's list only allows, as in Claude Code.
  const limits = { id, tools: skill.isCommand ? undefined : listed, denies };
  if (!needsTrust({ ...skill, allowedTools: listed })) return denies && limits;
  if (!isTrustedSkill(skill, project)) {
    warnOfDistrust(skill, project);
    return limits;
  }
  const hooks = skill.hooks ? hooksInHeader(skill.hooks, file, project) : undefined;
  return {
    ...limits,
    folder,
    plugin,
    allows: skill.isCommand ? listed?.map(allowRuleAtHome) : listed,
    hooks: hooks && skill.subagent && !isPerson ? forSubagent(hooks) : hooks,
    model,
  };
}

/** A skill's text without its commands. */
function prose(body: string, filling: Filling): string {
  return fill(body, filling)
    .filter((part) => typeof part === "string")
    .join(" ");
}

function activate(
  skill: LoadedSkill,
  start: SkillStart,
  project: Project,
  options: AgentRunOptions,
  reach: Reach,
): Activation {
  const { id, body, folder, argumentNames } = skill;
  const { args, by, sessionId } = start;
  if (by === "person" && skill.agentOnly)
    throw new UsageError(`Only the agent can load the skill '${id}'. Ask for it in a prompt.`);
  noteUnusedKeys(skill, project);
  const onHost = variablesOf(skill, sessionId, project);
  const variables = variablesOf(skill, sessionId, project, reach);
  // A rule about a mounted folder must hold under both of its names.
  const granted = rulesOf(skill, by === "person", [onHost, variables], project);
  const rules: Activation["rules"] = granted && { type: "skill_rules", ...granted };
  if (rules?.hooks || body.includes("SKILL_DATA")) makeFolder(variables.SKILL_DATA);

  const reached = folder && reach(folder);
  const where = reached ? ` They are in ${reached}, where its relative paths start.` : "";
  const note = resourceNote(skill, `Skill reads one, as resource.${where}`);
  const runsNothing = isRestricted(project.settings, (file) => file.disableSkillShellExecution);
  const filled = fill(body, { args, argumentNames, variables }).map((part) =>
    typeof part !== "string" && runsNothing ? "[The settings keep a skill's commands from running.]" : part,
  );
  const parts = [`<skill name="${id}">\n`, ...filled, "\n</skill>", note ? `\n${note}` : ""];
  const base = { folder: project.cwd, home: homeFolder(project.env) };
  const mentioned = mentionedFiles(prose(body, { args, argumentNames, variables: onHost }), base);
  const mayRead = mayShow(project, options);
  const files = mentioned
    .filter((path) => mayRead(realPath(path)))
    .flatMap((path) => reach(path) ?? [])
    .slice(0, MAX_MENTIONED_FILES);
  const isTrusted = hasTrustedCommands(skill, project);
  if (!skill.subagent) return { id, by, parts, isTrusted, files, rules };
  const fork = { subagent_type: skill.subagent, ...(rules?.model && { model: rules.model }) };
  return { id, by, parts, isTrusted, files, fork, rules: rules && { ...rules, model: undefined } };
}

export function skillsFor(project: Project, options: AgentRunOptions, shell: AgentShell): Skills {
  const reach = shell.mountedAt ?? ((path: string) => path);
  const library = openSkills(project, options);
  const models = new Map<string, Model | undefined>();
  return {
    local: () => library.local(),
    localId: (name) => library.openLocal(name)?.id,
    search: (query) => library.search(query, { forAgent: true }),
    load: (id) => library.load(id),
    find: (id) => library.find(id),
    activate: async (skill, start) => activate(skill, start, project, options, reach),
    async modelNamed(name, opener) {
      const giveUp = (error: unknown) =>
        void project.warn(
          `The skill's model '${name}' cannot be used, so the run's own is. ${messageOf(error)}`,
        );
      if (!models.has(name)) models.set(name, await opener.namedModel(name).catch(giveUp));
      return models.get(name);
    },
  };
}
