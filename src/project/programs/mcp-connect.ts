import { clientTokens, storedTokens } from "../../auth/mcp/tokens.ts";
import type { ServerConfig } from "../../connectors/mcp/config.ts";
import { McpConnection } from "../../connectors/mcp/connection.ts";
import { mcpProgram } from "../../connectors/mcp/program.ts";
import type { McpSource } from "../../connectors/mcp/source.ts";
import type { Program } from "../../program/program.ts";

/** Connects to a server, with the sign-in that is stored for it or that its entry describes. */
export function connect(config: ServerConfig, source: McpSource): Promise<McpConnection> {
  if (config.transport === "stdio") return McpConnection.open(config, source);
  const { head: name, env, secrets, warn = () => {} } = source;
  const server = { name, url: config.url };
  const tokens =
    config.oauth?.grant === "client_credentials"
      ? clientTokens(server, config.oauth, { env, secrets, warn })
      : storedTokens(server, { env, secrets, warn });
  return McpConnection.open(config, { ...source, tokens });
}

/** A server's entry as a command line. */
export const connectedProgram = (entry: unknown, source: McpSource): Promise<Program> =>
  mcpProgram(entry, source, connect);
