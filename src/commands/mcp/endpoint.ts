import { isIPv6 } from "node:net";
import { join } from "node:path";
import { configError, UsageError } from "../../core/errors.ts";
import { readText } from "../../core/files.ts";
import { belayFolders } from "../../core/folders.ts";
import { withLock } from "../../core/lock.ts";
import { writeWhole } from "../../core/write-file.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import type { ListenAddress } from "../../serve/mcp-http.ts";

export const TOKEN_VARIABLE = "BELAY_MCP_TOKEN";

const DEFAULT_PORT = 7437;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const EVERY_ADDRESS = ["0.0.0.0", "[::]"];

export interface HttpFlags {
  port?: number;
  host?: string;
  allowHost: readonly string[];
}

type Invocation = CLIInvocation<HttpFlags>;

/** As it stands in a URL, and so in a header. */
function hostnameOf(typed: string, flag: string): string {
  const name = isIPv6(typed) ? `[${typed}]` : typed;
  if (!/^(\[[\da-f:.]+\]|[\p{L}\p{N}._-]+)$/iu.test(name) || !URL.canParse(`http://${name}`))
    throw new UsageError(`${flag} takes a name or an address, with no scheme or port, not '${typed}'.`);
  return new URL(`http://${name}`).hostname;
}

/** It is made once, so that a client's settings go on working when the server starts again. */
function storedToken(path: string, signal: AbortSignal): Promise<string> {
  return withLock(`${path}.lock`, signal, () => {
    const stored = readText(path)?.trim();
    if (stored) return stored;
    const token = Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("base64url");
    writeWhole(path, `${token}\n`, 0o600);
    return token;
  });
}

async function tokenOf({ env, signal, secrets }: Invocation) {
  const given = env[TOKEN_VARIABLE]?.trim();
  const tokenSource = given ? TOKEN_VARIABLE : join(belayFolders(env).data, "mcp-token");
  const token = given || (await storedToken(tokenSource, signal));
  secrets.add(token);
  if (!/^[!-~]{16,}$/.test(token))
    throw configError(tokenSource, "a token needs 16 or more ASCII characters, and no spaces.");
  return { token, tokenSource };
}

export async function endpointOf(inv: Invocation): Promise<ListenAddress & { tokenSource: string }> {
  const { port = DEFAULT_PORT, host = "127.0.0.1", allowHost } = inv.flags;
  if (port < 0 || port > 65_535) throw new UsageError(`--port must be from 0 to 65535, not ${port}.`);
  const hostname = hostnameOf(host, "--host");
  const named = allowHost.map((name) => hostnameOf(name, "--allow-host"));
  if (EVERY_ADDRESS.includes(hostname) && named.length === 0)
    throw new UsageError(`--host ${host} needs --allow-host, with the name that clients will use.`);
  if (!LOOPBACK.test(hostname))
    inv.warn(
      "Other machines can reach this server, and HTTP does not hide its token. Put TLS in front of it.",
    );
  const allowedHosts = ["localhost", "127.0.0.1", "[::1]", ...named];
  if (!EVERY_ADDRESS.includes(hostname)) allowedHosts.push(hostname);
  return { hostname, port, allowedHosts, ...(await tokenOf(inv)) };
}
