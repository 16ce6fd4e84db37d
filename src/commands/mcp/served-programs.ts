import { type CallToolResult, isCallToolResult } from "@modelcontextprotocol/server";
import { openInstalled } from "../../connectors/tool-json/installed.ts";
import { ToolStore } from "../../connectors/tool-json/store.ts";
import { inAgentShell } from "../../consent/judge.ts";
import { messageOf } from "../../core/errors.ts";
import { homeFolder } from "../../core/folders.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import type { CommandAction } from "../../gate/action.ts";
import type { Output } from "../../program/output.ts";
import type { Program } from "../../program/program.ts";
import { claimVariables, type Manifest, type ManifestEntry, readManifest } from "../../project/manifest.ts";
import { hideProviderKeys } from "../../project/models/credentials.ts";
import { providerTableOf } from "../../project/models/providers.ts";
import { onHost, trustedInstall } from "../../project/programs/installs.ts";
import { forAgent, type Project } from "../../project/project.ts";
import { entriesOrNone, toolAsProgram } from "../../run/tools/installed.ts";
import { reachOf } from "../../run/tools/reach.ts";
import { listedTools } from "../../serve/mcp-offer.ts";
import { type ServedTool, toToolResult } from "../../serve/mcp-tools.ts";
import { clientPolicy, restrictCommand } from "./restrictions.ts";

/** Opens a program for one call. */
type Opener = () => Promise<Program>;

interface Source {
  head: string;
  /** Does what lasts for the whole server, such as starting another. Undefined while it waits for trust. */
  start(): Promise<Opener | undefined>;
  /** What an input makes a tool's binary touch. */
  reach?(input: JsonObject): Promise<Partial<CommandAction>>;
}

function manifestSource(entry: ManifestEntry, manifest: Manifest, project: Project): Source {
  const site = forAgent(project);
  async function start() {
    // The entry may be this very command, which would go on starting itself.
    if (entry.kind === "mcp" && inAgentShell(project.env))
      throw new Error("a server that Belay started does not start others.");
    const program = await (await trustedInstall(entry, manifest, site))?.open();
    return program && (() => onHost(program, manifest, site));
  }
  return { head: entry.head, start };
}

/** In the order in which `belay run` looks a head up. */
async function sourcesOf(project: Project): Promise<Source[]> {
  const { cwd, env, secrets } = project;
  const manifest = await readManifest(cwd);
  if (manifest) claimVariables(manifest, env, secrets);
  const programs = manifest?.entries.map((entry) => manifestSource(entry, manifest, project)) ?? [];
  const store = new ToolStore(env);
  const tools = entriesOrNone(store, project)
    .filter(({ name, disabled }) => !disabled && !programs.some(({ head }) => head === name))
    .map(({ name }) => {
      // Read again for each call, so that disabling it holds while the server runs.
      const open = async () => toolAsProgram(store.entry(name), store, forAgent(project));
      async function reach(input: JsonObject) {
        const { definition } = await openInstalled(store.entry(name), store);
        return definition.type === "cli" ? reachOf(definition, input, { cwd, home: homeFolder(env) }) : {};
      }
      return { head: name, start: async () => open, reach };
    });
  return [...programs, ...tools];
}

/** One program's trouble is no reason to withhold the others. */
async function startOrWarn({ head, start, reach }: Source, { warn, signal }: Project) {
  try {
    const open = await start();
    return open ? [{ open, reach, program: await open() }] : [];
  } catch (error) {
    signal.throwIfAborted();
    warn(`'${head}' is not served: ${messageOf(error)}`);
    return [];
  }
}

/** Another server's images, sounds and files reach the client as such, and not as base64 in a text. */
function passContent(output: Output): CallToolResult {
  const result = toToolResult(output);
  const given = result.structuredContent;
  const hasMedia = isCallToolResult(given) && given.content.some(({ type }) => type !== "text");
  return hasMedia ? { content: given.content, structuredContent: given.structuredContent } : result;
}

/**
 * A tool for each leaf of the trusted programs and the enabled tools, under names that are not `taken`.
 * `launcher` reaches `belay run` from a terminal.
 */
export async function programTools(
  project: Project,
  launcher: string[],
  taken: string[],
): Promise<Map<string, ServedTool>> {
  hideProviderKeys(providerTableOf(project), project);
  const sources = await sourcesOf(project);
  const started = await Promise.all(sources.map((source) => startOrWarn(source, project)));
  const policy = clientPolicy(project);
  const tools = new Map<string, ServedTool>();
  for (const { program, open, reach } of started.flat()) {
    const { head, foreign } = program;
    const forCall = async () => ({ ...(await open()), launcher: () => [...launcher, head] });
    const restrict: ServedTool["restrict"] = async (action, input) =>
      restrictCommand({ ...action, ...(await reach?.(input)) }, policy);
    const fit = (tool: ServedTool) => ({
      ...tool,
      open: forCall,
      restrict,
      present: foreign ? passContent : tool.present,
    });
    const listed = listedTools(program, { prefix: [head], taken: [...taken, ...tools.keys()], fit });
    for (const [name, tool] of listed) tools.set(name, tool);
  }
  return tools;
}
