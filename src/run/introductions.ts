import { existsSync } from "node:fs";
import type { Agent } from "../agent/agent.ts";
import { readableNames } from "../core/files.ts";
import { ellipsize, oneLine } from "../core/text.ts";
import type { LookupAction } from "../gate/action.ts";
import { decide } from "../gate/decide.ts";
import type { Project } from "../project/project.ts";
import type { AgentRunOptions } from "../project/settings/run-options.ts";
import { noteFaults, ownSkills } from "../project/skills.ts";
import type { SkillFolder } from "../skills/source.ts";
import { agentTypes } from "./agent-types.ts";

/** For each of the three lists. */
const MAX_LIST_BYTES = 2500;

/** Tried in turn, until a list fits. */
const DESCRIPTION_LENGTHS = [400, 200, 100, 50, 0];

/** No list has room for so many names, so such a folder is not even read. */
const MAX_ENTRIES = 300;

interface Introduced {
  name: string;
  description: string;
}

/** Empty if not even the names fit. The model then searches, as it does for any other skill. */
function listOf(heading: string, items: Introduced[]): string {
  for (const length of items.length ? DESCRIPTION_LENGTHS : []) {
    const lines = items.map(({ name, description }) =>
      length && description ? `- ${name}: ${ellipsize(oneLine(description), length)}` : `- ${name}`,
    );
    const list = [heading, ...lines].join("\n");
    if (Buffer.byteLength(list) <= MAX_LIST_BYTES) return list;
  }
  return "";
}

function isListable({ path }: SkillFolder): boolean {
  const { length } = existsSync(path) ? readableNames(path) : [];
  return length > 0 && length <= MAX_ENTRIES;
}

function listedSkills(project: Project, options: AgentRunOptions) {
  const library = ownSkills(project, options, isListable);
  noteFaults(library, project);
  return library.local().filter(({ personOnly }) => !personOnly);
}

function ownTypes(project: Project, options: AgentRunOptions) {
  return agentTypes(project, options).filter(({ path, problem }) => path && !problem);
}

/** Tells the model the names and purposes of the skills and subagents that it may use here, in a bounded size. */
export function introductions(
  project: Project,
  options: AgentRunOptions,
  { tools, policy }: Pick<Agent, "tools" | "policy">,
): string[] {
  const mayUse = (action: Omit<LookupAction, "kind">) =>
    tools.some(({ name }) => name === action.tool) &&
    decide({ kind: "lookup", ...action }, policy).verdict !== "deny";
  const skills = listedSkills(project, options)
    .map((skill) => ({ ...skill, name: skill.id }))
    .filter(({ id }) => mayUse({ tool: "Skill", skill: id }));
  const types = ownTypes(project, options).filter(({ name }) => mayUse({ tool: "Agent", subagent: name }));
  return [
    listOf(
      "The project's skills. When one fits the task, load it with Skill first:",
      skills.filter(({ source }) => source === "project"),
    ),
    listOf(
      "The user's skills, which Skill loads:",
      skills.filter(({ source }) => source !== "project"),
    ),
    listOf("Types of subagent. When one fits the task, give it to Agent as subagent_type:", types),
  ];
}
