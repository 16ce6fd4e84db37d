import { join } from "node:path";
import { belayFolders } from "../core/folders.ts";
import type { Env } from "../core/host.ts";

export const userSkillsFolder = (env: Env): string => join(belayFolders(env).config, "skills");

/** Holds a folder for each skill, which it knows as `$SKILL_DATA`. */
export const skillDataFolder = (env: Env): string => join(belayFolders(env).data, "skill-data");
