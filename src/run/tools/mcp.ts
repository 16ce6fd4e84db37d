import { fitsBudget } from "../../agent/tools/tool-search.ts";
import { isDisabled, type ServerConfig } from "../../connectors/mcp/config.ts";
import { McpConnection } from "../../connectors/mcp/connection.ts";
import { mcpProgram } from "../../connectors/mcp/program.ts";
import { CLIError, messageOf } from "../../core/errors.ts";
import type { Rule } from "../../gate/rules.ts";
import type { Program } from "../../program/program.ts";
import {
  configOf,
  credentialVariables,
  type DeclaredServer,
  declaredServers,
  filledEntry,
  sourceOf,
} from "../../project/programs/mcp-servers.ts";
import { forAgent, type Project } from "../../project/project.ts";
import { isDenied, offeredTools, resourceTools } from "./mcp-calls.ts";
import type { Toolbox, ToolFilter } from "./types.ts";

/** No rule can spell this name, so only one that covers a whole server matches it. */
const EVERY_TOOL = " ";

async function connectOrWarn(
  server: DeclaredServer,
  config: ServerConfig,
  project: Project,
): Promise<McpConnection[]> {
  try {
    return [await McpConnection.open(config, sourceOf(server, forAgent(project)))];
  } catch (error) {
    if (!project.signal.aborted) project.warn(messageOf(error));
    return [];
  }
}

function toolsOf(
  connections: McpConnection[],
  offer: ToolFilter,
  deny: readonly Rule[],
): Pick<Toolbox, "tools" | "deferred"> {
  const byServer = connections.map((each) => ({ source: each.name, tools: offeredTools(each, offer, deny) }));
  const tools = byServer.flatMap((each) => each.tools);
  const withResources = connections.filter(({ hasResources }) => hasResources);
  const resources = withResources.length
    ? resourceTools(withResources).filter(({ name }) => offer(name))
    : [];
  return fitsBudget(tools) ? { tools: [...tools, ...resources] } : { tools: resources, deferred: byServer };
}

/** Connects to every server at once. A wrong entry stops the run before any starts; a failed server only warns. */
export async function mcpTools(
  project: Project,
  configFiles: string[],
  offer: ToolFilter,
  deny: readonly Rule[] = [],
  given: DeclaredServer[] = [],
): Promise<Toolbox> {
  const servers = (await declaredServers(project, configFiles, given))
    .filter(({ entry }) => !isDisabled(entry))
    .map((server) => ({ server, config: configOf(server, project) }));
  const privateVariables = servers.flatMap(({ server, config }) =>
    credentialVariables(server, config, project),
  );
  const attempts = servers
    .filter(({ server }) => !isDenied(deny, server.name, EVERY_TOOL))
    .map(({ server, config }) => connectOrWarn(server, config, project));
  const connections = (await Promise.all(attempts)).flat();
  async function close() {
    await Promise.all(connections.map((connection) => connection.close()));
  }
  if (project.signal.aborted) await close();
  project.signal.throwIfAborted();
  return { ...toolsOf(connections, offer, deny), privateVariables, close };
}

export async function settingsServerProgram(name: string, project: Project): Promise<Program> {
  const server = (await declaredServers(project, [])).find((each) => each.name === name);
  if (!server) throw new CLIError("NOT_FOUND", `Settings have no MCP server '${name}'.`);
  return mcpProgram(filledEntry(server, project), sourceOf(server, project));
}
