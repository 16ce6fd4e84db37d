import { judgeAgent } from "../../consent/judge.ts";
import { boundText } from "../../core/bounded-output.ts";
import type { Context } from "../../core/context.ts";
import { isObject, type JsonObject, parseJson } from "../../core/formats/json.ts";
import { type Caller, SILENT } from "../../program/caller.ts";
import { invoke } from "../../program/invoke.ts";
import { asText } from "../../program/output.ts";
import type { Program } from "../../program/program.ts";
import { DIGEST, PRIMER } from "./primer.ts";
import { judgeLine } from "./verdict.ts";

/** Loads the skill index, which the hook that runs before every shell line must not wait for. */
export const skills = () => import("./skills.ts");

/** With the primer, this stays under the 10,000 characters that Claude Code takes from a hook. */
const MAX_CONTEXT_BYTES = 4000;
const CONTEXT_PATIENCE_MS = 5000;

/** These go on from a conversation that has had the primer. */
const CONTINUED = ["resume", "compact", "fork"];

/** Nothing, in a folder that no service or environment is declared for. */
async function serviceContext(belay: Program, site: Context): Promise<string> {
  const caller: Caller = {
    ...site,
    // The environments' state may be on a cluster that is down.
    signal: AbortSignal.any([site.signal, AbortSignal.timeout(CONTEXT_PATIENCE_MS)]),
    readPipedInput: () => "none",
    reporter: () => SILENT,
    judge: (action) => judgeAgent(action, site.env),
  };
  const text = asText((await invoke(belay, ["context", "view", "--json"], caller)).stdout);
  const view = parseJson(text);
  const lists = isObject(view) ? [view.services, view.environments] : [];
  if (!lists.some((list) => Array.isArray(list) && list.length)) return "";
  return `\n\`belay context view --json\` printed this here:\n${boundText(text, MAX_CONTEXT_BYTES)}`;
}

async function onSessionStart({ source }: JsonObject, belay: Program, site: Context): Promise<JsonObject> {
  const text = CONTINUED.includes(String(source)) ? DIGEST : PRIMER;
  return { additionalContext: text + (await serviceContext(belay, site)) };
}

async function onPrompt({ prompt }: JsonObject, site: Context): Promise<JsonObject | undefined> {
  if (typeof prompt !== "string") return undefined;
  const { suggestSkill } = await skills();
  // A hint is not worth an error beside every prompt.
  const additionalContext = await suggestSkill(prompt, site).catch(() => undefined);
  return additionalContext ? { additionalContext } : undefined;
}

async function onToolUse(event: JsonObject, belay: Program, site: Context): Promise<JsonObject | undefined> {
  const { tool_name, tool_input, permission_mode, session_id } = event;
  if (!isObject(tool_input) || typeof tool_input.command !== "string") return undefined;
  const isId = typeof session_id === "string" && /^\w[\w-]{0,127}$/.test(session_id);
  const proposal = {
    command: tool_input.command,
    isPlanning: permission_mode === "plan",
    sessionId: isId ? session_id : undefined,
  };
  const verdict = await judgeLine(proposal, belay, site);
  // An allow would also cover the rest of the input, such as a request to leave the host's sandbox.
  const isPlainCall = tool_name === "Bash" && !tool_input.dangerouslyDisableSandbox;
  if (!verdict || (verdict.decision === "allow" && !isPlainCall)) return undefined;
  return {
    permissionDecision: verdict.decision,
    permissionDecisionReason: verdict.reason,
    updatedInput: verdict.command === undefined ? undefined : { ...tool_input, command: verdict.command },
  };
}

function fieldsFor(event: JsonObject, belay: Program, site: Context) {
  if (event.hook_event_name === "SessionStart") return onSessionStart(event, belay, site);
  if (event.hook_event_name === "UserPromptSubmit") return onPrompt(event, site);
  return event.hook_event_name === "PreToolUse" ? onToolUse(event, belay, site) : undefined;
}

/** The answer to one of Claude Code's hook events, in its format. Undefined if there is nothing to say. */
export async function answerHook(
  event: JsonObject,
  belay: Program,
  site: Context,
): Promise<object | undefined> {
  const fields = await fieldsFor(event, belay, site);
  return fields && { hookSpecificOutput: { hookEventName: event.hook_event_name, ...fields } };
}
