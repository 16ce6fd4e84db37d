import { checkToolName } from "../app/installed-tools.ts";
import type { Site } from "../app/project.ts";
import { definitionPath, readSource, type ToolSource } from "../connectors/tool-json/source.ts";
import { type Entry, ToolStore } from "../connectors/tool-json/store.ts";
import { CLIError, configError, toCLIError } from "../core/errors.ts";
import { requirePerson } from "./person.ts";

async function checkedSource(path: string, store: ToolStore, { warn }: Site): Promise<ToolSource> {
  const source = await readSource(path, store);
  checkToolName(source.definition.name, path);
  for (const note of source.notes) warn(`${path}: ${note}`);
  return source;
}

function entryFor({ definition, path }: ToolSource, disabled: boolean): Entry {
  return { name: definition.name, source: path, disabled, installedAt: new Date().toISOString() };
}

export async function install(word: string, site: Site): Promise<object> {
  requirePerson(site.env, "install a tool");
  const store = new ToolStore(site.env);
  const source = await checkedSource(definitionPath(word, site.cwd), store, site);
  const { name, type } = source.definition;
  const replaced = await store.locked(site.signal, () => {
    const old = store.entries().find((each) => each.name.toLowerCase() === name.toLowerCase());
    // On macOS the two would share one folder.
    if (old && old.name !== name)
      throw configError(
        source.path,
        `"name": '${old.name}' is installed. Remove it, or choose another name.`,
      );
    store.put(entryFor(source, false), source.files);
    return old?.source;
  });
  return {
    message: replaced ? `Installed ${name}, in place of the copy from ${replaced}.` : `Installed ${name}.`,
    name,
    type,
    folder: store.folder(name),
    next: [`belay tool test ${name}`, `belay run ${name} --help`],
  };
}

async function updateOne({ name, source: path }: Entry, store: ToolStore, site: Site): Promise<void> {
  const source = await checkedSource(path, store, site);
  if (source.definition.name !== name)
    throw configError(
      path,
      `"name" is no longer '${name}'. Install it as a new tool, and remove the old one.`,
    );
  await store.locked(site.signal, () =>
    store.put(entryFor(source, store.entry(name).disabled), source.files),
  );
}

/** One tool that fails does not keep the others from being updated. */
export async function update(name: string | undefined, site: Site): Promise<object> {
  requirePerson(site.env, "update a tool");
  const store = new ToolStore(site.env);
  const items: Pick<Entry, "name" | "source">[] = [];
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

export async function remove(name: string, { env, signal }: Site): Promise<object> {
  const store = new ToolStore(env);
  await store.locked(signal, () => store.remove(store.entry(name).name));
  return { name, removed: true };
}

export async function setEnabled(name: string, enabled: boolean, { env, signal }: Site): Promise<object> {
  if (enabled) requirePerson(env, "enable a tool");
  const store = new ToolStore(env);
  await store.locked(signal, () => store.save({ ...store.entry(name), disabled: !enabled }));
  return { name, enabled };
}
