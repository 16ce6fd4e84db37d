import type { Tool } from "../../agent/agent.ts";
import { deferTools } from "../../agent/tools/deferred.ts";
import { checkInputSchema } from "../../connectors/tool-json/input-schema.ts";
import { untilAborted } from "../../core/abort.ts";
import { UsageError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import { ellipsize, toolName } from "../../core/text.ts";

const MAX_NAMES_LENGTH = 1000;

/** Taken even in a run that has nothing to defer yet. */
const RESERVED = ["ToolSearch", "CallTool"];

/** A tool that the program around the agent runs itself. It needs no approval, but hooks, deny and ask rules hold. */
export interface CallerTool {
  name: string;
  description?: string;
  /** A JSON Schema for an object. Input that does not fit goes back to the model. */
  inputSchema?: JsonObject;
  /** Its definition is sent only when the model searches for it. */
  deferred?: boolean;
  /** The model gets text as it is, any other value as JSON, and the message of anything thrown. */
  run(input: JsonObject, call: CallerToolCall): unknown;
}

export interface CallerToolCall {
  callId: string;
  /** The session's own id, or a subagent's. Their calls' ids may be the same. */
  agentId: string;
  signal: AbortSignal;
}

function toTool(given: CallerTool): Tool {
  const { name, description = "", inputSchema = {} } = given;
  if (toolName(name) !== name)
    throw new UsageError(
      `'${ellipsize(name, 80)}' is not a tool's name. Use 1 to 64 letters, digits, '-' and '_'.`,
    );
  return {
    name,
    description,
    schema: checkInputSchema(inputSchema, `The tool ${name}`),
    plan: async (input, { caller, session, signal }) => ({
      action: { kind: "lookup", tool: name },
      async run() {
        signal.throwIfAborted();
        const running = given.run(input, { callId: caller.call.id, agentId: session.id, signal });
        const result = await untilAborted(Promise.resolve(running), signal);
        return (typeof result === "string" ? result : JSON.stringify(result)) || "(no output)";
      },
    }),
  };
}

/** ToolSearch and CallTool keep their place and their words, so that the provider's cache still serves. */
function withDeferred(tools: readonly Tool[], added: Tool[]): Tool[] {
  const group = {
    source: "the calling program",
    mayGrow: tools.some((tool) => tool.deferred),
    get tools() {
      return [...tools.flatMap((tool) => tool.deferred ?? []), ...added];
    },
  };
  const pair = deferTools([group]);
  if (!group.mayGrow) return [...tools, ...pair];
  return tools.map((tool) => {
    const widened = pair.find(({ name }) => name === tool.name);
    return widened ? Object.assign(widened, { description: tool.description }) : tool;
  });
}

/** The tools that a caller has brought so far, beside a run's own. */
export class CallerTools {
  readonly #added = new Map<string, { tool: Tool; deferred: boolean }>();
  readonly #taken: Set<string>;

  constructor(
    readonly own: readonly Tool[],
    readonly warn: (message: string) => void,
  ) {
    const known = own.flatMap((tool) => [tool, ...(tool.deferred ?? [])]);
    this.#taken = new Set([...RESERVED, ...known.map(({ name }) => name)]);
  }

  has(name: string): boolean {
    return this.#added.has(name);
  }

  /** Adds all of them or, if one is wrong, none. Returns a note for the model if some are new and deferred. */
  add(given: readonly CallerTool[]): string | undefined {
    const entries = given.map((each) => ({ tool: toTool(each), deferred: each.deferred ?? false }));
    const hidden: string[] = [];
    for (const entry of entries) {
      const { name } = entry.tool;
      if (this.#taken.has(name)) {
        this.warn(`The agent already has a tool named ${name}, so the caller's is left out.`);
        continue;
      }
      if (entry.deferred && !this.has(name)) hidden.push(name);
      this.#added.set(name, entry);
    }
    if (hidden.length === 0) return undefined;
    return `[ToolSearch now also finds: ${ellipsize(hidden.join(", "), MAX_NAMES_LENGTH)}]`;
  }

  /** What the model is offered. */
  all(): Tool[] {
    const added = [...this.#added.values()];
    const those = (deferred: boolean) =>
      added.filter((each) => each.deferred === deferred).map(({ tool }) => tool);
    return [...withDeferred(this.own, those(true)), ...those(false)];
  }
}
