import { placeOf } from "../../auth/accounts.ts";
import { signInToServer } from "../../auth/mcp/sign-in.ts";
import { removeAccount } from "../../auth/store.ts";
import { hasOwnAuthorization, type ServerConfig } from "../../connectors/mcp/config.ts";
import { McpConnection } from "../../connectors/mcp/connection.ts";
import type { Challenge, McpSource } from "../../connectors/mcp/source.ts";
import { CLIError, isCLIError, UsageError } from "../../core/errors.ts";
import { shellLine } from "../../core/text.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { connect } from "../../project/programs/mcp-connect.ts";
import { configOf, sourceOf } from "../../project/programs/mcp-servers.ts";
import { accountFor } from "./add.ts";
import { trustedServer } from "./find.ts";

/** What the server says to a client with no token. Undefined if it lets one in. */
async function challengeOf(config: ServerConfig, source: McpSource): Promise<Challenge | undefined> {
  try {
    await (await McpConnection.open(config, source)).close();
    return undefined;
  } catch (error) {
    if (!isCLIError(error) || ![401, 403].includes(Number(error.details?.status))) throw error;
    const { scope, resourceMetadataUrl } = error.details as { scope?: string; resourceMetadataUrl?: string };
    return { scope, resourceMetadataUrl: resourceMetadataUrl ? new URL(resourceMetadataUrl) : undefined };
  }
}

export async function login(
  name: string,
  inv: CLIInvocation<{ mcpConfig: string[]; scopes?: string; noBrowser: boolean }>,
): Promise<object> {
  const { project, server } = await trustedServer(name, inv);
  const config = configOf(server, project);
  if (config.transport === "stdio")
    throw new UsageError(`'${name}' is a command, which has no sign-in. Give it "env".`);
  if (hasOwnAuthorization(config))
    throw new UsageError(
      `'${name}' has an Authorization header, which a sign-in would not replace. Remove it first.`,
    );
  if (config.oauth?.grant === "client_credentials")
    throw new UsageError(`'${name}' signs in by itself, with its "oauth.grant".`);

  const source = sourceOf(server, project);
  const request = {
    name,
    url: config.url,
    settings: config.oauth ?? {},
    challenge: await challengeOf(config, source),
    moreScopes: inv.flags.scopes?.replaceAll(",", " "),
    terminal: inv.terminal,
    opensBrowser: !inv.flags.noBrowser,
    retry: shellLine(["belay", ...inv.argv.filter((word) => word !== "--json")]),
  };
  const account = await signInToServer(request, project);
  // Only the server can say that the sign-in is any good.
  const connection = await connect(config, source);
  await connection.close();
  const message = `Signed in to '${name}'. Its tokens are in ${placeOf(account, project.env)}.`;
  return { message, name, tools: connection.tools.length };
}

export async function logout(name: string, inv: CLIInvocation<{ mcpConfig: string[] }>): Promise<object> {
  const { project, server } = await trustedServer(name, inv);
  const account = accountFor(server, project);
  if (!account) throw new CLIError("NOT_FOUND", `No sign-in is stored for '${name}'.`);
  await removeAccount(account, project);
  return { message: `Signed out of '${name}'.`, name };
}
