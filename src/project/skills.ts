import { basename, join } from "node:path";
import { messageOf } from "../core/errors.ts";
import { belayFolders } from "../core/folders.ts";
import { packageFile } from "../core/package.ts";
import { type LibraryOptions, type LoadedSkill, SkillLibrary } from "../skills/library.ts";
import { registrySource } from "../skills/registry/source.ts";
import { SKILL_FILE } from "../skills/skill.ts";
import type { SkillFolder } from "../skills/source.ts";
import { commandsIn } from "../skills/template.ts";
import { definitionFolders } from "./definitions.ts";
import { mayReadUnasked, mayShow } from "./may-show.ts";
import { openEmbedder } from "./models/embedder.ts";
import type { Project } from "./project.ts";
import type { AgentRunOptions } from "./settings/run-options.ts";

export const projectSkillsFolder = (root: string): string => join(root, ".belay/skills");

/** The folders of the plugins, the user and the project, in that order. */
function skillFolders(project: Project, options: AgentRunOptions = {}): SkillFolder[] {
  const isShown = mayShow(project, options);
  const isAllowed = mayReadUnasked(project, options);
  // People keep a skill's keys in a `.env` beside it, so its files pass the gate as the project's do.
  const isOwnFile = (path: string) => basename(path) === SKILL_FILE || isAllowed(path);
  return definitionFolders(project).flatMap(({ kind, owner, path, plugin }): SkillFolder[] => {
    const folder = { name: owner, path, plugin, mayRead: owner === "project" ? isShown : undefined };
    if (kind !== "skills") return kind === "commands" ? [{ ...folder, holds: kind }] : [];
    const holds = plugin || path.endsWith("/.claude/skills") ? "loose skills" : undefined;
    return [{ ...folder, holds, mayRead: folder.mayRead ?? isOwnFile }];
  });
}

/** The skills of the plugins, the user and the project, in those of their folders that `isWanted`. */
export function ownSkills(
  project: Project,
  options: AgentRunOptions = {},
  isWanted: (folder: SkillFolder) => boolean = () => true,
): SkillLibrary {
  const { env, signal, warn } = project;
  const folders = skillFolders(project, options).filter(isWanted);
  return new SkillLibrary({ folders, cacheFolder: join(belayFolders(env).cache, "skills"), signal, warn });
}

/** The same with the bundled skills and the registry's, and with search by meaning. */
export function openSkills(
  project: Project,
  options: AgentRunOptions = {},
  onProgress?: LibraryOptions["onProgress"],
): SkillLibrary {
  const own = ownSkills(project, options).options;
  return new SkillLibrary({
    ...own,
    folders: [{ name: "bundled", path: packageFile("skills") }, ...own.folders],
    remote: registrySource(project),
    embedder: () => openEmbedder(project),
    onProgress,
  });
}

/** A model says where the project's code is sent, and at what price. */
export const needsTrust = ({ allowedTools, hooks, model }: LoadedSkill): boolean =>
  Boolean(allowedTools || hooks || model);

/** Whether a skill's tool list, hooks and model may take effect. Its text needs no trust. */
export function isTrustedSkill(skill: LoadedSkill, { trust }: Project): boolean {
  const { source, allowedTools, hooks, model } = skill;
  const path = skill.folder ?? skill.file;
  if (source !== "project" || path === undefined) return path !== undefined;
  return trust.allowsPlaced((place) => [
    `tools and hooks of ${place(path)}`,
    JSON.stringify([allowedTools, hooks, ...(model ? [model] : [])]),
  ]);
}

/** Whether a skill's inline commands may have the benefit of a mode that lets the agent's changes through. */
export function hasTrustedCommands({ source, body, folder, file }: LoadedSkill, { trust }: Project): boolean {
  const [commands, path] = [commandsIn(body), folder ?? file];
  if (commands.length === 0) return true;
  if (source !== "project" || path === undefined) return path !== undefined;
  return trust.allowsPlaced((place) => [`commands of ${place(path)}`, JSON.stringify(commands)]);
}

export function noteUnusedKeys({ file, unusedKeys = [] }: LoadedSkill, { leftOut }: Project): void {
  for (const key of unusedKeys) if (file) leftOut.add(file, `"${key}"`, "Belay's skills have no such key.");
}

/** Asks about every skill of the project's that needs trust, and notes what is left out of them. */
export function surveySkills(project: Project): void {
  const library = ownSkills(project, {}, ({ name }) => name === "project");
  noteFaults(library, project);
  for (const { id } of library.local()) {
    try {
      const skill = library.openLocal(id);
      if (skill) noteUnusedKeys(skill, project);
      if (skill) hasTrustedCommands(skill, project);
      if (skill && needsTrust(skill)) isTrustedSkill(skill, project);
    } catch (error) {
      project.warn(messageOf(error));
    }
  }
}

export function noteFaults(library: SkillLibrary, { leftOut }: Project): void {
  for (const { folder, folderName = "everything", message } of library.faults())
    leftOut.add(folder.path, folderName, message);
}
