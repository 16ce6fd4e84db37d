import type { CallToolResult, Tool } from "@modelcontextprotocol/server";
import { isObject, parseJson } from "../core/json.ts";
import { shortHash, toolName } from "../core/text.ts";
import { effectOf, leafPaths, type SpecNode } from "../program/node.ts";
import { asText, type Output } from "../program/output.ts";
import type { Program } from "../program/program.ts";
import { type LeafTool, leafTool } from "../program/tool-schema.ts";

export interface ServedTool extends LeafTool {
  definition: Tool;
}

function toServedTool(name: string, path: SpecNode[], { serveAs }: Program): ServedTool {
  const leaf = path.at(-1) as SpecNode;
  const derived = leafTool(path);
  const tool = serveAs?.(leaf, derived) ?? derived;
  const effect = tool.effect ?? effectOf(leaf);
  const definition: Tool = {
    name,
    description: leaf.description,
    inputSchema: tool.schema as Tool["inputSchema"],
    annotations: { readOnlyHint: effect === "read", destructiveHint: effect === "destructive" },
  };
  return { ...tool, definition };
}

/** One tool for each leaf, named by its verbs: `issues close` becomes `issues_close`. */
export function servedTools(program: Program): Map<string, ServedTool> {
  const { head, spec, unserved = [] } = program;
  const tools = new Map<string, ServedTool>();
  for (const path of leafPaths(spec)) {
    if (path.some((node) => unserved.includes(node))) continue;
    const verbs = path.slice(1).map(({ name }) => name);
    const plain = toolName(verbs.join("_") || head);
    const name = tools.has(plain) ? toolName(`${plain}_${shortHash(verbs.join(" "))}`) : plain;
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
