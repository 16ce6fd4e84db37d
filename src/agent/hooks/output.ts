import { isObject, type JsonObject, parseJson } from "../../core/formats/json.ts";
import type { HookEvent, HookReply } from "./events.ts";
import { combine } from "./replies.ts";

/** A hook's reply, and what it has to tell the person. */
export interface HookOutput extends HookReply {
  message?: string;
  /** The fields that Belay has no use for. */
  ignored?: string[];
}

/** At these, output that is not JSON is context for the model. */
const PLAIN_TEXT_EVENTS: HookEvent[] = ["SessionStart", "UserPromptSubmit", "UserPromptExpansion"];

/** Those that start with `suppress` ask for what Belay does anyway. */
const KNOWN_FIELDS = (
  "continue stopReason decision reason systemMessage hookSpecificOutput hookEventName additionalContext " +
  "permissionDecision permissionDecisionReason updatedInput updatedToolOutput updatedMCPToolOutput " +
  "behavior message interrupt suppressOutput suppressOriginalPrompt"
).split(" ");

const textIn = (value: unknown) => (typeof value === "string" ? value : "");

/** A replacement for a result comes in the shape of the `tool_response` that it replaces. */
function resultText(value: unknown): string {
  if (typeof value === "string") return value;
  if (Array.isArray(value)) return value.map(resultText).join("\n");
  if (!isObject(value)) return JSON.stringify(value);
  if ("stdout" in value) return [value.stdout, value.stderr].map(textIn).filter(Boolean).join("\n");
  const inner = value.file ?? value.content ?? value.text;
  return inner === undefined ? JSON.stringify(value) : resultText(inner);
}

/** `decision` has had several names and places. A word that is none of these may be a mistyped refusal. */
function verdictOf(decision: unknown, reason: unknown): HookReply {
  if (decision === undefined || decision === null) return {};
  if (decision === "allow" || decision === "approve") return { allows: true };
  if (decision === "ask" || decision === "defer") return { ask: textIn(reason) };
  if (decision === "deny" || decision === "block") return { block: textIn(reason) };
  return { block: `its decision ${JSON.stringify(decision)} is not allow, ask or deny` };
}

function outputIn(json: JsonObject, tool: string): HookOutput {
  const specific = isObject(json.hookSpecificOutput) ? json.hookSpecificOutput : {};
  const answer = isObject(specific.decision) ? specific.decision : {};
  const fields = { ...json, ...specific, ...answer };
  const verdicts = [
    verdictOf(json.decision, json.reason),
    verdictOf(fields.permissionDecision, fields.permissionDecisionReason),
    verdictOf(answer.behavior, answer.message),
  ];
  const replacement =
    fields.updatedToolOutput ?? (tool.startsWith("mcp__") ? fields.updatedMCPToolOutput : null);
  const halts = json.continue === false || answer.interrupt === true;
  return {
    ...verdicts.reduce(combine),
    halt: halts ? textIn(json.stopReason ?? answer.message) : undefined,
    input: isObject(fields.updatedInput) ? fields.updatedInput : undefined,
    output: replacement === undefined || replacement === null ? undefined : resultText(replacement),
    context: textIn(fields.additionalContext).trim() || undefined,
    message: textIn(json.systemMessage).trim() || undefined,
    ignored: Object.keys(fields).filter((name) => !KNOWN_FIELDS.includes(name)),
  };
}

/** Reads what a hook printed, or answered. Throws if it was meant to be JSON and is not. */
export function readOutput(printed: string, { hook_event_name, tool_name }: JsonObject): HookOutput {
  const text = printed.trim();
  const json = text.startsWith("{") ? parseJson(text) : undefined;
  if (isObject(json)) return outputIn(json, textIn(tool_name));
  // Other text may start with a brace too, as that of a linter does.
  if (/^\{\s*["']?(decision|continue|hookSpecificOutput|systemMessage)\b/.test(text))
    throw new Error("its output starts like JSON, but is not valid JSON.");
  const isContext = PLAIN_TEXT_EVENTS.some((event) => event === hook_event_name);
  return isContext && text ? { context: text } : {};
}
