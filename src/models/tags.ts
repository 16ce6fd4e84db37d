import { isObject, own, parseJson } from "../core/json.ts";
import type { DraftCall, DraftPart } from "./draft.ts";
import type { ToolSpec } from "./model.ts";
import { repairJson } from "./repair-json.ts";

// Local servers pass on a model's own markup when they have no parser for it.

/** Whichever starts first wins, so a call inside code stays text, and code inside a call stays in the call. */
const MARKUP = new RegExp(
  [
    /(?<fence>```|~~~)[\s\S]*?(?:\k<fence>|$)/,
    /`[^`\n]+`/,
    /(?:<tool_call>\s*)?<function=(?<name>[^>\s]+)>(?<body>[\s\S]*?)<\/function>(?:\s*<\/tool_call>)?/,
    /(?:<tool_call>\s*(?=\{)|(?=\{\s*"name"))(?<json>(?:(?!<tool_call>)[\s\S])*?)<\/tool_call>/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/** Parameters are bare text, so the tool's schema says which of them are JSON. */
function functionCall(tool: ToolSpec, body: string): string {
  if (body.trim().startsWith("{")) return body;
  const properties = isObject(tool.schema.properties) ? tool.schema.properties : {};
  const parameters = [...body.matchAll(/<parameter=([^>\s]+)>\n?([\s\S]*?)\n?<\/parameter>/g)];
  const entries = parameters.map(([, key = "", text = ""]) => {
    const property = own(properties, key);
    const isText = !isObject(property) || property.type === "string";
    return [
      key,
      isText ? text : (parseJson(text.replace(/^(True|False)$/, (word) => word.toLowerCase())) ?? text),
    ];
  });
  return JSON.stringify(Object.fromEntries(entries));
}

async function toCall(
  groups: Record<string, string | undefined>,
  tools: readonly ToolSpec[],
): Promise<DraftCall | undefined> {
  const offered = (name: unknown) => tools.find((tool) => tool.name === name);
  const tool = offered(groups.name);
  if (tool) return { type: "call", id: "", name: tool.name, json: functionCall(tool, groups.body ?? "") };
  const repair = groups.json === undefined ? undefined : await repairJson(groups.json);
  if (!repair?.ok || repair.truncated || !isObject(repair.value)) return undefined;
  const { name, parameters, arguments: input = parameters } = repair.value;
  return offered(name) && { type: "call", id: "", name: String(name), json: JSON.stringify(input ?? {}) };
}

async function recoverCalls(text: string, tools: readonly ToolSpec[]): Promise<DraftPart[]> {
  const calls: DraftCall[] = [];
  let rest = "";
  let position = 0;
  for (const match of text.matchAll(MARKUP)) {
    const call = await toCall(match.groups ?? {}, tools);
    if (!call) continue;
    calls.push(call);
    rest += text.slice(position, match.index);
    position = match.index + match[0].length;
  }
  return calls.length
    ? [{ type: "text", text: (rest + text.slice(position)).trim() }, ...calls]
    : [{ type: "text", text }];
}

/** Moves a leading `<think>` block into reasoning, and turns markup for offered tools into calls. */
export async function readTags(parts: DraftPart[], tools: readonly ToolSpec[]): Promise<DraftPart[]> {
  const hasCalls = parts.some((part) => part.type === "call");
  const read: DraftPart[] = [];
  for (const part of parts) {
    if (part.type !== "text") {
      read.push(part);
      continue;
    }
    const [block = "", thought] = /^\s*<think>([\s\S]*?)(?:<\/think>\s*|$)/.exec(part.text) ?? [];
    if (thought?.trim()) read.push({ type: "reasoning", text: thought.trim() });
    const text = part.text.slice(block.length);
    read.push(...(hasCalls ? [{ ...part, text }] : await recoverCalls(text, tools)));
  }
  return read;
}
