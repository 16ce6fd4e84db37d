import { setMaxListeners } from "node:events";
import type { CallToolResult, Client, Prompt, RequestOptions } from "@modelcontextprotocol/client";
import { untilAborted } from "../../core/abort.ts";
import { digest } from "../../core/digest.ts";
import { amend, CLIError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import { checkNesting } from "../../core/limits.ts";
import type { ServerConfig } from "./config.ts";
import { credentialsOf } from "./credentials.ts";
import { silence, wasCutOff } from "./failure.ts";
import { SessionEnded } from "./http-transport.ts";
import { listTools, type ServerTool } from "./listing.ts";
import { type Asker, type OpenRequest, OpenRequests } from "./requests.ts";
import { ProtocolError, ProtocolErrorCode } from "./sdk.ts";
import { ServerSession, type SessionListener } from "./session.ts";
import type { McpSource } from "./source.ts";

/** A process is started again at most this often without a request succeeding in between. */
const MAX_RESTARTS = 5;

/** The SDK's own limit cannot wait for a person, so it is put out of reach. */
const NEVER_MS = 2 ** 31 - 1;

const MAY_HAVE_RUN = "The call may have run, and was not sent again. Check its effect before you repeat it.";

export interface ResourceEntry {
  /** A URI, or a template for some. */
  uri: string;
  name: string;
  mimeType?: string;
  description?: string;
}

type Send<Result> = (client: Client, options: RequestOptions) => Promise<Result>;

/** A server that has answered, and that is reached again when its process or session ends. Every failure names it. */
export class McpConnection {
  readonly name: string;
  tools: readonly ServerTool[] = [];
  #session!: ServerSession;
  #renewal: Promise<void> | undefined;
  #restarts = 0;
  #hasOtherTools = false;
  #prompts: Prompt[] | undefined;
  readonly #requests: OpenRequests;
  readonly #closing = new AbortController();

  readonly #listener: SessionListener = {
    listChanged: (list) => {
      if (list === "tools") this.#hasOtherTools = true;
      else this.#prompts = undefined;
    },
    elicit: (request, withdrawn) => this.#requests.elicit(request, withdrawn),
  };

  private constructor(
    readonly config: ServerConfig,
    readonly source: McpSource,
  ) {
    this.name = source.head;
    this.#requests = new OpenRequests(source);
  }

  /** Starts or reaches a server, and lists its tools. After a failure nothing of it is left running. */
  static async open(config: ServerConfig, source: McpSource): Promise<McpConnection> {
    for (const credential of credentialsOf(config, source.env)) source.secrets.add(credential);
    // Many servers, or many calls, share one signal. At the eleventh, Node would warn of a leak on stderr.
    setMaxListeners(0, source.signal);
    const connection = new McpConnection(config, source);
    await connection.#begin(source.signal);
    return connection;
  }

  async #begin(signal: AbortSignal): Promise<void> {
    this.#session = await ServerSession.open(this.config, this.source, this.#listener, signal);
    this.tools = this.#session.tools;
    this.#prompts = undefined;
  }

  async #renew(): Promise<void> {
    const ended = this.#session;
    if (ended.fate) await ended.close();
    if (this.config.transport === "stdio" && ++this.#restarts > MAX_RESTARTS) {
      const problem = `It has been started again ${MAX_RESTARTS} times in a row, so it stays stopped for this session.`;
      throw new CLIError("MCP_ERROR", `MCP server '${this.name}' failed. ${problem}`);
    }
    await this.#begin(this.#closing.signal);
  }

  /** A session that can take a request. Requests that find the last one over share one new start. */
  async #liveSession({ asker, notes }: OpenRequest): Promise<ServerSession> {
    const { isOver, fate } = this.#session;
    if (!isOver) return this.#session;
    this.#renewal ??= this.#renew().finally(() => {
      this.#renewal = undefined;
    });
    await untilAborted(this.#renewal, asker.signal);
    const event = fate ? "had stopped, and was started again" : "had ended its session, so a new one began";
    const note = `MCP server '${this.name}' ${event}. What it held in memory may be gone.`;
    notes.push(note);
    if (fate) (this.source.warn ?? asker.warn)?.(note);
    return this.#session;
  }

  /** An abort tells the server to cancel. Progress restarts the wait. */
  async #send<Result>(
    request: OpenRequest,
    send: Send<Result>,
    isCall: boolean,
    isRetry = false,
  ): Promise<Result> {
    const session = await this.#liveSession(request);
    const { asker, signal, timer } = request;
    timer.refresh();
    const onprogress: RequestOptions["onprogress"] = ({ progress: done, total, message = "Working" }) => {
      timer.refresh();
      asker.progress?.({ type: "progress", message, done, total });
    };
    try {
      const result = await session.use((client) => send(client, { signal, timeout: NEVER_MS, onprogress }));
      this.#restarts = 0;
      return checkNesting(result, "Its answer");
    } catch (thrown) {
      asker.signal.throwIfAborted();
      // This is the one failure that proves that the server has not run the request.
      if (thrown instanceof SessionEnded && !isRetry) return this.#send(request, send, isCall, true);
      const error = session.explain(signal.aborted ? signal.reason : thrown);
      const isInDoubt = isCall && (session.fate || signal.aborted || wasCutOff(thrown));
      const notes = [...request.notes, ...(isInDoubt ? [MAY_HAVE_RUN] : [])];
      throw amend(error, { message: [error.message, ...notes].join("\n") });
    }
  }

  #during<Result>(asker: Asker, kind: "call" | "connect", work: (request: OpenRequest) => Promise<Result>) {
    const seconds = this.config[`${kind}Seconds`];
    setMaxListeners(0, asker.signal);
    return this.#requests.during(
      asker,
      { seconds, reason: () => silence(seconds, `${kind}TimeoutSeconds`) },
      work,
    );
  }

  /** Sends a request that changes nothing. A list that the server gives at its start has the limit of a start. */
  #read<Result>(asker: Asker, kind: "call" | "connect", send: Send<Result>): Promise<Result> {
    return this.#during(asker, kind, (request) => this.#send(request, send, false));
  }

  get hasResources(): boolean {
    return Boolean(this.#session.capabilities?.resources);
  }

  /** Whether the server has said that its tools may change. */
  get mayChangeTools(): boolean {
    return this.#session.capabilities?.tools?.listChanged === true;
  }

  /** What the server tells a model about its use. */
  get instructions(): string | undefined {
    return this.#session.client.getInstructions()?.trim();
  }

  get protocolVersion(): string | undefined {
    return this.#session.client.getNegotiatedProtocolVersion();
  }

  get serverVersion(): string | undefined {
    return this.#session.client.getServerVersion()?.version;
  }

  /** Changes with the server's entry, and with where it runs. */
  get fingerprint(): string {
    return digest(JSON.stringify([this.config, this.source.folder]));
  }

  /** Lists the tools again, if the server has said that they have changed. */
  async refreshTools(asker: Asker): Promise<void> {
    if (!this.#hasOtherTools) return;
    this.#hasOtherTools = false;
    this.tools = await this.#read(asker, "connect", listTools).catch((error) => {
      this.#hasOtherTools ||= asker.signal.aborted;
      throw error;
    });
  }

  callTool({ name, schema }: ServerTool, input: JsonObject, asker: Asker): Promise<CallToolResult> {
    // Without its output schema, so that a call which has had its effect is not then reported as failed.
    const toolDefinition = { name, inputSchema: { ...schema, type: "object" as const } };
    const send: Send<CallToolResult> = (client, options) =>
      client.callTool({ name, arguments: input }, { ...options, toolDefinition });
    return this.#during(asker, "call", async (request) => {
      const result = await this.#send(request, send, true);
      const notes = request.notes.map((note) => ({ type: "text" as const, text: `[${note}]` }));
      return notes.length ? { ...result, content: [...result.content, ...notes] } : result;
    });
  }

  listResources(asker: Asker): Promise<ResourceEntry[]> {
    const unlessUnknown = (thrown: unknown) => {
      if (!(thrown instanceof ProtocolError && thrown.code === ProtocolErrorCode.MethodNotFound))
        throw thrown;
    };
    return this.#read(asker, "call", async (client, options) => {
      // Many servers have one of the two lists, and not the other.
      const [fixed, templated] = await Promise.all([
        client.listResources(undefined, options).catch(unlessUnknown),
        client.listResourceTemplates(undefined, options).catch(unlessUnknown),
      ]);
      const templates = (templated?.resourceTemplates ?? []).map((each) => ({
        ...each,
        uri: each.uriTemplate,
      }));
      return [...(fixed?.resources ?? []), ...templates].map(({ uri, name, mimeType, description }) => {
        return { uri, name, mimeType, description };
      });
    });
  }

  /** A resource in the form of a tool's result, so that both are shown in one way. */
  async readResource(uri: string, asker: Asker): Promise<CallToolResult> {
    const { contents } = await this.#read(asker, "call", (client, options) =>
      client.readResource({ uri }, options),
    );
    return { content: contents.map((resource) => ({ type: "resource", resource })) };
  }

  async listPrompts(asker: Asker): Promise<Prompt[]> {
    if (!this.#session.capabilities?.prompts) return [];
    this.#prompts ??= await this.#read(asker, "connect", async (client, options) => {
      return (await client.listPrompts(undefined, { ...options, cacheMode: "refresh" })).prompts;
    });
    return this.#prompts;
  }

  /** A prompt in the form of a tool's result. Where it is a dialogue, each message says whose it is. */
  async getPrompt(name: string, input: Record<string, string>, asker: Asker): Promise<CallToolResult> {
    const { messages } = await this.#read(asker, "call", (client, options) =>
      client.getPrompt({ name, arguments: input }, options),
    );
    const isDialogue = messages.some(({ role }) => role !== "user");
    const labelOf = (role: string) => (isDialogue ? [{ type: "text" as const, text: `[${role}]` }] : []);
    return { content: messages.flatMap(({ role, content }) => [...labelOf(role), content]) };
  }

  async close(): Promise<void> {
    this.#closing.abort(new CLIError("INTERRUPTED", `MCP server '${this.name}' is closed.`));
    await this.#renewal?.catch(() => {});
    await this.#session.close();
  }
}
