import { reachOf } from "../../connectors/tool-json/reach.ts";
import { definitionPath, readSource } from "../../connectors/tool-json/source.ts";
import { type InstalledTool, ToolStore } from "../../connectors/tool-json/store.ts";
import type { Context } from "../../core/context.ts";
import { CLIError, configError, toCLIError } from "../../core/errors.ts";
import { copyFiles } from "../../core/folder-entries.ts";
import {
  catalogOffer,
  isCatalogSource,
  spelledOut,
  type ToolOffer,
} from "../../project/programs/tool-catalog.ts";
import { checkToolName } from "../../run/tools/installed.ts";

async function localOffer(path: string, store: ToolStore): Promise<ToolOffer> {
  const { definition, notes, files } = await readSource(path, store);
  return { source: path, definition, notes, copyTo: (folder) => copyFiles(files, folder) };
}

async function checkedOffer(source: string, store: ToolStore, site: Context): Promise<ToolOffer> {
  const offer = await (isCatalogSource(source) ? catalogOffer(source, site) : localOffer(source, store));
  checkToolName(offer.definition.name, source);
  for (const note of offer.notes) site.warn(`${source}: ${note}`);
  return offer;
}

function entryFor({ definition, source, registry }: ToolOffer, disabled: boolean): InstalledTool {
  return { name: definition.name, source, registry, disabled, installedAt: new Date().toISOString() };
}

export async function install(typed: string, site: Context): Promise<object> {
  const store = new ToolStore(site.env);
  const word = spelledOut(typed, site.cwd);
  const source = isCatalogSource(word) ? word : definitionPath(word, site.cwd);
  const offer = await checkedOffer(source, store, site);
  const { name, type } = offer.definition;
  const replaced = await store.locked(site.signal, () => {
    const old = store.entries().find((each) => each.name.toLowerCase() === name.toLowerCase());
    // On macOS the two would share one folder.
    if (old && old.name !== name)
      throw configError(source, `"name": '${old.name}' is installed. Remove it, or choose another name.`);
    store.put(entryFor(offer, false), offer.copyTo);
    return old?.source;
  });
  return {
    message: replaced ? `Installed ${name}, in place of the copy from ${replaced}.` : `Installed ${name}.`,
    name,
    type,
    // The person did not write this one, so they are told what it can do.
    ...(isCatalogSource(source) && reachOf(offer.definition)),
    folder: store.folder(name),
    next: [`belay tool test ${name}`, `belay run ${name} --help`],
  };
}

async function updateOne(
  { name, source, registry }: InstalledTool,
  store: ToolStore,
  site: Context,
): Promise<void> {
  const offer = await checkedOffer(source, store, site);
  if (offer.definition.name !== name)
    throw configError(
      source,
      `"name" is no longer '${name}'. Install it as a new tool, and remove the old one.`,
    );
  if (offer.registry !== registry)
    throw configError(
      source,
      `it came from ${registry}. To take the one at ${offer.registry}, install it again.`,
    );
  await store.locked(site.signal, () => store.put(entryFor(offer, store.entry(name).disabled), offer.copyTo));
}

/** One tool that fails does not keep the others from being updated. */
export async function update(name: string | undefined, site: Context): Promise<object> {
  const store = new ToolStore(site.env);
  const items: Pick<InstalledTool, "name" | "source">[] = [];
  const failures: CLIError[] = [];
  for (const entry of name === undefined ? store.entries() : [store.entry(name)]) {
    try {
      await updateOne(entry, store, site);
      items.push({ name: entry.name, source: entry.source });
    } catch (thrown) {
      site.signal.throwIfAborted();
      const { code, message } = toCLIError(thrown);
      failures.push(new CLIError(code, `${entry.name} stays as it was: ${message}`));
    }
  }
  const updated = items.map((item) => item.name);
  const message = updated.length ? `Updated ${updated.join(", ")}.` : undefined;
  const [failure] = failures;
  if (!failure) return { message: message ?? "No tools are installed.", count: items.length, items };
  const lines = [...failures.map((each) => each.message), ...(message ? [message] : [])];
  throw new CLIError(failure.code, lines.join("\n"), { details: { updated } });
}

export async function remove(name: string, { env, signal }: Context): Promise<object> {
  const store = new ToolStore(env);
  await store.locked(signal, () => store.remove(store.entry(name).name));
  return { name, removed: true };
}

export async function setEnabled(name: string, enabled: boolean, { env, signal }: Context): Promise<object> {
  const store = new ToolStore(env);
  await store.locked(signal, () => store.save({ ...store.entry(name), disabled: !enabled }));
  return { name, enabled };
}
