import { setMaxListeners } from "node:events";
import {
  type CallToolResult,
  Client,
  ProtocolError,
  ProtocolErrorCode,
  type RequestOptions,
  SdkHttpError,
  type Transport,
} from "@modelcontextprotocol/client";
import { untilAborted, withTimeout } from "../../core/abort.ts";
import { digest } from "../../core/digest.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import { checkNesting } from "../../core/limits.ts";
import { VERSION } from "../../core/package.ts";
import type { ConnectorSource } from "../source.ts";
import type { ServerConfig } from "./config.ts";
import { credentialsOf } from "./credentials.ts";
import { explain, silence, timedOut } from "./failure.ts";
import { httpTransport } from "./http-transport.ts";
import { listTools, type ServerTool } from "./listing.ts";
import { ProcessTransport } from "./process-transport.ts";

export interface ResourceEntry {
  /** A URI, or a template for some. */
  uri: string;
  name: string;
  mimeType?: string;
  description?: string;
}

/** What a request takes from the invocation that makes it. */
interface Asker {
  signal: AbortSignal;
  progress?(event: JsonObject): void;
}

/** Whether a server turned the handshake down, as one that speaks only 2026-07-28 or later does. */
const refused = (thrown: unknown) =>
  thrown instanceof ProtocolError || (thrown instanceof SdkHttpError && thrown.status === 400);

/** A server that has answered. Every failure names it. */
export class McpConnection {
  readonly name: string;
  tools: readonly ServerTool[] = [];
  #client!: Client;
  #transport: Transport | undefined;

  private constructor(
    readonly config: ServerConfig,
    readonly source: ConnectorSource,
  ) {
    this.name = source.head;
  }

  /** Starts or reaches a server, and lists its tools. After a failure nothing of it is left running. */
  static async open(config: ServerConfig, source: ConnectorSource): Promise<McpConnection> {
    for (const credential of credentialsOf(config, source.env)) source.secrets.add(credential);
    // Many servers, or many calls, share one signal. At the eleventh, Node would warn of a leak on stderr.
    setMaxListeners(0, source.signal);
    const connection = new McpConnection(config, source);
    const limit = {
      timeoutMs: config.connectSeconds * 1000,
      reason: () => silence(config.connectSeconds, "connectTimeoutSeconds"),
      signal: source.signal,
    };
    try {
      await withTimeout(limit, (signal) => untilAborted(connection.#start(signal), signal));
      return connection;
    } catch (thrown) {
      const error = connection.#explain(thrown);
      await connection.close();
      source.signal.throwIfAborted();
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
    this.tools = await listTools(this.#client, options);
  }

  #greet(mode: "legacy" | "auto", options: RequestOptions): Promise<void> {
    const { config, source } = this;
    this.#transport =
      config.transport === "stdio" ? new ProcessTransport(config, source) : httpTransport(config, source.env);
    // The SDK would log to the console, which belongs to the result.
    const logger = { debug() {}, warn() {} };
    this.#client = new Client({ name: "belay", version: VERSION }, { versionNegotiation: { mode }, logger });
    return this.#client.connect(this.#transport, options);
  }

  #explain(thrown: unknown): Error {
    return explain(thrown, { name: this.name, transport: this.#transport, secrets: this.source.secrets });
  }

  /** An abort tells the server to cancel. Progress restarts the wait. */
  async #ask<Result>({ signal, progress }: Asker, send: (options: RequestOptions) => Promise<Result>) {
    const { callSeconds } = this.config;
    setMaxListeners(0, signal);
    try {
      const result = await send({
        signal,
        timeout: callSeconds * 1000,
        resetTimeoutOnProgress: true,
        onprogress: ({ progress: done, total, message = "Working" }) =>
          progress?.({ type: "progress", message, done, total }),
      });
      return checkNesting(result, "Its answer");
    } catch (thrown) {
      signal.throwIfAborted();
      throw this.#explain(timedOut(thrown) ? silence(callSeconds, "callTimeoutSeconds") : thrown);
    }
  }

  get hasResources(): boolean {
    return Boolean(this.#client.getServerCapabilities()?.resources);
  }

  get protocolVersion(): string | undefined {
    return this.#client.getNegotiatedProtocolVersion();
  }

  get serverVersion(): string | undefined {
    return this.#client.getServerVersion()?.version;
  }

  /** Changes with the server's entry, and with where it runs. */
  get fingerprint(): string {
    return digest(JSON.stringify([this.config, this.source.folder]));
  }

  callTool({ name, schema }: ServerTool, input: JsonObject, asker: Asker): Promise<CallToolResult> {
    // Without its output schema, so that a call which has had its effect is not then reported as failed.
    const toolDefinition = { name, inputSchema: { ...schema, type: "object" as const } };
    return this.#ask(asker, (options) =>
      this.#client.callTool({ name, arguments: input }, { ...options, toolDefinition }),
    );
  }

  listResources(asker: Asker): Promise<ResourceEntry[]> {
    const unlessUnknown = (thrown: unknown) => {
      if (!(thrown instanceof ProtocolError && thrown.code === ProtocolErrorCode.MethodNotFound))
        throw thrown;
    };
    return this.#ask(asker, async (options) => {
      // Many servers have one of the two lists, and not the other.
      const [fixed, templated] = await Promise.all([
        this.#client.listResources(undefined, options).catch(unlessUnknown),
        this.#client.listResourceTemplates(undefined, options).catch(unlessUnknown),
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
    const { contents } = await this.#ask(asker, (options) => this.#client.readResource({ uri }, options));
    return { content: contents.map((resource) => ({ type: "resource", resource })) };
  }

  async close(): Promise<void> {
    await this.#transport?.close();
  }
}
