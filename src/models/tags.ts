import { asObject, isObject, own, parseJson } from "../core/formats/json.ts";
import { markWideIntegers } from "../core/formats/wide-integers.ts";
import { checkNesting } from "../core/limits.ts";
import type { DraftCall, DraftPart } from "./message.ts";
import type { ToolSpec } from "./model.ts";
import { repairJson } from "./repair-json.ts";

// Local servers pass on a model's own markup when they have no parser for it.

/** A fence opens at the start of a line, and closes on a line of its own with at least as many marks. */
const FENCE_OPENING = /^(?<indent>[ \t>]*)(?:[-*] |\d+\. )?(?<fence>`{3,}(?!`)(?!.*`)|~{3,})/.source;
const FENCE_CLOSING = String.raw`^(?:\k<indent>)? {0,3}\k<fence>[\x60~]*[ \t]*$`;

/** Whichever starts first wins, so a call inside code stays text, and code inside a call stays in the call. */
const MARKUP = new RegExp(
  [
    new RegExp(String.raw`${FENCE_OPENING}[\s\S]*?(?:${FENCE_CLOSING}|(?![\s\S]))`),
    /(?<!`)(?<ticks>`{2,})(?!`)[\s\S]*?(?<!`)\k<ticks>(?!`)/,
    /`[^`\n]+`/,
    /(?<think><\/?think>)/,
    /(?:<tool_call>\s*)?<function=(?<name>[^>\s]+)>(?<body>[\s\S]*?)<\/function>(?:\s*<\/tool_call>)?/,
    /(?:<tool_call>\s*(?=\{)|(?=\{\s*"(?:name|arguments)"))(?<json>(?:(?!<tool_call>)[\s\S])*?)<\/tool_call>/,
    /<tool_call>\s*(?<unclosed>\{(?:(?!<tool_call>)[\s\S])*\})(?=\s*(?:<tool_call>|(?![\s\S])))/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gm",
);

/** Parameters are bare text, so the tool's schema says which of them are JSON. */
function functionCall(tool: ToolSpec, body: string): string {
  if (body.trim().startsWith("{")) return body;
  const properties = asObject(tool.schema.properties);
  const parameters = [...body.matchAll(/<parameter=([^>\s]+)>\n?([\s\S]*?)\n?<\/parameter>/g)];
  const entries = parameters.map(([, key = "", text = ""]) => {
    const property = own(properties, key);
    const isText = !isObject(property) || property.type === "string";
    return [
      key,
      isText
        ? text
        : (parseJson(markWideIntegers(text).replace(/^(True|False)$/, (word) => word.toLowerCase())) ?? text),
    ];
  });
  return JSON.stringify(checkNesting(Object.fromEntries(entries), "A call in the model's reply"));
}

async function toCall(
  groups: Record<string, string | undefined>,
  tools: readonly ToolSpec[],
  endedNormally: boolean,
): Promise<DraftCall | undefined> {
  const offered = (name: unknown) => tools.find((tool) => tool.name === name);
  const callOf = (name: unknown, json: string): DraftCall | undefined =>
    offered(name) && { type: "call", id: "", name: String(name), json };
  const tool = offered(groups.name);
  if (tool) return callOf(tool.name, functionCall(tool, groups.body ?? ""));
  const json = groups.json ?? (endedNormally ? groups.unclosed : undefined);
  if (json === undefined) return undefined;
  const repair = await repairJson(markWideIntegers(json));
  // Passed on as it is, a broken call fails like any other, and the model is told why.
  if (!repair.ok) return groups.json ? callOf(/"name"\s*:\s*"([^"]+)"/.exec(json)?.[1], json) : undefined;
  if (repair.truncated || (groups.unclosed && repair.stage === 4) || !isObject(repair.value))
    return undefined;
  const { name, parameters, arguments: input = parameters } = repair.value;
  return callOf(name, JSON.stringify(input ?? {}));
}

async function recoverCalls(
  text: string,
  tools: readonly ToolSpec[],
  endedNormally: boolean,
): Promise<DraftPart[]> {
  const calls: DraftCall[] = [];
  let rest = "";
  let position = 0;
  for (const match of text.matchAll(MARKUP)) {
    const call = await toCall(match.groups ?? {}, tools, endedNormally);
    if (!call) continue;
    calls.push(call);
    rest += text.slice(position, match.index);
    position = match.index + match[0].length;
  }
  return calls.length
    ? [{ type: "text", text: (rest + text.slice(position)).trim() }, ...calls]
    : [{ type: "text", text }];
}

/** Some chat templates write the opening `<think>` themselves, so the reply has only the closing one. */
function splitThought(text: string): { thought: string; text: string } {
  const [block, thought = ""] = /^\s*<think>([\s\S]*?)(?:<\/think>\s*|$)/.exec(text) ?? [];
  if (block) return { thought, text: text.slice(block.length) };
  const tag = [...text.matchAll(MARKUP)].find(({ groups }) => groups?.think);
  if (tag?.[0] !== "</think>") return { thought: "", text };
  return { thought: text.slice(0, tag.index), text: text.slice(tag.index + tag[0].length).trimStart() };
}

/** Moves a leading `<think>` block into reasoning, and turns markup for offered tools into calls. */
export async function readTags(
  parts: DraftPart[],
  tools: readonly ToolSpec[],
  endedNormally: boolean,
): Promise<DraftPart[]> {
  const hasCalls = parts.some((part) => part.type === "call");
  const read: DraftPart[] = [];
  for (const part of parts) {
    if (part.type !== "text") {
      read.push(part);
      continue;
    }
    const { thought, text } = splitThought(part.text);
    if (thought.trim()) read.push({ type: "reasoning", text: thought.trim(), field: "tags" });
    read.push(...(hasCalls ? [{ ...part, text }] : await recoverCalls(text, tools, endedNormally)));
  }
  return read;
}
