import { configError } from "../../core/errors.ts";
import { didYouMean } from "../../core/text.ts";
import type { Program } from "../../program/program.ts";
import { isDisabled, parseServer, SERVER_KEYS, type ServerConfig, unknownServerKeys } from "./config.ts";
import type { McpConnection } from "./connection.ts";
import type { McpSource } from "./source.ts";
import { serverProgram } from "./tree.ts";

/** Connects to a server for as long as the source's signal lasts. Its variables are filled in already. */
export async function mcpProgram(
  server: unknown,
  source: McpSource,
  connect: (config: ServerConfig, source: McpSource) => Promise<McpConnection>,
): Promise<Program> {
  const { where, signal } = source;
  const [unknown] = unknownServerKeys(server);
  if (unknown !== undefined) {
    const advice = didYouMean(unknown, SERVER_KEYS) || ` Use: ${SERVER_KEYS.join(", ")}.`;
    throw configError(where, `unknown key "${unknown}".${advice}`);
  }
  if (isDisabled(server)) throw configError(where, 'is disabled. Remove "disabled" to use it.');
  const connection = await connect(parseServer(server, where), source);
  signal.addEventListener("abort", () => void connection.close(), { once: true });
  return serverProgram(connection);
}
