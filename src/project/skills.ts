import { basename, join } from "node:path";
import { messageOf } from "../core/errors.ts";
import { belayFolders } from "../core/folders.ts";
import { packageFile } from "../core/package.ts";
import { type LibraryOptions, type LoadedSkill, SkillLibrary } from "../skills/library.ts";
import { registrySource } from "../skills/registry/source.ts";
import { SKILL_FILE } from "../skills/skill.ts";
import type { SkillFolder } from "../skills/source.ts";
import { mayReadUnasked, mayShow } from "./may-show.ts";
import { openEmbedder } from "./models/embedder.ts";
import { userSkillsFolder } from "./policy.ts";
import type { Project } from "./project.ts";
import type { AgentRunOptions } from "./settings/run-options.ts";

/** Each replaces the ones before it. Belay writes only to the last. */
const PROJECT_FOLDERS = [".agents/skills", ".claude/skills", ".belay/skills"];

export const projectSkillsFolder = (root: string): string => join(root, ".belay/skills");

export function projectSkillFolders(project: Project, options: AgentRunOptions = {}): SkillFolder[] {
  const mayRead = mayShow(project, options);
  return PROJECT_FOLDERS.map((folder) => ({ name: "project", path: join(project.root, folder), mayRead }));
}

/** People keep a skill's keys in a `.env` beside it, so its files pass the gate as the project's do. */
function userSkillFolder(project: Project, options: AgentRunOptions): SkillFolder {
  const isAllowed = mayReadUnasked(project, options);
  const mayRead = (path: string) => basename(path) === SKILL_FILE || isAllowed(path);
  return { name: "user", path: userSkillsFolder(project.env), mayRead };
}

export function openSkills(
  project: Project,
  options: AgentRunOptions = {},
  onProgress?: LibraryOptions["onProgress"],
): SkillLibrary {
  const { env, signal, warn } = project;
  return new SkillLibrary({
    folders: [
      { name: "bundled", path: packageFile("skills") },
      userSkillFolder(project, options),
      ...projectSkillFolders(project, options),
    ],
    remote: registrySource(project),
    cacheFolder: join(belayFolders(env).cache, "skills"),
    embedder: () => openEmbedder(project),
    signal,
    warn,
    onProgress,
  });
}

/** Whether a skill's tool list and hooks may take effect. Its text needs no trust. */
export function isTrustedSkill(
  { source, folder, allowedTools, hooks }: LoadedSkill,
  { trust }: Project,
): boolean {
  if (source !== "project") return folder !== undefined;
  return trust.allowsPlaced((place) => [
    `tools and hooks of ${folder && place(folder)}`,
    JSON.stringify([allowedTools, hooks]),
  ]);
}

/** Asks about every skill of the project's that needs trust. */
export function surveySkills(project: Project): void {
  const library = new SkillLibrary({ ...openSkills(project).options, folders: projectSkillFolders(project) });
  for (const { id } of library.local()) {
    try {
      const skill = library.openLocal(id);
      if (skill?.allowedTools || skill?.hooks) isTrustedSkill(skill, project);
    } catch (error) {
      project.warn(messageOf(error));
    }
  }
}
