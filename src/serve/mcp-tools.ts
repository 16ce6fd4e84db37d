import type { CallToolResult, Tool } from "@modelcontextprotocol/server";
import { isObject, type JsonObject, parseJson } from "../core/formats/json.ts";
import type { Redactor } from "../core/redaction/redactor.ts";
import { shortHash, toolName } from "../core/text.ts";
import type { CommandAction } from "../gate/action.ts";
import type { Decision } from "../gate/policy.ts";
import { effectOf, leafPaths, type SpecNode } from "../program/node.ts";
import { asText, type Output } from "../program/output.ts";
import type { LeafTool } from "../program/program.ts";
import { commandWords, isServed, type Program } from "../program/program.ts";
import { lenient, outputSchemaOf } from "../program/results/output-schema.ts";
import { leafTool } from "../program/tool-schema.ts";

export interface ServedTool extends LeafTool {
  definition: Tool;
  /** The program that one call runs in. */
  open(): Program | Promise<Program>;
  /** What stands against a call, beyond the tier. */
  restrict?(action: CommandAction, input: JsonObject): Decision | Promise<Decision>;
  /** The tool that a call really runs, and its input, where this one stands for many. */
  standsFor?(input: JsonObject): { tool: ServedTool; input: JsonObject };
  /** Default: `toToolResult`. */
  present?(output: Output): CallToolResult;
}

/** All that a server offers, whatever its transport. */
export interface McpOffer {
  name: string;
  version?: string;
  instructions?: string;
  tools: Map<string, ServedTool>;
  /** Hides the secrets that lie around the server, beyond those that its programs use. */
  redactor?: Redactor;
}

/** `path` leads from the program's root to a leaf. */
export function toServedTool(name: string, path: readonly SpecNode[], program: Program): ServedTool {
  const leaf = path.at(-1) as SpecNode;
  const derived = leafTool(path, program.verbatim);
  const tool = program.serveAs?.(leaf, derived) ?? derived;
  const effect = tool.effect ?? effectOf(leaf);
  // A long-running leaf answers with its operation.
  const output = leaf.handOff ? undefined : outputSchemaOf(leaf);
  const definition: Tool = {
    name,
    description: leaf.description || `Run ${commandWords(program, path).join(" ")}`,
    inputSchema: tool.schema as Tool["inputSchema"],
    ...(output && { outputSchema: lenient(output) as Tool["outputSchema"] }),
    annotations: { readOnlyHint: effect === "read", destructiveHint: effect === "destructive" },
  };
  return { ...tool, definition, open: () => program, present: output && toDeclaredResult };
}

/** One tool for each served leaf, named by `prefix` and its verbs: `issues close` becomes `issues_close`. */
export function servedTools(
  program: Program,
  prefix: string[] = [],
  taken: Iterable<string> = [],
): Map<string, ServedTool> {
  const { head, spec } = program;
  const names = new Set(taken);
  const tools = new Map<string, ServedTool>();
  for (const path of leafPaths(spec)) {
    const leaf = path.at(-1) as SpecNode;
    if (!isServed(program, { ...leaf, hidden: path.some(({ hidden }) => hidden) })) continue;
    const words = [...prefix, ...path.slice(1).map(({ name }) => name)];
    const plain = toolName(words.join("_") || head);
    const name = names.has(plain) ? toolName(`${plain}_${shortHash(words.join(" "))}`) : plain;
    names.add(name);
    tools.set(name, toServedTool(name, path, program));
  }
  return tools;
}

/** `output` is what the same call prints under `--json`. */
export function toToolResult({ stdout, exitCode }: Output): CallToolResult {
  const text = asText(stdout).trimEnd();
  const document = parseJson(text);
  return {
    content: [{ type: "text", text }],
    structuredContent: isObject(document) ? document : undefined,
    isError: exitCode !== 0,
  };
}

/** Some clients check even a failure against the tool's output schema, and would then hide its reason. */
function toDeclaredResult(output: Output): CallToolResult {
  const result = toToolResult(output);
  return result.isError ? { ...result, structuredContent: undefined } : result;
}
