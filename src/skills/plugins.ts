import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { childPath } from "../core/files.ts";
import { belayFolders } from "../core/folders.ts";
import type { Env } from "../core/host.ts";

/** In a plugin's folder: its hooks and servers, which installing it gathered from wherever it declares them. */
export const PLUGIN_SETTINGS = ".claude/belay.json";

/** `plugins/` is taken by `belay plugin`, where the config folder is also the data folder. */
export const pluginsFolder = (env: Env): string => childPath(belayFolders(env).config, "claude-plugins");

/** The folder of each installed plugin. */
export function installedPlugins(env: Env): string[] {
  const parent = pluginsFolder(env);
  const names = existsSync(`${parent}/.`) ? readdirSync(parent).sort() : [];
  return names.filter((name) => !name.startsWith(".")).map((name) => join(parent, name));
}
