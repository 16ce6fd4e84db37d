import { dirname } from "node:path";
import type { Tool } from "../../agent/agent.ts";
import { definitionBytes, fitsBudget } from "../../agent/tools/tool-search.ts";
import { isDisabled } from "../../connectors/mcp/config.ts";
import { McpConnection } from "../../connectors/mcp/connection.ts";
import { verbsOf } from "../../connectors/mcp/tree.ts";
import { CLIError, configError, messageOf } from "../../core/errors.ts";
import { didYouMean, ellipsize, oneLine } from "../../core/text.ts";
import { parseRule } from "../../gate/rules.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { readManifest } from "../../project/manifest.ts";
import { trustedInstall } from "../../project/programs/installs.ts";
import {
  configOf,
  type DeclaredServer,
  declaredInSettings,
  declaredServers,
  sourceOf,
} from "../../project/programs/mcp-servers.ts";
import { openProject, type Project } from "../../project/project.ts";
import { agentTool, offeredTools } from "../../run/tools/mcp-calls.ts";
import { trustFlag } from "../person.ts";
import { trustLine } from "../programs/run-handlers.ts";

export { serve } from "./serve.ts";

const BYTES_PER_TOKEN = 4;

type Invocation = CLIInvocation<{ mcpConfig: string[] }>;

interface Server extends DeclaredServer {
  trusted: boolean;
  /** It is a program in `belay.yaml`, so its definitions are never sent to the model. */
  installed?: boolean;
}

interface Finding {
  server: Server;
  status: "connected" | "failed" | "disabled" | "untrusted";
  connection?: McpConnection;
  error?: unknown;
}

const tokensOf = (tools: Tool[]) => Math.ceil(definitionBytes(tools) / BYTES_PER_TOKEN);

async function installedServers(project: Project): Promise<Server[]> {
  const manifest = await readManifest(project.cwd);
  if (!manifest) return [];
  const file = manifest.path;
  const servers = manifest.entries
    .filter(({ kind }) => kind === "mcp")
    .map(async (each) => {
      const trusted = (await trustedInstall(each, manifest, project)) !== undefined;
      const { head: name, fields, where } = each;
      return { name, entry: fields.mcp, file, where, folder: dirname(file), trusted, installed: true };
    });
  return Promise.all(servers);
}

async function findServers(inv: Invocation): Promise<{ project: Project; servers: Server[] }> {
  const project = await openProject(inv, trustFlag(inv));
  const inForce = await declaredServers(project, inv.flags.mcpConfig);
  const waiting = (await declaredInSettings(project)).filter(({ file }) =>
    project.trust.waiting.some((name) => file === `${project.root}/${name}`),
  );
  const servers = [
    ...inForce.map((server) => ({ ...server, trusted: true })),
    ...(await installedServers(project)),
    ...waiting.map((server) => ({ ...server, trusted: false })),
  ];
  return { project, servers };
}

/** Connects, and leaves again: what the server said of itself stays on the connection. */
async function examine(server: Server, project: Project): Promise<Finding> {
  if (!server.trusted) return { server, status: "untrusted" };
  if (isDisabled(server.entry)) return { server, status: "disabled" };
  try {
    const connection = await McpConnection.open(configOf(server, project), sourceOf(server, project));
    await connection.close();
    return { server, status: "connected", connection };
  } catch (error) {
    project.signal.throwIfAborted();
    return { server, status: "failed", error };
  }
}

export async function listServers(inv: Invocation): Promise<object> {
  const { project, servers } = await findServers(inv);
  const findings = await Promise.all(servers.map((server) => examine(server, project)));
  const deny = (project.settings.permissions?.deny ?? []).map(parseRule);
  const toolsOf = ({ connection }: Finding) => (connection ? offeredTools(connection, () => true, deny) : []);
  const forAgent = findings.filter(({ server }) => !server.installed).flatMap(toolsOf);
  const loading = fitsBudget(forAgent) ? "every request" : "on demand";
  const items = findings.map((finding) => {
    const { server, status, connection, error } = finding;
    return {
      name: server.name,
      status,
      tools: connection?.tools.length ?? null,
      tokens: connection ? tokensOf(toolsOf(finding)) : null,
      sent: connection ? (server.installed ? "never" : loading) : null,
      protocol: connection?.protocolVersion ?? null,
      source: server.file,
      error: status === "failed" ? messageOf(error) : undefined,
    };
  });
  return {
    count: items.length,
    items,
    message: items.length ? undefined : "No MCP server is configured. See 'belay docs mcp'.",
    next: findings.some(({ status }) => status === "untrusted")
      ? trustLine(inv.cwd, inv.globals.cwd !== undefined)
      : undefined,
  };
}

export async function listTools(name: string, inv: Invocation): Promise<object[]> {
  const { project, servers } = await findServers(inv);
  const server = servers.find((each) => each.name === name);
  if (!server) {
    const names = servers.map((each) => each.name);
    throw new CLIError("NOT_FOUND", `No MCP server '${name}' is configured.${didYouMean(name, names)}`);
  }
  const { status, connection, error } = await examine(server, project);
  if (status === "untrusted") {
    const message = `'${name}' waits for trust in ${server.file}. Review it first.`;
    throw new CLIError("TRUST_REQUIRED", message, {
      retry: trustLine(inv.cwd, inv.globals.cwd !== undefined),
    });
  }
  if (!connection) throw error ?? configError(server.where, 'is disabled. Remove "disabled" to use it.');
  return [...verbsOf(connection)].map(([tool, verb]) => {
    const offered = agentTool(connection, tool);
    const description = ellipsize(oneLine(tool.description), 80);
    return { name: offered.name, verb, effect: tool.effect, tokens: tokensOf([offered]), description };
  });
}
