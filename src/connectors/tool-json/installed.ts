import { join } from "node:path";
import { CLIError, configError, messageOf } from "../../core/errors.ts";
import { DEFINITION_FILE, type ToolDefinition } from "./definition.ts";
import { readDefinition } from "./read-definition.ts";
import type { InstalledTool, ToolStore } from "./store.ts";

export interface OpenedTool {
  definition: ToolDefinition;
  folder: string;
}

export async function openInstalled({ name }: InstalledTool, store: ToolStore): Promise<OpenedTool> {
  const folder = store.folder(name);
  const path = join(folder, DEFINITION_FILE);
  try {
    const { definition } = await readDefinition(path);
    if (definition.name !== name) throw configError(path, `"name" is no longer '${name}'.`);
    return { definition, folder };
  } catch (error) {
    const fix = `Run 'belay tool update ${name}' or 'belay tool remove ${name}'.`;
    throw new CLIError("DAMAGED_FILE", `The tool '${name}' is damaged. ${fix} ${messageOf(error)}`);
  }
}
