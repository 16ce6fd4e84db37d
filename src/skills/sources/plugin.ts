import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, join, posix, resolve } from "node:path";
import * as z from "zod/mini";
import { configError } from "../../core/errors.ts";
import { realPath } from "../../core/files.ts";
import { isInside } from "../../core/folders.ts";
import { readConfigText } from "../../core/formats/config-file.ts";
import { isObject, type JsonObject } from "../../core/formats/json.ts";
import { parseJsonc } from "../../core/formats/jsonc.ts";
import { checkShape } from "../../core/formats/shape.ts";
import { ellipsize, oneLine } from "../../core/text.ts";
import { type BundleFile, checkFiles, readFiles, type SkillBundle } from "../bundle.ts";
import { PLUGIN_SETTINGS } from "../plugins.ts";
import { isSkillId, SKILL_FILE } from "../skill.ts";

// A Claude Code plugin, rearranged so that each kind of thing is in its usual folder.

export const PLUGIN_MANIFEST = ".claude-plugin/plugin.json";

const paths = z.optional(z.union([z.string(), z.array(z.string())]));

/** What `plugin.json` holds. A marketplace's entry may hold the same. */
export const MANIFEST = z.looseObject({
  name: z.optional(z.string()),
  description: z.optional(z.string()),
  version: z.optional(z.string()),
  commands: paths,
  agents: paths,
  skills: paths,
});

export type PluginManifest = z.output<typeof MANIFEST>;

const KINDS = ["commands", "agents", "skills"] as const;

/** The parts that Belay does not run, by their key in the manifest and their usual place. */
const UNUSED = { lspServers: ".lsp.json", outputStyles: "output-styles", userConfig: undefined, bin: "bin" };

/** A path that a manifest gives. It must not lead out of `folder`, by `..` or through a link. */
export function within(folder: string, path: string): string {
  const real = realPath(resolve(folder, path));
  if (isInside(real, realPath(folder))) return real;
  throw configError(folder, `'${ellipsize(path, 80)}' leads out of it.`);
}

export function readJson(folder: string, name: string): unknown {
  const text = readConfigText(within(folder, name));
  return text === undefined ? undefined : parseJsonc(text, join(folder, name));
}

/** The files of one listed path, under the names that they have in their kind's folder. */
function placed(kind: (typeof KINDS)[number], path: string): BundleFile[] {
  if (!existsSync(path)) throw configError(path, `is listed under "${kind}", and is missing.`);
  if (statSync(path).isFile()) return [{ path: `${kind}/${basename(path)}`, content: readFileSync(path) }];
  const parent = existsSync(join(path, SKILL_FILE)) ? `${kind}/${basename(path)}` : kind;
  return readFiles(path).map((file) => ({ ...file, path: `${parent}/${file.path}` }));
}

/** A list replaces its kind's usual folder. Only a plugin's own list of skills adds to it. */
function filesOf(folder: string, own: PluginManifest, entry: PluginManifest): BundleFile[] {
  const replaced = KINDS.filter((kind) => entry[kind] ?? (kind !== "skills" && own[kind]));
  const isReplaced = (path: string) => replaced.some((kind) => path === join(folder, kind));
  const listed = KINDS.flatMap((kind) =>
    [own[kind] ?? [], entry[kind] ?? []].flat().flatMap((path) => placed(kind, within(folder, path))),
  );
  const isOneSkill = listed.length === 0 && existsSync(join(folder, SKILL_FILE));
  const files = [...readFiles(folder, isReplaced), ...(isOneSkill ? placed("skills", folder) : listed)];
  return [...new Map(files.map((file) => [file.path, file])).values()];
}

/** Hooks or servers, from each file or object that declares some. A file may hold them under `key`, or bare. */
function tablesOf(folder: string, key: string, declared: unknown[]): JsonObject[] {
  const sources = new Set(
    declared.flat().map((each) => (typeof each === "string" ? posix.normalize(each) : each)),
  );
  return [...sources]
    .map((source) => (typeof source === "string" ? readJson(folder, source) : source))
    .filter(isObject)
    .map((table) => (isObject(table[key]) ? table[key] : table));
}

function settingsOf(name: string, folder: string, manifests: PluginManifest[]) {
  const hooks = new Map<string, unknown[]>();
  for (const table of tablesOf(folder, "hooks", ["hooks/hooks.json", ...manifests.map((each) => each.hooks)]))
    for (const [event, groups] of Object.entries(table))
      hooks.set(event, [hooks.get(event) ?? [], groups].flat());
  const tables = tablesOf(folder, "mcpServers", [".mcp.json", ...manifests.map((each) => each.mcpServers)]);
  // Its commands and subagents know its servers' tools by these names.
  const servers = tables
    .flatMap(Object.entries)
    .map(([server, entry]) => [`plugin_${name}_${server}`, entry]);
  return {
    version: 1,
    hooks: Object.fromEntries(hooks),
    mcpServers: Object.fromEntries(servers) as JsonObject,
  };
}

/** What a person should know before they install it: what runs without a question, and what does not come. */
function notesOn(
  folder: string,
  manifests: PluginManifest[],
  settings: ReturnType<typeof settingsOf>,
): string[] {
  const shown = (value: unknown) => ellipsize(JSON.stringify(value), 400);
  const unused = Object.entries(UNUSED).filter(
    ([key, place]) => manifests.some((each) => key in each) || (place && existsSync(join(folder, place))),
  );
  return [
    ...Object.entries(settings.hooks).map(
      ([event, groups]) => `It runs a hook at ${event}: ${shown(groups)}`,
    ),
    ...Object.entries(settings.mcpServers).map(([name, entry]) => `It starts ${name}: ${shown(entry)}`),
    ...unused.map(([key]) => `Its "${key}" is left out.`),
  ];
}

/** The plugin in a real folder. `entry` is what its marketplace says of it. */
export function pluginBundle(folder: string, entry: PluginManifest = {}): SkillBundle {
  const own = checkShape(MANIFEST, readJson(folder, PLUGIN_MANIFEST) ?? {}, join(folder, PLUGIN_MANIFEST));
  const { name = basename(folder), description = "", version } = { ...own, ...entry };
  if (!isSkillId(name)) throw configError(folder, `'${ellipsize(name, 80)}' cannot be a plugin's name.`);
  const settings = settingsOf(name, folder, [own, entry]);
  const files = [
    ...filesOf(folder, own, entry).filter(({ path }) => path !== PLUGIN_SETTINGS),
    { path: PLUGIN_SETTINGS, content: Buffer.from(`${JSON.stringify(settings, null, 2)}\n`) },
  ];
  checkFiles(files, folder);
  const body = files.flatMap(({ path }) =>
    /^((commands|agents)\/.*|skills\/[^/]+\/SKILL)\.md$/.test(path) ? path : [],
  );
  const skill = {
    id: name,
    displayName: name,
    description: oneLine(description),
    version,
    body: body.join("\n"),
  };
  return { skill, files, notes: notesOn(folder, [own, entry], settings) };
}
