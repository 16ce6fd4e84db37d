import { CLIError } from "../../core/errors.ts";
import { isObject, type JsonObject } from "../../core/formats/json.ts";
import { kebabCase, printable, shortHash } from "../../core/text.ts";
import { IOResult } from "../../program/invocation.ts";
import type { Program } from "../../program/program.ts";
import { CLISpec } from "../../program/spec.ts";
import { inputOptions } from "../input-options.ts";
import type { McpConnection } from "./connection.ts";
import { type McpToolResult, resultText } from "./content.ts";
import type { ServerTool } from "./listing.ts";

const RESOURCES = "resources";

/** Turns a server's result into what a handler returns. */
type Present = (result: McpToolResult) => unknown;

/** One invocation: a tree that holds only its leaf, and the words that reach it. */
export interface McpCall {
  program: Program;
  argv: string[];
}

function print(result: McpToolResult): IOResult {
  const { content, structuredContent, isError } = result;
  const text = resultText(result);
  if (isError) {
    const details = isObject(structuredContent) ? structuredContent : undefined;
    throw new CLIError("TOOL_ERROR", text || "The tool failed, and gave no reason.", { details });
  }
  const isAllText = content.every(({ type }) => type === "text");
  const data = isObject(structuredContent) && isAllText ? structuredContent : { content, structuredContent };
  return new IOResult({ stdout: printable(text).replace(/(?<=[^\n])$/, "\n"), data });
}

/** Each tool's verb. Names that would share one are told apart in a way that their order does not affect. */
export function verbsOf({ tools, hasResources }: McpConnection): Map<ServerTool, string> {
  const claims = new Map<string, number>(hasResources ? [[RESOURCES, 1]] : []);
  const plain = tools.map((tool) => ({ tool, verb: kebabCase(tool.name) || "tool" }));
  for (const { verb } of plain) claims.set(verb, (claims.get(verb) ?? 0) + 1);
  return new Map(
    plain.map(({ tool, verb }) => {
      const isOwn = claims.get(verb) === 1 || (tool.name === verb && verb !== RESOURCES);
      return [tool, isOwn ? verb : `${verb}-${shortHash(tool.name)}`];
    }),
  );
}

function toolLeaf(connection: McpConnection, tool: ServerTool, verb: string, present: Present): CLISpec {
  const { options, toInput } = inputOptions(tool.schema, { wide: true });
  const answersToName = tool.name !== verb && tool.name !== RESOURCES && /^[^\s-]\S*$/.test(tool.name);
  return new CLISpec({
    name: verb,
    aliases: answersToName ? [tool.name] : [],
    description: tool.description,
    write: tool.effect !== "read",
    destructive: tool.effect === "destructive",
    options,
    fn: async (inv) => present(await connection.callTool(tool, toInput(inv.flags), inv)),
  });
}

function resourcesGroup(connection: McpConnection, present: Present): CLISpec {
  return new CLISpec({
    name: RESOURCES,
    description: "List and read the server's resources",
    subcommands: [
      new CLISpec({
        name: "list",
        description: "List the resources, and the templates for more",
        fn: (inv) => connection.listResources(inv),
      }),
      new CLISpec({
        name: "read",
        description: "Print one resource",
        positional: [{ name: "URI", type: "str", required: true }],
        fn: async (inv) => present(await connection.readResource(inv.texts[0], inv)),
      }),
    ],
  });
}

function programOf(connection: McpConnection, subcommands: CLISpec[]): Program {
  const { name: head, serverVersion: version, fingerprint } = connection;
  const description = `The MCP server '${head}'`;
  const spec = new CLISpec({ name: kebabCase(head) || "mcp", description, version, subcommands });
  return { head, spec, foreign: true, fingerprint };
}

/** The whole server as a command line. */
export function serverProgram(connection: McpConnection): Program {
  const tools = new Map(
    [...verbsOf(connection)].map(([tool, verb]) => [toolLeaf(connection, tool, verb, print), tool]),
  );
  const verbs = [...tools.keys()];
  if (connection.hasResources) verbs.push(resourcesGroup(connection, print));
  if (verbs.length === 0)
    throw new CLIError("NOT_FOUND", `MCP server '${connection.name}' has no tools and no resources.`);
  return {
    ...programOf(connection, verbs),
    serveAs(leaf, derived) {
      const schema = tools.get(leaf)?.schema;
      if (!schema) return derived;
      const { toArgv } = inputOptions(schema, { wide: true });
      return { schema: { ...schema, type: "object" }, toArgv: (input) => [leaf.name, ...toArgv(input)] };
    },
  };
}

export function toolCall(
  connection: McpConnection,
  { name }: ServerTool,
  input: JsonObject,
  present: Present,
): McpCall {
  // The server may have listed its tools again, and with another effect.
  const [tool, verb = ""] = [...verbsOf(connection)].find(([each]) => each.name === name) ?? [];
  if (!tool)
    throw new CLIError("NOT_FOUND", `MCP server '${connection.name}' no longer has the tool ${name}.`);
  const program = programOf(connection, [toolLeaf(connection, tool, verb, present)]);
  return { program, argv: [verb, ...inputOptions(tool.schema, { wide: true }).toArgv(input)] };
}

export function resourceCall(connection: McpConnection, uri: string, present: Present): McpCall {
  const program = programOf(connection, [resourcesGroup(connection, present)]);
  return { program, argv: [RESOURCES, "read", ...(uri.startsWith("-") ? ["--"] : []), uri] };
}
