import { join } from "node:path";
import { belayFolders } from "../core/folders.ts";
import { packageFile } from "../core/package.ts";
import { type LibraryOptions, SkillLibrary } from "../skills/library.ts";
import { registrySource } from "../skills/registry/source.ts";
import type { Shelf } from "../skills/source.ts";
import { mayShow } from "./may-show.ts";
import type { Project } from "./project.ts";
import type { RunOptions } from "./run-options.ts";
import { userSkillsFolder } from "./skill-folders.ts";

/** Each replaces the ones before it. Belay writes only to the last. */
const PROJECT_SHELVES = [".agents/skills", ".claude/skills", ".belay/skills"];

export const projectSkillsFolder = (root: string): string => join(root, ".belay/skills");

export function projectShelves(project: Project, options: RunOptions = {}): Shelf[] {
  const mayRead = mayShow(project, options);
  return PROJECT_SHELVES.map((folder) => ({ name: "project", path: join(project.root, folder), mayRead }));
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
      { name: "user", path: userSkillsFolder(env) },
      ...projectShelves(project, options),
    ],
    remote: registrySource(project),
    cacheFolder: join(belayFolders(env).cache, "skills"),
    signal,
    warn,
    onProgress,
  });
}
