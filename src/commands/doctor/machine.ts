import { accessSync, constants, existsSync, statSync } from "node:fs";
import { findBinary } from "../../connectors/tool-json/cli.ts";
import { requireVariables } from "../../connectors/tool-json/credentials.ts";
import { openInstalled } from "../../connectors/tool-json/installed.ts";
import { type InstalledTool, ToolStore } from "../../connectors/tool-json/store.ts";
import { ADDONS, type AddonName, addonFolder, hasAddon } from "../../core/addons.ts";
import type { Context } from "../../core/context.ts";
import { messageOf } from "../../core/errors.ts";
import { ancestors, belayFolders } from "../../core/folders.ts";
import { formatBytes } from "../../core/storage/usage.ts";
import { shellLine } from "../../core/text.ts";
import { CLUSTER_VARIABLE, hasCluster } from "../../operations/variables.ts";
import { measureStorage } from "../../run/storage/sizes.ts";
import { CLAUDE_CODE } from "../plugin/agents.ts";
import { ClaudeSettings, hasPluginRecord } from "../plugin/claude-settings.ts";
import { type Diagnosis, failed, ok, orElse, warning } from "./finding.ts";
import { openDestination } from "./support/destination.ts";

const MIN_NODE = "20.19";

export function checkNode(): Diagnosis {
  const { node } = process.versions;
  if (node.localeCompare(MIN_NODE, "en", { numeric: true }) >= 0) return ok(node);
  return failed(`${node} is too old.`, `Install Node ${MIN_NODE} or later.`);
}

/** A folder that is missing is made on first use, so the nearest one that exists is what counts. */
function folderProblem(folder: string): Diagnosis[] {
  const nearest = ancestors(folder).find(existsSync) ?? folder;
  const elsewhere = "or set BELAY_HOME to another folder.";
  if (!statSync(nearest).isDirectory())
    return [failed(`${nearest} is a file, where a folder belongs.`, `Move it away, ${elsewhere}`)];
  try {
    accessSync(nearest, constants.R_OK | constants.W_OK | constants.X_OK);
    return [];
  } catch {
    const command = shellLine(["chmod", "u+rwx", nearest]);
    return [failed(`${nearest} cannot be written.`, `As its owner, run \`${command}\`, ${elsewhere}`)];
  }
}

export function checkFolders({ env }: Context): Diagnosis[] {
  const folders = Object.entries(belayFolders(env));
  const problems = new Map(
    folders.flatMap(([, folder]) => folderProblem(folder)).map((each) => [each.detail, each]),
  );
  return orElse([...problems.values()], folders.map(([kind, folder]) => `${kind}: ${folder}`).join("\n"));
}

const LARGE_STORE_BYTES = 2e9;

/** Models and add-ons are large, but were installed on purpose and do not grow. */
export function checkStorage({ env }: Context): Diagnosis {
  const { bytes, shared } = measureStorage(env);
  const detail = `Belay stores ${formatBytes(bytes)}.`;
  if (bytes - (shared.models ?? 0) - (shared.addons ?? 0) < LARGE_STORE_BYTES) return ok(detail);
  return warning(
    detail,
    "`belay storage show` says where, and `belay storage prune` frees what has expired.",
  );
}

export function checkAddons({ env }: Context): Diagnosis[] {
  const present = (Object.keys(ADDONS) as AddonName[]).filter((name) => existsSync(addonFolder(name, env)));
  const findings = present.map((name) =>
    hasAddon(name, env)
      ? ok(name)
      : warning(`${name} is not the version that this Belay needs.`, `belay addons install ${name}`),
  );
  if (hasCluster(env) && !present.includes("cluster"))
    findings.push(warning(`${CLUSTER_VARIABLE} needs the cluster add-on.`, "belay addons install cluster"));
  return orElse(findings, "None is installed.");
}

/** Another product's settings are opened only if Belay has a record of installing its plugin. */
export function checkPlugins({ env }: Context): Diagnosis {
  if (!hasPluginRecord(env)) return ok("None is installed.");
  const settings = new ClaudeSettings(env);
  const status = settings.status();
  if (status !== "installed")
    return warning(`${CLAUDE_CODE} is ${status}.`, `belay plugin install ${CLAUDE_CODE}`);
  if (!settings.hooksAreOff) return ok(`${CLAUDE_CODE}, in ${settings.path}`);
  return warning(
    `${CLAUDE_CODE} has its hooks turned off.`,
    `Remove "disableAllHooks" from ${settings.path}.`,
  );
}

/** Healthchecks are left to `belay tool test`, since they run programs and send requests. */
async function toolProblem(entry: InstalledTool, store: ToolStore, site: Context): Promise<Diagnosis[]> {
  try {
    const { definition, folder } = await openInstalled(entry, store);
    if (definition.type === "cli") findBinary(definition, { ...site, folder });
    requireVariables(definition, site.env);
    return [];
  } catch (error) {
    const fix = `Supply what it lacks, or run \`belay tool disable ${entry.name}\`.`;
    return [warning(`${entry.name}: ${messageOf(error)}`, fix)];
  }
}

export async function checkTools(site: Context): Promise<Diagnosis[]> {
  const store = new ToolStore(site.env);
  const enabled = store.entries().filter(({ disabled }) => !disabled);
  const problems = await Promise.all(enabled.map((entry) => toolProblem(entry, store, site)));
  return orElse(problems.flat(), enabled.map(({ name }) => name).join(", ") || "None is enabled.");
}

export function checkSupport(site: Context): Diagnosis {
  try {
    const { recipient, isOutbox } = openDestination(site);
    return ok(
      isOutbox ? "No webhook is set, so messages stay in the outbox." : `Messages go to ${recipient}.`,
    );
  } catch (error) {
    return warning(messageOf(error), "Correct it, or remove it to use the outbox.");
  }
}
