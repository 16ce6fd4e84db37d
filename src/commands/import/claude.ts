import { existsSync } from "node:fs";
import { join } from "node:path";
import { realPath } from "../../core/files.ts";
import { homeFolder, userSettingsFile } from "../../core/folders.ts";
import { readJsonFile } from "../../core/formats/config-file.ts";
import { asList, asObject, isObject, type JsonObject, own } from "../../core/formats/json.ts";
import { checkShape } from "../../core/formats/shape.ts";
import { markdownFiles } from "../../core/markdown-files.ts";
import { currentRoot } from "../../project/place.ts";
import { Installs, isTaken } from "../../skills/installs.ts";
import { pluginsFolder } from "../../skills/plugins.ts";
import { findingLine, scanFiles } from "../../skills/scan/scan.ts";
import { readMarketplace } from "../../skills/sources/marketplace.ts";
import { MANIFEST, pluginBundle } from "../../skills/sources/plugin.ts";
import { claudePieces } from "./claude-settings.ts";
import { holdsSame, importInstructions, importMarkdown, importSkills, ownFolder } from "./files.ts";
import { type ImportJob, type ImportOutcome, imported, KEPT, PRESENT, readable, skipped } from "./job.ts";
import { localSettings, MergedFile, mergeFile } from "./settings.ts";
import type { Piece } from "./settings-pieces.ts";

/** What is in `~/.claude`, has a use, and stays behind. */
const LEFTOVERS = ["settings.local.json", "output-styles", "keybindings.json", "agent-memory"];

const objectAt = (value: unknown, key: string): JsonObject => asObject(own(asObject(value), key));

/** `claude mcp add` keeps a server for one project here, unless it is told otherwise. */
function projectPieces(job: ImportJob, state: unknown, path: string): Piece[] {
  const root = currentRoot(job.site);
  return Object.entries(objectAt(state, "projects")).flatMap(([folder, project]) => {
    const mcpServers = objectAt(project, "mcpServers");
    if (realPath(folder) !== root) {
      for (const name of existsSync(folder) ? Object.keys(mcpServers) : [])
        job.report(
          { kind: "setting", name: `mcpServers.${name}`, project: folder },
          skipped("Import again in that project."),
        );
      return [];
    }
    const names = (key: string) => asList(asObject(project)[key]);
    const denied = [...names("disabledMcpServers"), ...names("disabledMcpjsonServers")];
    const deniedMcpServers = denied.map((serverName) => ({ serverName }));
    return claudePieces({ mcpServers, ...(denied.length > 0 && { deniedMcpServers }) }, path);
  });
}

async function importSettings(job: ImportJob): Promise<void> {
  const { env } = job.site;
  const settings = new MergedFile(userSettingsFile(env), job);
  await mergeFile(join(job.config, "settings.json"), settings, claudePieces);
  // This file also holds the account and its keys, so nothing but its servers is looked at.
  const state = join(env.CLAUDE_CONFIG_DIR ? job.config : homeFolder(env), ".claude.json");
  await mergeFile(state, settings, (value, path) =>
    claudePieces({ mcpServers: objectAt(value, "mcpServers") }, path),
  );
  await mergeFile(state, localSettings(job), (value, path) => projectPieces(job, value, path));
}

async function importPlugin(job: ImportJob, key: string): Promise<ImportOutcome> {
  const [name = key, market = ""] = key.split("@");
  const record = (file: string) => readJsonFile(readable(join(job.config, "plugins", file)));
  const installs = [own(objectAt(await record("installed_plugins.json"), "plugins"), key)]
    .flat()
    .filter(isObject);
  const { installPath } = installs.find(({ scope = "user" }) => scope === "user") ?? {};
  if (typeof installPath !== "string" || !existsSync(installPath))
    return skipped("Its files are not on this machine. See 'belay skills install --plugins'.");
  const { installLocation } = objectAt(await record("known_marketplaces.json"), market);
  const listed = typeof installLocation === "string" ? readMarketplace(installLocation)?.plugins : undefined;
  const entry = checkShape(MANIFEST, listed?.find((each) => each.name === name) ?? { name }, key);
  const bundle = pluginBundle(realPath(installPath), entry);
  const { verdict, findings } = scanFiles(bundle.files);
  if (verdict === "BLOCK")
    return skipped(`The safety scan refuses it: ${findings.slice(0, 3).map(findingLine).join(". ")}`);
  const folder = join(pluginsFolder(job.site.env), bundle.skill.id);
  if (isTaken(folder)) return holdsSame(folder, bundle.files) ? PRESENT : KEPT;
  const source = listed && typeof installLocation === "string" ? installLocation : installPath;
  job.change(folder, () =>
    new Installs(job.site.env).put(folder, bundle, { source, pick: name, plugins: true }),
  );
  return imported(bundle.notes);
}

async function importPlugins(job: ImportJob): Promise<void> {
  // A file that cannot be read has been reported with the settings.
  const settings = await readJsonFile(join(job.config, "settings.json")).catch(() => undefined);
  for (const [name, isEnabled] of Object.entries(objectAt(settings, "enabledPlugins")))
    if (isEnabled) await job.attempt({ kind: "plugin", name }, () => importPlugin(job, name));
}

/** Brings over the user's own set-up of Claude Code. */
export async function importClaude(job: ImportJob): Promise<void> {
  const folders = (name: string): [string, string] => [join(job.config, name), ownFolder(job, name)];
  // Settings come first, so that the secrets found in them are known in all the rest.
  await importSettings(job);
  await importInstructions(job, join(job.config, "CLAUDE.md"), "claude.md");
  for (const name of markdownFiles(join(job.config, "rules")))
    await importInstructions(job, join(job.config, "rules", name), join("claude", name));
  await importMarkdown(job, "command", folders("commands"));
  await importMarkdown(job, "agent", folders("agents"));
  await importSkills(job, folders("skills"));
  await importPlugins(job);
  job.reportLeftovers(LEFTOVERS.map((name) => join(job.config, name)));
}
