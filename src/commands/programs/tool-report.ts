import { checkTool } from "../../connectors/tool-json/checks.ts";
import { addCredentials } from "../../connectors/tool-json/credentials.ts";
import { openInstalled } from "../../connectors/tool-json/installed.ts";
import { reachOf } from "../../connectors/tool-json/reach.ts";
import { type InstalledTool, ToolStore } from "../../connectors/tool-json/store.ts";
import type { Context } from "../../core/context.ts";
import { CLIError, messageOf, toEnvelope } from "../../core/errors.ts";
import { ellipsize, oneLine, shellLine } from "../../core/text.ts";
import { IOResult } from "../../program/invocation.ts";
import { renderTable } from "../../program/table.ts";
import { catalogOffer, isCatalogSource, searchCatalog } from "../../project/programs/tool-catalog.ts";
import { openProject } from "../../project/project.ts";
import { toolEnvironment } from "../../run/tools/installed.ts";
import { listing } from "../listing.ts";

const MAX_SUMMARY_LENGTH = 80;

const summaryOf = (description: string) => ellipsize(oneLine(description), MAX_SUMMARY_LENGTH);

const statusOf = ({ disabled }: InstalledTool) => (disabled ? "disabled" : "enabled");

async function rowOf(entry: InstalledTool, store: ToolStore, { warn }: Context): Promise<object> {
  const { name } = entry;
  try {
    const { type, read_only, description } = (await openInstalled(entry, store)).definition;
    return {
      name,
      status: statusOf(entry),
      type,
      effect: read_only ? "read" : "write",
      description: summaryOf(description),
    };
  } catch (error) {
    warn(messageOf(error));
    return { name, status: "damaged" };
  }
}

export async function list(context: Context): Promise<object> {
  const store = new ToolStore(context.env);
  const items = await Promise.all(store.entries().map((entry) => rowOf(entry, store, context)));
  return listing(
    items,
    "No tools are installed. See 'belay tool catalog', or add your own with 'belay tool install DIR'.",
  );
}

export async function catalog(query: string, context: Context): Promise<object> {
  const found = await searchCatalog(query, context);
  const entries = new ToolStore(context.env).entries();
  const items = found.map((item) => ({
    ...item,
    installed: entries.some(({ source }) => source === item.source),
  }));
  if (items.length === 0)
    return { count: 0, items, message: `No tool matches '${query}'.`, next: "belay tool catalog" };
  const rows = items.map(({ source, effect, installed, description }) => {
    return { source, effect, installed: installed ? "yes" : "", description: summaryOf(description) };
  });
  const advice = "Read one with 'belay tool info SOURCE', and add it with 'belay tool install SOURCE'.";
  return new IOResult({
    stdout: `${renderTable({ items: rows })}${advice}\n`,
    data: { count: items.length, items },
  });
}

async function preview(source: string, context: Context): Promise<object> {
  const { definition, notes, registry } = await catalogOffer(source, context);
  for (const note of notes) context.warn(`${source}: ${note}`);
  const { name, description } = definition;
  const next = shellLine(["belay", "tool", "install", source]);
  const summary = { name, description, ...reachOf(definition), ...(registry && { registry }), next };
  return new IOResult({ stdout: renderTable(summary), data: { ...definition, ...summary, source } });
}

export async function info(name: string, context: Context): Promise<object> {
  if (isCatalogSource(name)) return preview(name, context);
  const { env, secrets } = context;
  const store = new ToolStore(env);
  const entry = store.entry(name);
  const { definition, folder } = await openInstalled(entry, store);
  addCredentials(definition, env, secrets);
  return {
    ...definition,
    status: statusOf(entry),
    source: entry.source,
    ...(entry.registry && { registry: entry.registry }),
    installedAt: entry.installedAt,
    folder,
  };
}

export async function test(name: string, context: Context): Promise<object> {
  const { cwd, secrets, signal } = context;
  const store = new ToolStore(context.env);
  const { definition, folder } = await openInstalled(store.entry(name), store);
  const env = toolEnvironment(definition, await openProject(context, false));
  const items = await checkTool(definition, { folder, cwd, env, secrets, signal });
  const failed = items.filter(({ status }) => status === "failed").map(({ check }) => check);
  if (!failed.length) return { message: `${name} passed.`, count: items.length, items };

  const message = `${name} failed: ${failed.join(", ")}.`;
  const data = toEnvelope(new CLIError("CHECK_FAILED", message, { details: { items } }));
  return new IOResult({ stdout: renderTable(secrets.redact({ message, items })), exitCode: 1, data });
}
