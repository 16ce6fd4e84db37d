import type { ElicitRequest, RequestOptions, ServerCapabilities } from "@modelcontextprotocol/client";
import { untilAborted, withTimeout } from "../../core/abort.ts";
import type { CLIError } from "../../core/errors.ts";
import { VERSION } from "../../core/package.ts";
import type { ServerConfig } from "./config.ts";
import { explain, silence } from "./failure.ts";
import type { FormAnswer } from "./form.ts";
import { withHelperHeaders } from "./headers-helper.ts";
import { HttpLink, SessionEnded } from "./http-transport.ts";
import { listTools, type ServerTool } from "./listing.ts";
import { ProcessTransport } from "./process-transport.ts";
import { Client, ProtocolError, SdkHttpError, SseError } from "./sdk.ts";
import type { McpSource } from "./source.ts";

/** What a server may send unasked. */
export interface SessionListener {
  listChanged(list: "tools" | "prompts"): void;
  elicit(request: ElicitRequest["params"], withdrawn: AbortSignal): Promise<FormAnswer>;
}

/** Whether a server turned the handshake down, as one that speaks only 2026-07-28 or later does. */
const refused = (thrown: unknown) =>
  thrown instanceof ProtocolError || (thrown instanceof SdkHttpError && thrown.status === 400);

/** One life of a server's process, or one session at its URL. */
export class ServerSession {
  client!: Client;
  /** As they were listed at the start. */
  tools: ServerTool[] = [];
  /** Kept here, since the client forgets them when it closes. */
  capabilities: ServerCapabilities | undefined;
  #link: ProcessTransport | HttpLink | undefined;
  #hasEnded = false;
  #pending = 0;

  private constructor(
    readonly config: ServerConfig,
    readonly source: McpSource,
    readonly listener: SessionListener,
  ) {}

  /** Starts or reaches a server, and lists its tools. After a failure nothing of it is left running. */
  static async open(config: ServerConfig, source: McpSource, listener: SessionListener, signal: AbortSignal) {
    const session = new ServerSession(config, source, listener);
    const reason = () => silence(config.connectSeconds, "connectTimeoutSeconds");
    try {
      const limit = { timeoutMs: config.connectSeconds * 1000, reason, signal };
      await withTimeout(limit, (limited) => untilAborted(session.#start(limited), limited));
      return session;
    } catch (thrown) {
      const link = session.#link;
      const error = session.explain((link instanceof HttpLink && link.refusal) || thrown);
      await session.close();
      signal.throwIfAborted();
      throw error;
    }
  }

  async #start(signal: AbortSignal): Promise<void> {
    // The limit on the whole start must be the one that ends it.
    const options = { signal, timeout: 2 * this.config.connectSeconds * 1000 };
    // `initialize` goes first, because some older servers exit or go silent on any other opening.
    try {
      await this.#greet("legacy", options);
    } catch (thrown) {
      if (!refused(thrown)) throw thrown;
      await this.close();
      signal.throwIfAborted();
      await this.#greet("auto", options);
    }
    // The old transport would open its stream again, and so begin a session that has had no handshake.
    this.client.onerror = (error) => {
      if (!(error instanceof SseError)) return;
      this.#hasEnded = true;
      void this.close();
    };
    this.capabilities = this.client.getServerCapabilities();
    this.tools = await listTools(this.client, options);
  }

  async #greet(mode: "legacy" | "auto", options: RequestOptions & { signal: AbortSignal }): Promise<void> {
    const { config, source } = this;
    const link =
      config.transport === "stdio"
        ? new ProcessTransport(config, source)
        : new HttpLink(await withHelperHeaders(config, source, options.signal), source);
    this.#link = link;
    if (link instanceof ProcessTransport) await link.start();
    this.client = this.#newClient(mode);
    await this.client.connect(link instanceof HttpLink ? link.transport : link, options);
  }

  #newClient(mode: "legacy" | "auto"): Client {
    const { listener } = this;
    const watching = (list: "tools" | "prompts") => {
      return { autoRefresh: false, debounceMs: 0, onChanged: () => listener.listChanged(list) };
    };
    const client = new Client(
      { name: "belay", version: VERSION },
      {
        versionNegotiation: { mode },
        capabilities: { elicitation: { form: { applyDefaults: true }, url: {} } },
        listChanged: { tools: watching("tools"), prompts: watching("prompts") },
        // The SDK would log to the console, which belongs to the result.
        logger: { debug() {}, warn() {} },
      },
    );
    // Some servers send these without having said that they would.
    client.setNotificationHandler("notifications/tools/list_changed", () => listener.listChanged("tools"));
    client.setNotificationHandler("notifications/prompts/list_changed", () =>
      listener.listChanged("prompts"),
    );
    client.setRequestHandler("elicitation/create", ({ params }, { mcpReq }) =>
      listener.elicit(params, mcpReq.signal),
    );
    return client;
  }

  /** Why Belay can send it no more, if its process has gone or it broke a limit. */
  get fate(): string | undefined {
    return this.#link?.fate;
  }

  get isOver(): boolean {
    return this.#hasEnded || this.fate !== undefined;
  }

  /** Runs a request. A session that the server has ended is closed only once its other requests have their answers. */
  async use<Result>(send: (client: Client) => Promise<Result>): Promise<Result> {
    this.#pending++;
    try {
      return await send(this.client);
    } catch (thrown) {
      if (thrown instanceof SessionEnded) this.#hasEnded = true;
      throw thrown;
    } finally {
      if (--this.#pending === 0 && this.#hasEnded) void this.close();
    }
  }

  explain(thrown: unknown): CLIError {
    const link = this.#link;
    const lastWords = () => (link instanceof ProcessTransport ? link.lastWords() : "");
    return explain(thrown, {
      name: this.source.head,
      fate: this.fate,
      lastWords,
      secrets: this.source.secrets,
    });
  }

  async close(): Promise<void> {
    const link = this.#link;
    await (link instanceof HttpLink ? link.transport : link)?.close();
  }
}
