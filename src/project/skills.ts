import { basename, join } from "node:path";
import { messageOf } from "../core/errors.ts";
import { belayFolders } from "../core/folders.ts";
import { packageFile } from "../core/package.ts";
import { type LibraryOptions, type Loaded, SkillLibrary } from "../skills/library.ts";
import { registrySource } from "../skills/registry/source.ts";
import { SKILL_FILE } from "../skills/skill.ts";
import type { Shelf } from "../skills/source.ts";
import { mayReadUnasked, mayShow } from "./may-show.ts";
import { openEmbedder } from "./models/embedder.ts";
import { userSkillsFolder } from "./policy.ts";
import type { Project } from "./project.ts";
import type { RunOptions } from "./settings/run-options.ts";

/** Each replaces the ones before it. Belay writes only to the last. */
const PROJECT_SHELVES = [".agents/skills", ".claude/skills", ".belay/skills"];

export const projectSkillsFolder = (root: string): string => join(root, ".belay/skills");

export function projectShelves(project: Project, options: RunOptions = {}): Shelf[] {
  const mayRead = mayShow(project, options);
  return PROJECT_SHELVES.map((folder) => ({ name: "project", path: join(project.root, folder), mayRead }));
}

/** People keep a skill's keys in a `.env` beside it, so its files pass the gate as the project's do. */
function userShelf(project: Project, options: RunOptions): Shelf {
  const isAllowed = mayReadUnasked(project, options);
  const mayRead = (path: string) => basename(path) === SKILL_FILE || isAllowed(path);
  return { name: "user", path: userSkillsFolder(project.env), mayRead };
}

export function openSkills(
  project: Project,
  options: RunOptions = {},
  onProgress?: LibraryOptions["onProgress"],
): SkillLibrary {
  const { env, signal, warn } = project;
  return new SkillLibrary({
    shelves: [
      { name: "bundled", path: packageFile("skills") },
      userShelf(project, options),
      ...projectShelves(project, options),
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
export function isTrustedSkill({ source, folder, allowedTools, hooks }: Loaded, { trust }: Project): boolean {
  if (source !== "project") return folder !== undefined;
  return trust.allows(`tools and hooks of ${folder}`, JSON.stringify([allowedTools, hooks]));
}

/** Asks about every skill of the project's that needs trust. */
export function surveySkills(project: Project): void {
  const library = new SkillLibrary({ ...openSkills(project).options, shelves: projectShelves(project) });
  for (const { id } of library.local()) {
    try {
      const skill = library.openLocal(id);
      if (skill?.allowedTools || skill?.hooks) isTrustedSkill(skill, project);
    } catch (error) {
      project.warn(messageOf(error));
    }
  }
}
