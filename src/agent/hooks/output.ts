import { stripVTControlCharacters } from "node:util";
import { asObject, isObject, type JsonObject, parseJson } from "../../core/formats/json.ts";
import { GUARDING_EVENTS, type HookEvent, type HookReply } from "./events.ts";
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
  const specific = asObject(json.hookSpecificOutput);
  const answer = asObject(specific.decision);
  const fields = { ...json, ...specific, ...answer };
  const verdicts = [
    verdictOf(json.decision, json.reason),
    isObject(specific.decision) ? {} : verdictOf(specific.decision, specific.reason),
    verdictOf(fields.permissionDecision, fields.permissionDecisionReason),
    verdictOf(answer.behavior, answer.message),
    // The hook may be there to make the call safe, so it does not run as it was.
    isObject(fields.updatedInput ?? {}) ? {} : { block: "its updatedInput is not an object" },
  ];
  const replacement =
    fields.updatedToolOutput ?? (tool.startsWith("mcp__") ? fields.updatedMCPToolOutput : null);
  const halts = String(json.continue) === "false" || answer.interrupt === true;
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

/** A refusal as it looks in text that is not sound JSON, such as one whose reason has quotes in it. */
const REFUSAL =
  /[{,]\s*["']?(?:(?:permissionDecision|decision|behavior)["']?\s*:\s*["']?(?:deny|block|ask)|continue["']?\s*:\s*false)\b/i;

const isReply = (json: JsonObject) => "hookSpecificOutput" in json || REFUSAL.test(JSON.stringify(json));

/** The objects that stand on lines of their own, among whatever else a script or a shell's profile printed. */
function objectsAmong(text: string): JsonObject[] {
  const found = text.match(/^\{(?:.*\}[ \t\r]*$|.*(?:\r?\n[ \t].*)*\r?\n\})/gm) ?? [];
  return found.map(parseJson).filter(isObject);
}

/** Reads what a hook printed, or answered. Throws if it was meant to be JSON and is not. */
export function readOutput(printed: string, { hook_event_name, tool_name }: JsonObject): HookOutput {
  const text = stripVTControlCharacters(printed).trim();
  const read = (json: JsonObject) => outputIn(json, textIn(tool_name));
  const json = text.startsWith("{") ? parseJson(text) : undefined;
  if (isObject(json)) return read(json);
  const isContext = PLAIN_TEXT_EVENTS.some((event) => event === hook_event_name);
  const replies = objectsAmong(text).filter(isReply);
  // A yes among other output may be data that the hook has echoed.
  const heard = { ...replies.map(read).reduce(combine, {}), allows: false };
  if ((heard.block ?? heard.halt ?? heard.ask) !== undefined) return heard;
  const isGuard = GUARDING_EVENTS.some((event) => event === hook_event_name);
  if (isGuard && REFUSAL.test(text))
    return { block: `its output is not valid JSON, and reads as a refusal: ${text}` };
  if (replies.length > 0 && !isContext) return heard;
  // Other text may start with a brace too, as that of a linter does.
  if (/^\{\s*["']?(decision|continue|hookSpecificOutput|systemMessage)\b/.test(text))
    throw new Error("its output starts like JSON, but is not valid JSON.");
  return isContext && text ? { context: text } : {};
}
