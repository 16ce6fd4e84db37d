import type { Plan, Tool, ToolContext, ToolOutput } from "../../agent/agent.ts";
import { planProgramCall } from "../../agent/program-call.ts";
import { defineTool } from "../../agent/tool.ts";
import type { McpConnection } from "../../connectors/mcp/connection.ts";
import { type McpToolResult, resultText } from "../../connectors/mcp/content.ts";
import type { ServerTool } from "../../connectors/mcp/listing.ts";
import { type McpCall, resourceCall, toolCall } from "../../connectors/mcp/tree.ts";
import { messageOf } from "../../core/errors.ts";
import { withWideIntegers } from "../../core/formats/json-schema.ts";
import { ellipsize, shortHash, toolName } from "../../core/text.ts";
import { namesTool, type Rule } from "../../gate/rules.ts";
import { imageTypeOf, MAX_IMAGE_BYTES, toImage } from "../../models/images/image.ts";
import type { Image } from "../../models/message.ts";
import type { ToolFilter } from "./types.ts";

/** What a rule about all of a server's tools names, before any character is replaced. */
const fullName = (server: string, tool: string): string => `mcp__${server}__${tool}`;

/** A rule may spell a name as Claude Code does, or as the server does, though the model is given another. */
function spellingsOf(server: string, tool: string): string[] {
  const name = fullName(server, tool);
  return [name.replace(/[^\w-]/g, "_"), name];
}

/** The tool `c` of the server `a__b` would have the name of the tool `b__c` of the server `a`. */
const isAmbiguous = (server: string) => /__|_$/.test(server);

const wireName = (server: string, tool: string): string =>
  toolName(fullName(server, isAmbiguous(server) ? `${tool}_${shortHash(server)}` : tool));

export function toOutput(result: McpToolResult): ToolOutput {
  const images: Image[] = [];
  const text = resultText(result, (bytes) => {
    // A provider refuses the whole request over one image that it cannot take.
    const fits = imageTypeOf(bytes) !== undefined && bytes.length <= MAX_IMAGE_BYTES;
    if (fits) images.push(toImage("The image", bytes));
    return fits;
  });
  return { text, isError: result.isError, images: images.length ? images : undefined };
}

/** A program prints only text, so the result is taken from its handler, with its images. */
async function planCall(
  name: string,
  context: ToolContext,
  callWith: (present: (result: McpToolResult) => void) => McpCall,
): Promise<Plan> {
  let output: ToolOutput | undefined;
  const { program, argv } = callWith((result) => {
    output = toOutput(result);
  });
  const plan = await planProgramCall(name, program, argv, context);
  return {
    ...plan,
    async run(decision) {
      const printed = await plan.run(decision);
      return output ?? printed;
    },
  };
}

/** What the model and the rules know of a server's tool. */
export function definitionOf(server: string, tool: ServerTool): Omit<Tool, "plan"> {
  const name = wireName(server, tool.name);
  const spellings = spellingsOf(server, tool.name);
  const aliases = spellings.includes(name) || isAmbiguous(server) ? undefined : spellings;
  return { name, aliases, description: tool.description, schema: tool.schema, takesWideIntegers: true };
}

export function agentTool(connection: McpConnection, tool: ServerTool): Tool {
  const definition = definitionOf(connection.name, tool);
  const { name, aliases } = definition;
  return {
    ...definition,
    async plan(input, context) {
      const exact = withWideIntegers(input, tool.schema, context.caller.call.wideIntegers);
      const plan = await planCall(name, context, (present) => toolCall(connection, tool, exact, present));
      return aliases && plan.action.kind === "command"
        ? { ...plan, action: { ...plan.action, aliases: [...aliases] } }
        : plan;
    },
  };
}

export function isDenied(deny: readonly Rule[], server: string, tool: string): boolean {
  return deny.some(
    (rule) => rule.pattern === undefined && spellingsOf(server, tool).some((name) => namesTool(rule, name)),
  );
}

/** The tools of one server that the rules leave to the agent. */
export function allowedTools(
  { name: server, tools }: Pick<McpConnection, "name" | "tools">,
  offer: ToolFilter,
  deny: readonly Rule[],
): ServerTool[] {
  return tools.filter(({ name }) => !isDenied(deny, server, name) && offer(wireName(server, name)));
}

async function listingOf(connection: McpConnection, signal: AbortSignal): Promise<string[]> {
  try {
    const resources = await connection.listResources({ signal });
    return resources.map((resource) => JSON.stringify({ server: connection.name, ...resource }));
  } catch (error) {
    signal.throwIfAborted();
    return [messageOf(error)];
  }
}

/** The two tools that serve the resources of the named servers. `connected` gives those that have any by now. */
export function resourceTools(servers: string[], connected: () => McpConnection[]): Tool[] {
  const names = servers.join(", ");
  function named(server: string): McpConnection {
    const connection = connected().find(({ name }) => name === server);
    if (!connection) throw new Error(`No MCP server '${server}' has resources. Use one of: ${names}.`);
    return connection;
  }
  const list = defineTool({
    name: "ListMcpResources",
    description: `List the resources and URI templates of the MCP servers: ${ellipsize(names, 300)}.`,
    required: {},
    optional: { server: { type: "string", description: "Only this server's" } },
    plan({ server }, { signal }) {
      const chosen = server ? [named(server)] : connected();
      return {
        action: { kind: "lookup", tool: "ListMcpResources" },
        async run() {
          const listings = await Promise.all(chosen.map((connection) => listingOf(connection, signal)));
          return listings.flat().join("\n") || "There are no resources.";
        },
      };
    },
  });
  const read = defineTool({
    name: "ReadMcpResource",
    description: "Read one resource of an MCP server.",
    required: { server: { type: "string" }, uri: { type: "string" } },
    optional: {},
    plan: ({ server, uri }, context) =>
      planCall("ReadMcpResource", context, (present) => resourceCall(named(server), uri, present)),
  });
  return [list, read];
}
