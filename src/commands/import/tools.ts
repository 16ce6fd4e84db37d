import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { DEFINITION_FILE } from "../../connectors/tool-json/definition.ts";
import { readSource } from "../../connectors/tool-json/source.ts";
import { ToolStore } from "../../connectors/tool-json/store.ts";
import { realPath } from "../../core/files.ts";
import { copyFiles, digestFiles, type FolderEntry, listFiles } from "../../core/folder-entries.ts";
import { readJsonFile } from "../../core/formats/config-file.ts";
import { isObject, own } from "../../core/formats/json.ts";
import { isCredentialFile } from "../../gate/secret-files.ts";
import { checkToolName } from "../../run/tools/installed.ts";
import {
  type ImportJob,
  type ImportOutcome,
  imported,
  KEPT,
  namesIn,
  notesOnCredentials,
  PRESENT,
  readable,
  skipped,
} from "./job.ts";
import { secretsIn } from "./secrets.ts";

function withoutCredentials(all: FolderEntry[]): { files: FolderEntry[]; notes: string[] } {
  const secret = all.filter(({ name }) => isCredentialFile(`/${name}`));
  const notes = notesOnCredentials(secret.map(({ name }) => name));
  return { files: all.filter((file) => !secret.includes(file)), notes };
}

function compare(files: FolderEntry[], copy: string): ImportOutcome {
  const digestOf = (list: FolderEntry[]) => digestFiles(list.toSorted((a, b) => (a.name < b.name ? -1 : 1)));
  const ours = existsSync(copy) ? withoutCredentials(listFiles(realPath(copy))).files : [];
  return digestOf(ours) === digestOf(files) ? PRESENT : KEPT;
}

async function isDisabled(name: string, tools: string): Promise<boolean> {
  const index = await readJsonFile(join(tools, ".cloclo-tools.json"));
  const entry = isObject(index) && isObject(index.tools) ? own(index.tools, name) : undefined;
  return isObject(entry) && Boolean(entry.disabled);
}

async function importTool(job: ImportJob, folder: string, store: ToolStore): Promise<ImportOutcome> {
  const source = await readSource(readable(join(folder, DEFINITION_FILE)), store);
  const { definition, path } = source;
  const { name } = definition;
  checkToolName(name, path);
  if (
    definition.type === "http" &&
    secretsIn([definition.url, definition.healthcheck_url, definition.headers]).length
  )
    return skipped(
      "It holds a secret, and secrets are not copied. Move that to a variable, and import again.",
    );
  const { files, notes } = withoutCredentials(source.files);
  const disabled = await isDisabled(name, dirname(folder));
  const installed = () => store.entries().find((each) => each.name.toLowerCase() === name.toLowerCase());
  const rival = installed();
  if (rival) return compare(files, store.folder(rival.name));
  await job.change(store.folder(name), () =>
    store.locked(job.site.signal, () => {
      if (!installed())
        store.put({ name, source: path, disabled, installedAt: new Date().toISOString() }, (copy) =>
          copyFiles(files, copy),
        );
    }),
  );
  return imported([...(disabled ? ["It stays disabled."] : []), ...notes, ...source.notes]);
}

export async function importTools(job: ImportJob): Promise<void> {
  const tools = join(job.config, "tools");
  const store = new ToolStore(job.site.env);
  for (const name of namesIn(tools))
    await job.attempt({ kind: "tool", name }, () => importTool(job, join(tools, name), store));
}
