import { basename, join } from "node:path";
import { makeFolder } from "../../core/files.ts";
import { belayFolders } from "../../core/folders.ts";
import { readJsonFile } from "../../core/formats/config-file.ts";
import { asObject, isObject, type JsonObject, mapStrings } from "../../core/formats/json.ts";
import type { Env } from "../../core/host.ts";
import { shellLine } from "../../core/text.ts";
import { PLUGIN_SETTINGS } from "../../skills/plugins.ts";

type Folders = Record<string, string>;

const FOLDER_VARIABLE = /\$\{(CLAUDE_PLUGIN_(?:ROOT|DATA))\}/g;

const filled = <Value>(value: Value, folders: Folders) =>
  mapStrings(value, (text) => text.replace(FOLDER_VARIABLE, (_, name: string) => folders[name] ?? ""));

/** Finds each command hook. A shell line gets the folders as variables, so that their names stay text. */
function hooksWith(value: unknown, folders: Folders): unknown {
  if (Array.isArray(value)) return value.map((each) => hooksWith(each, folders));
  if (!isObject(value)) return value;
  if (typeof value.command !== "string")
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, hooksWith(inner, folders)]));
  if (value.args) return filled(value, folders);
  const assignments = Object.entries(folders).map(([name, path]) => `${name}=${shellLine([path])}`);
  return { ...value, command: `export ${assignments.join(" ")}; ${value.command}` };
}

function serverWith(entry: unknown, folders: Folders): unknown {
  if (!isObject(entry) || entry.command === undefined) return filled(entry, folders);
  return {
    ...filled(entry, folders),
    env: { ...folders, ...(isObject(entry.env) && filled(entry.env, folders)) },
  };
}

/** An installed plugin's hooks and servers, as settings. A plugin sets nothing else. */
export async function pluginSettings(plugin: string, env: Env): Promise<JsonObject> {
  const stored = await readJsonFile(join(plugin, PLUGIN_SETTINGS));
  if (!isObject(stored)) return {};
  const data = join(belayFolders(env).data, "skill-data", basename(plugin));
  if (JSON.stringify(stored).includes("CLAUDE_PLUGIN_")) makeFolder(data);
  const folders = { CLAUDE_PLUGIN_ROOT: plugin, CLAUDE_PLUGIN_DATA: data };
  const servers = Object.entries(asObject(stored.mcpServers));
  return {
    version: stored.version,
    hooks: hooksWith(stored.hooks, folders),
    mcpServers: Object.fromEntries(servers.map(([name, entry]) => [name, serverWith(entry, folders)])),
  };
}
