import { join } from "node:path";
import { addCredentials } from "../../connectors/tool-json/credentials.ts";
import { DEFINITION_FILE, type ToolDefinition } from "../../connectors/tool-json/definition.ts";
import { reachOf } from "../../connectors/tool-json/reach.ts";
import { checkDefinition } from "../../connectors/tool-json/read-definition.ts";
import { definitionPath } from "../../connectors/tool-json/source.ts";
import { ToolStore } from "../../connectors/tool-json/store.ts";
import type { Context } from "../../core/context.ts";
import { CLIError, configError } from "../../core/errors.ts";
import { readConfigText } from "../../core/formats/config-file.ts";
import { parseJsonc } from "../../core/formats/jsonc.ts";
import { Secrets } from "../../core/secrets.ts";
import { checkToolName } from "../../run/tools/installed.ts";
import { requireRegistry } from "../../skills/registry/client.ts";
import { toolPublication } from "../../skills/registry/tools.ts";
import { findingLine, refuseIfBlocked, scanFiles } from "../../skills/scan/scan.ts";

/** An installed tool comes first. `./NAME` means the folder. */
function pathOf(word: string, { env, cwd }: Context): string {
  const store = new ToolStore(env);
  const isInstalled = store.entries().some(({ name }) => name === word);
  return isInstalled ? join(store.folder(word), DEFINITION_FILE) : definitionPath(word, cwd);
}

/** The scan knows a credential by its shape. The definition also shows one by its place, such as a header. */
function refuseWrittenCredentials(definition: ToolDefinition, text: string, path: string): void {
  const written = new Secrets();
  addCredentials(definition, {}, written);
  const index = text.split("\n").findIndex((line) => written.redactText(line) !== line);
  if (index < 0) return;
  const problem = `holds a credential. Name a variable in its place, as in \${API_TOKEN}.`;
  throw new CLIError("SCAN_BLOCKED", `${path}:${index + 1} ${problem}`);
}

/** The file is scanned as it was written, so that a finding has the author's line number. */
function checked(word: string, context: Context) {
  const path = pathOf(word, context);
  const text = readConfigText(path);
  if (text === undefined) throw configError(path, "there is no such file.");
  const toolJson = parseJsonc(text, path);
  const { definition, notes } = checkDefinition(toolJson, path);
  checkToolName(definition.name, path);
  const scan = scanFiles([{ path, content: Buffer.from(text) }]);
  refuseIfBlocked(definition.name, scan);
  refuseWrittenCredentials(definition, text, path);
  const { listing, document } = toolPublication({ toolJson });
  const warnings = [...notes, ...scan.findings.map(findingLine)];
  const report = { scan: scan.verdict, ...(warnings.length && { warnings }) };
  return { definition, body: { ...listing, ...document }, report };
}

export function preview(word: string, context: Context): object {
  const { definition, report } = checked(word, context);
  const { address } = requireRegistry("tools", context);
  const { name } = definition;
  const message = `This would publish ${name} to ${address}, in place of any tool of that name.`;
  return { message, name, registry: address, ...reachOf(definition), ...report };
}

export async function publish(word: string, context: Context): Promise<object> {
  const { definition, body, report } = checked(word, context);
  const registry = requireRegistry("tools", context);
  await registry.publish(body);
  const { name } = definition;
  const next = `belay tool install registry:${name}`;
  return { message: `Published ${name}.`, name, registry: registry.address, ...report, next };
}

export async function unpublish(name: string, context: Context): Promise<object> {
  const registry = requireRegistry("tools", context);
  await registry.delete(name);
  return { name, registry: registry.address, unpublished: true };
}
