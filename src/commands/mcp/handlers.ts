import type { Tool } from "../../agent/agent.ts";
import { definitionBytes, fitsBudget } from "../../agent/tools/tool-search.ts";
import { isDisabled } from "../../connectors/mcp/config.ts";
import type { McpConnection } from "../../connectors/mcp/connection.ts";
import { verbsOf } from "../../connectors/mcp/tree.ts";
import { configError, messageOf } from "../../core/errors.ts";
import { ellipsize, oneLine } from "../../core/text.ts";
import { parseRule } from "../../gate/rules.ts";
import { connect } from "../../project/programs/mcp-connect.ts";
import { configOf, sourceOf } from "../../project/programs/mcp-servers.ts";
import type { Project } from "../../project/project.ts";
import { agentTool, allowedTools } from "../../run/tools/mcp-calls.ts";
import { trustLine } from "../programs/run-handlers.ts";
import { findServers, type Server, type ServerInvocation, trustedServer } from "./find.ts";

export { addServer, addServerJson, removeServer } from "./add.ts";
export { login, logout } from "./login.ts";
export { serve } from "./serve.ts";

const BYTES_PER_TOKEN = 4;

interface Finding {
  server: Server;
  status: "connected" | "failed" | "disabled" | "untrusted" | "refused";
  connection?: McpConnection;
  error?: unknown;
}

const tokensOf = (tools: Tool[]) => Math.ceil(definitionBytes(tools) / BYTES_PER_TOKEN);

/** Connects, and leaves again: what the server said of itself stays on the connection. */
async function examine(server: Server, project: Project): Promise<Finding> {
  if (server.refusal) return { server, status: "refused", error: server.refusal };
  if (!server.trusted) return { server, status: "untrusted" };
  if (isDisabled(server.entry)) return { server, status: "disabled" };
  try {
    const connection = await connect(configOf(server, project), sourceOf(server, project));
    await connection.close();
    return { server, status: "connected", connection };
  } catch (error) {
    project.signal.throwIfAborted();
    return { server, status: "failed", error };
  }
}

export async function listServers(inv: ServerInvocation): Promise<object> {
  const { project, servers } = await findServers(inv);
  const findings = await Promise.all(servers.map((server) => examine(server, project)));
  const deny = (project.settings.permissions?.deny ?? []).map(parseRule);
  const toolsOf = ({ connection }: Finding) =>
    connection ? allowedTools(connection, () => true, deny).map((tool) => agentTool(connection, tool)) : [];
  const forAgent = findings.filter(({ server }) => !server.installed).flatMap(toolsOf);
  const loading = fitsBudget(forAgent) ? "every request" : "on demand";
  const items = findings.map((finding) => {
    const { server, status, connection, error } = finding;
    const sent = server.installed ? "never" : loading;
    return {
      name: server.name,
      status,
      tools: connection?.tools.length ?? null,
      tokens: connection ? tokensOf(toolsOf(finding)) : null,
      sent: connection ? sent : null,
      protocol: connection?.protocolVersion ?? null,
      source: server.file,
      error: error === undefined ? undefined : messageOf(error),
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

export async function listTools(name: string, inv: ServerInvocation): Promise<object[]> {
  const { project, server } = await trustedServer(name, inv);
  const { connection, error } = await examine(server, project);
  if (!connection) throw error ?? configError(server.where, 'is disabled. Remove "disabled" to use it.');
  return [...verbsOf(connection)].map(([tool, verb]) => {
    const offered = agentTool(connection, tool);
    const description = ellipsize(oneLine(tool.description), 80);
    return { name: offered.name, verb, effect: tool.effect, tokens: tokensOf([offered]), description };
  });
}
