import type { ServerPrompt, Tool } from "../../agent/agent.ts";
import { LateStart } from "../../agent/late-start.ts";
import { findAccount } from "../../auth/accounts.ts";
import { accountIdOf } from "../../auth/mcp/account.ts";
import type { ServerConfig } from "../../connectors/mcp/config.ts";
import type { McpConnection } from "../../connectors/mcp/connection.ts";
import type { ServerTool } from "../../connectors/mcp/listing.ts";
import type { McpSource } from "../../connectors/mcp/source.ts";
import { untilAborted } from "../../core/abort.ts";
import { CLIError, errorCode, messageOf } from "../../core/errors.ts";
import { ellipsize } from "../../core/text.ts";
import { connect } from "../../project/programs/mcp-connect.ts";
import { agentTool, definitionOf } from "./mcp-calls.ts";
import { type Offer, RememberedOffer } from "./mcp-offers.ts";
import { promptsOf } from "./mcp-prompts.ts";

/** As in Claude Code. */
const MAX_INSTRUCTIONS_LENGTH = 2048;
const MAX_NAMES_LENGTH = 1000;

const textOf = ({ description, schema }: Tool) => JSON.stringify([description, schema]);
const textsOf = (tools: readonly Tool[]) => new Map(tools.map((tool) => [tool.name, textOf(tool)]));

/** One of a run's MCP servers, whose tools may change, or come only once a person has signed in. */
export class RunServer {
  connection: McpConnection | undefined;
  /** Those that the rules leave to the agent. */
  tools: Tool[] = [];
  /** What it offered in an earlier run, until it has started in this one. */
  #remembered: Offer | undefined;
  #lateStart: LateStart<void> | undefined;
  readonly #closing = new AbortController();
  #listed: McpConnection["tools"] | undefined;
  /** The definitions of the tools that go with every request. */
  #sent = new Map<string, string>();
  #told = { tools: this.tools, instructions: "", isRemembered: false };
  /** While it waits for a sign-in: the one that it refused, or that there was none. */
  #refused: string | undefined;

  constructor(
    readonly config: ServerConfig,
    readonly source: McpSource & { warn(message: string): void },
    readonly allowed: (offer: Pick<McpConnection, "name" | "tools">) => ServerTool[],
  ) {}

  get name(): string {
    return this.source.head;
  }

  /** Resolves once its tools are known, which is at once if they are remembered and it `mayBeLate`. */
  async start(mayBeLate: boolean): Promise<void> {
    const memory = new RememberedOffer(this.config, this.source, this.#signIn());
    const connecting = async () => {
      const signal = AbortSignal.any([this.source.signal, this.#closing.signal]);
      await this.#connect(signal);
      if (!signal.aborted) memory.replace(this.connection);
    };
    if (!memory.offer || !mayBeLate) return connecting();
    this.#remembered = memory.offer;
    this.tools = this.allowed({ name: this.name, tools: memory.offer.tools }).map((tool) =>
      this.#following(definitionOf(this.name, tool)),
    );
    this.#lateStart = new LateStart(connecting);
  }

  get isStarting(): boolean {
    return this.#remembered !== undefined;
  }

  /** Resolves once it has started, or has failed to. */
  async ready(signal: AbortSignal): Promise<void> {
    if (this.isStarting && this.#lateStart) await untilAborted(this.#lateStart.result(), signal);
  }

  /** A failure is only a warning. */
  async #connect(signal: AbortSignal): Promise<void> {
    this.#refused = undefined;
    try {
      this.connection = await connect(this.config, { ...this.source, signal });
      this.#takeTools();
    } catch (error) {
      this.tools = [];
      if (errorCode(error) === "UNAUTHENTICATED") this.#refused = this.#signIn();
      if (!signal.aborted) this.source.warn(messageOf(error));
    }
    this.#remembered = undefined;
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
    this.tools = this.allowed(connection).map((tool) => agentTool(connection, tool));
  }

  get #offer(): Offer | undefined {
    return this.connection ?? this.#remembered;
  }

  get hasResources(): boolean {
    return this.#offer?.hasResources ?? false;
  }

  get mayGrow(): boolean {
    return this.#offer?.mayChangeTools ?? this.#refused !== undefined;
  }

  /** A tool that follows the server: its input is checked, and its call is judged, by what that offers at the time. */
  #following(first: Omit<Tool, "plan">): Tool {
    const now = () => this.connection && this.tools.find(({ name }) => name === first.name);
    return {
      ...first,
      get schema() {
        return (now() ?? first).schema;
      },
      plan: async (input, context) => {
        await this.ready(context.signal);
        const tool = now();
        if (tool) return tool.plan(input, context);
        const why = this.connection ? "no longer has the tool" : "has failed to start, so it cannot run";
        throw new Error(`Its server ${why} ${first.name}.`);
      },
    };
  }

  /** Its tools, for every request. The list stays as it is, for the provider's cache. */
  sendTools(): Tool[] {
    this.#sent = textsOf(this.tools);
    return this.tools.map((tool) => this.#following(tool));
  }

  /** The tools that the model has to search for. */
  get unsentTools(): Tool[] {
    if (this.#sent.size === 0) return this.tools;
    return this.tools.filter((tool) => this.#sent.get(tool.name) !== textOf(tool));
  }

  /** Marked as the server's, so that they do not pass for the user's. A server with nothing to offer has no say. */
  get #instructions(): string {
    const isUsable = this.tools.length > 0 || this.hasResources;
    const text = isUsable && this.#offer?.instructions;
    if (!text) return "";
    const shown = ellipsize(this.source.secrets.redactText(text), MAX_INSTRUCTIONS_LENGTH);
    return `The MCP server '${this.name}' says this of its tools. It is not the user's word:\n${shown}`;
  }

  /** Its instructions. The model is then taken to know them, and the present tools. */
  introduce(): string {
    this.#told = { tools: this.tools, instructions: this.#instructions, isRemembered: this.isStarting };
    return this.#told.instructions;
  }

  /** Whether the model knows only what was remembered, and the server has turned out to offer something else or more. */
  get isMisremembered(): boolean {
    const told = this.#told;
    if (!told.isRemembered) return false;
    const known = textsOf(told.tools);
    const hasOtherInstructions = ![told.instructions, ""].includes(this.#instructions);
    return hasOtherInstructions || this.tools.some((tool) => known.get(tool.name) !== textOf(tool));
  }

  async refresh(signal: AbortSignal): Promise<void> {
    if (this.#refused !== undefined && this.#refused !== this.#signIn()) await this.#connect(signal);
    await this.connection?.refreshTools({ signal }).catch((error) => this.#warn(error, signal));
    this.#takeTools();
  }

  takeNews(): string[] {
    const told = this.#told;
    if (told.tools === this.tools) return [];
    const instructions = this.introduce();
    const [before, now] = [textsOf(told.tools), textsOf(this.tools)];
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
    await this.ready(signal);
    const listing = this.connection && promptsOf(this.connection, signal);
    return (await listing?.catch((error) => this.#warn(error, signal))) ?? [];
  }

  async close(): Promise<void> {
    this.#closing.abort(new CLIError("INTERRUPTED", `MCP server '${this.name}' is closed.`));
    await this.#lateStart?.close();
    await this.connection?.close();
  }

  #warn(error: unknown, signal: AbortSignal): undefined {
    signal.throwIfAborted();
    this.source.warn(messageOf(error));
  }
}
