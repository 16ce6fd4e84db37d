import { statSync } from "node:fs";
import { isAbsolute } from "node:path";
import {
  type AgentContext,
  type ClientCapabilities,
  type McpServer,
  RequestError,
} from "@agentclientprotocol/sdk";
import type { Context } from "../../core/context.ts";
import { UsageError } from "../../core/errors.ts";
import { ifExists } from "../../core/files.ts";
import { createQueue } from "../../core/queue.ts";
import type { DeclaredServer } from "../../project/programs/mcp-servers.ts";
import type { RunRequest } from "../../run/run.ts";
import { Editor } from "./editor.ts";
import { Thread } from "./thread.ts";

interface Opening {
  sessionId: string;
  cwd: string;
  mcpServers?: McpServer[];
  additionalDirectories?: string[];
}

const tableOf = (pairs: { name: string; value: string }[]) =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

/** The person set these up in their editor, so they need no trust. */
function declared(server: McpServer, folder: string): DeclaredServer {
  const { name } = server;
  const entry =
    "url" in server
      ? { type: server.type, url: server.url, headers: tableOf(server.headers) }
      : { command: server.command, args: server.args, env: tableOf(server.env) };
  return {
    name,
    entry,
    folder,
    file: "the editor",
    where: `The editor's MCP server '${name}'`,
    isLiteral: true,
  };
}

function folderAt(path: string, field: string): string {
  if (isAbsolute(path) && ifExists(() => statSync(path).isDirectory())) return path;
  throw new UsageError(`${field} must be the absolute path of a folder, and '${path}' is not.`);
}

/** The sessions that the editor has open. */
export class Threads {
  capabilities: ClientCapabilities = {};
  readonly #open = new Map<string, Thread>();
  readonly #opening = createQueue();

  constructor(
    readonly site: Context,
    readonly request: RunRequest,
  ) {}

  siteAt(cwd: string): Context {
    return { ...this.site, cwd: folderAt(cwd, '"cwd"') };
  }

  named(sessionId: string): Thread {
    const thread = this.#open.get(sessionId);
    if (!thread) throw RequestError.sessionNotFound(sessionId);
    return thread;
  }

  has(sessionId: string): boolean {
    return this.#open.has(sessionId);
  }

  /** One that is open already starts afresh, with the servers that are given now. */
  async open(opening: Opening, client: AgentContext): Promise<Thread> {
    const { sessionId, cwd, mcpServers = [], additionalDirectories = [] } = opening;
    const site = this.siteAt(cwd);
    const servers = mcpServers.map((server) => declared(server, cwd));
    const added = additionalDirectories.map((path) => folderAt(path, 'Each of "additionalDirectories"'));
    const options = { ...this.request.options, addDir: [...(this.request.options.addDir ?? []), ...added] };
    const request = { ...this.request, options, session: { sessionId }, servers };
    const editor = new Editor(client, this.capabilities, sessionId, site.secrets);
    const thread = new Thread(site, request, editor, this.#opening);
    await this.close(sessionId);
    await thread.open();
    this.#open.set(sessionId, thread);
    return thread;
  }

  async close(sessionId: string): Promise<void> {
    const thread = this.#open.get(sessionId);
    this.#open.delete(sessionId);
    await thread?.close();
  }

  async closeAll(): Promise<void> {
    await this.#opening(async () => {});
    await Promise.all([...this.#open.keys()].map((id) => this.close(id)));
  }
}
