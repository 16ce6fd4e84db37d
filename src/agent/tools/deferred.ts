import { asObject, type JsonObject } from "../../core/formats/json.ts";
import { ellipsize } from "../../core/text.ts";
import type { ToolCall } from "../../models/message.ts";
import type { Tool } from "../agent.ts";
import { checkInput } from "../input.ts";
import { defineTool } from "../tool.ts";
import { search, unknownTool } from "./tool-search.ts";

/** Tools whose definitions are sent only when the model searches for them. */
export interface DeferredTools {
  /** Where they come from, in a word. */
  source: string;
  /** Read at each use, since a server's may change. */
  readonly tools: readonly Tool[];
  /** There may be some later, even if there are none now. */
  mayGrow?: boolean;
  /** When to use them, if the model would not think of searching. It is part of every request. */
  hint?: string;
}

type Called = Pick<ToolCall, "name" | "input">;

/** The tool that a call runs, which for CallTool is the one that it names. */
export function innerCall({ name, input }: Called): Called {
  if (name !== "CallTool" || typeof input.name !== "string") return { name, input };
  return { name: input.name, input: asObject(input.input) };
}

const toolsIn = (groups: DeferredTools[]) => groups.flatMap(({ tools }) => tools);

const isInUse = ({ tools, mayGrow }: DeferredTools) => tools.length > 0 || mayGrow;

function searchTool(groups: DeferredTools[]): Tool {
  const named = groups.filter(isInUse);
  const sources = ellipsize(named.map(({ source }) => source).join(", "), 300);
  const sentences = [
    `Find more tools, from: ${sources}. Gives each one's name and input schema. Run them with CallTool.`,
    ...named.flatMap(({ hint }) => hint ?? []),
  ];
  return defineTool({
    name: "ToolSearch",
    description: sentences.join(" "),
    required: {
      query: { type: "string", description: "Keywords; select:NAME,NAME for exact tools; * for every name" },
    },
    optional: {},
    plan: ({ query }, { maxResultBytes }) => ({
      action: { kind: "lookup", tool: "ToolSearch" },
      run: async () =>
        search(toolsIn(groups), query.trim(), maxResultBytes).join("\n") ||
        "No tool matches. Try other words, or * for every name.",
    }),
  });
}

/** It has no action of its own: the gate sees the plan of the tool that it names. */
function callTool(groups: DeferredTools[]): Tool {
  return {
    name: "CallTool",
    description: "Run a tool that ToolSearch found.",
    schema: {
      type: "object",
      properties: {
        name: { type: "string" },
        input: { type: "object", description: "The tool's own input, fitting its schema" },
      },
      required: ["name"],
      additionalProperties: false,
    },
    get deferred() {
      return toolsIn(groups);
    },
    async plan({ name, input = {} }, context) {
      // A copy of this tool reaches only those that there were when it was made.
      const tools = this.deferred ?? [];
      const tool = tools.find((each) => each.name === name);
      if (!tool) throw new Error(`${unknownTool(`${name}`, tools)} Use ToolSearch.`);
      const checked = await checkInput(input as JsonObject, tool);
      return { ...(await tool.plan(checked, context)), input: checked };
    },
  };
}

/** Two fixed tools that stand for any number, so that the list sent to the model neither grows nor changes. */
export function deferTools(groups: DeferredTools[]): Tool[] {
  return groups.some(isInUse) ? [searchTool(groups), callTool(groups)] : [];
}
