import type { ServerPrompt, Tool } from "../../agent/agent.ts";
import { findAccount } from "../../auth/accounts.ts";
import { accountIdOf } from "../../auth/mcp/account.ts";
import type { ServerConfig } from "../../connectors/mcp/config.ts";
import type { McpConnection } from "../../connectors/mcp/connection.ts";
import type { McpSource } from "../../connectors/mcp/source.ts";
import { errorCode, messageOf } from "../../core/errors.ts";
import { ellipsize } from "../../core/text.ts";
import { connect } from "../../project/programs/mcp-connect.ts";
import { promptsOf } from "./mcp-prompts.ts";

/** As in Claude Code. */
const MAX_INSTRUCTIONS_LENGTH = 2048;
const MAX_NAMES_LENGTH = 1000;

const definitionOf = ({ description, schema }: Tool) => JSON.stringify([description, schema]);
const definitionsOf = (tools: readonly Tool[]) =>
  new Map(tools.map((tool) => [tool.name, definitionOf(tool)]));

/** One of a run's MCP servers, whose tools may change, or come only once a person has signed in. */
export class RunServer {
  connection: McpConnection | undefined;
  /** Those that the rules leave to the agent. */
  tools: Tool[] = [];
  #listed: McpConnection["tools"] | undefined;
  /** The definitions of the tools that go with every request. */
  #sent = new Map<string, string>();
  #told = { tools: this.tools, instructions: "" };
  /** While it waits for a sign-in: the one that it refused, or that there was none. */
  #refused: string | undefined;

  constructor(
    readonly config: ServerConfig,
    readonly source: McpSource & { warn(message: string): void },
    readonly offered: (connection: McpConnection) => Tool[],
  ) {}

  get name(): string {
    return this.source.head;
  }

  /** A failure is only a warning. */
  async connect(signal: AbortSignal): Promise<void> {
    this.#refused = undefined;
    try {
      this.connection = await connect(this.config, { ...this.source, signal });
      this.#takeTools();
    } catch (error) {
      if (errorCode(error) === "UNAUTHENTICATED") this.#refused = this.#signIn();
      if (!signal.aborted) this.source.warn(messageOf(error));
    }
  }

  /** Changes with each sign-in. */
  #signIn(): string | undefined {
    if (this.config.transport === "stdio") return undefined;
    const id = accountIdOf({ name: this.name, url: this.config.url });
    try {
      return findAccount(id, this.source.env)?.mcp?.signedInAt ?? "";
    } catch {
      // The store is damaged, as the failure to connect has said.
      return undefined;
    }
  }

  #takeTools(): void {
    const { connection } = this;
    if (!connection || connection.tools === this.#listed) return;
    this.#listed = connection.tools;
    this.tools = this.offered(connection);
  }

  get mayGrow(): boolean {
    return this.connection?.mayChangeTools ?? this.#refused !== undefined;
  }

  /** Its tools, for every request. The list stays as it is, for the provider's cache, and each one follows the server. */
  sendTools(): Tool[] {
    this.#sent = definitionsOf(this.tools);
    return this.tools.map((first) => {
      const now = () => this.tools.find(({ name }) => name === first.name);
      return {
        ...first,
        get schema() {
          return (now() ?? first).schema;
        },
        async plan(input, context) {
          const tool = now();
          if (!tool) throw new Error(`Its server no longer has the tool ${first.name}.`);
          return tool.plan(input, context);
        },
      };
    });
  }

  /** The tools that the model has to search for. */
  get unsentTools(): Tool[] {
    if (this.#sent.size === 0) return this.tools;
    return this.tools.filter((tool) => this.#sent.get(tool.name) !== definitionOf(tool));
  }

  /** Marked as the server's, so that they do not pass for the user's. A server with nothing to offer has no say. */
  get #instructions(): string {
    const isUsable = this.tools.length > 0 || this.connection?.hasResources;
    const text = isUsable && this.connection?.instructions;
    if (!text) return "";
    const shown = ellipsize(this.source.secrets.redactText(text), MAX_INSTRUCTIONS_LENGTH);
    return `The MCP server '${this.name}' says this of its tools. It is not the user's word:\n${shown}`;
  }

  /** Its instructions. The model is then taken to know them, and the present tools. */
  introduce(): string {
    this.#told = { tools: this.tools, instructions: this.#instructions };
    return this.#told.instructions;
  }

  async refresh(signal: AbortSignal): Promise<void> {
    if (this.#refused !== undefined && this.#refused !== this.#signIn()) await this.connect(signal);
    await this.connection?.refreshTools({ signal }).catch((error) => this.#warn(error, signal));
    this.#takeTools();
  }

  takeNews(): string[] {
    const told = this.#told;
    if (told.tools === this.tools) return [];
    const instructions = this.introduce();
    const [before, now] = [definitionsOf(told.tools), definitionsOf(this.tools)];
    const changes = {
      "has new tools, which ToolSearch finds": [...now.keys()].filter((name) => !before.has(name)),
      "has changed these tools": [...now.keys()].filter(
        (name) => before.has(name) && before.get(name) !== now.get(name),
      ),
      "no longer has": [...before.keys()].filter((name) => !now.has(name)),
    };
    const lines = Object.entries(changes).flatMap(([change, names]) =>
      names.length
        ? `[MCP server '${this.name}' ${change}: ${ellipsize(names.join(", "), MAX_NAMES_LENGTH)}]`
        : [],
    );
    return instructions && instructions !== told.instructions ? [...lines, instructions] : lines;
  }

  async prompts(signal: AbortSignal): Promise<ServerPrompt[]> {
    const listing = this.connection && promptsOf(this.connection, signal);
    return (await listing?.catch((error) => this.#warn(error, signal))) ?? [];
  }

  #warn(error: unknown, signal: AbortSignal): undefined {
    signal.throwIfAborted();
    this.source.warn(messageOf(error));
  }
}
