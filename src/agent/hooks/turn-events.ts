// The events of a turn, from its prompt to its failure.

import { type CLIError, toCLIError } from "../../core/errors.ts";
import { callsOf, textOf, typedText, type UserMessage } from "../../models/message.ts";
import type { Agent } from "../agent.ts";
import { slashLine } from "../skill-prompt.ts";
import { innerCall } from "../tools/deferred.ts";
import type { HookReply } from "./events.ts";
import { combine, feedbackOf, halts, hooksOf, objectionOf } from "./replies.ts";

/** Claude Code's name for why a request failed. */
function failureName({ code, details }: CLIError): string {
  const status = Number(details?.status);
  if (code === "UNAUTHENTICATED") return "authentication_failed";
  if (status === 429) return "rate_limit";
  if (status >= 500) return "server_error";
  return status >= 400 ? "invalid_request" : "unknown";
}

/** Nothing of the prompt has been run or journalled yet. */
export async function beforePrompt(
  agent: Agent,
  message: UserMessage,
  signal: AbortSignal,
): Promise<HookReply> {
  const fire = hooksOf(agent);
  const prompt = textOf(message);
  const { name: command_name, args: command_args } = slashLine(typedText(message));
  const expansion = { prompt, expansion_type: "slash_command", command_args };
  const first = command_name ? await fire("UserPromptExpansion", { ...expansion, command_name }, signal) : {};
  return objectionOf(first) ? first : combine(first, await fire("UserPromptSubmit", { prompt }, signal));
}

/** Every call of a reply has its result. A block here ends the turn. */
export async function afterBatch(agent: Agent, signal: AbortSignal): Promise<void> {
  const { session } = agent;
  const results = session.messages.findLast((message) => message.role === "tool")?.results ?? [];
  const calls = callsOf(session.messages.findLast((message) => message.role === "assistant"));
  const tool_calls = calls.map((call) => {
    const { name, input } = innerCall(call);
    const tool_response = results.find(({ callId }) => callId === call.id)?.text ?? "";
    return { tool_name: name, tool_input: input, tool_use_id: call.id, tool_response };
  });
  const reply = await hooksOf(agent)("PostToolBatch", { tool_calls }, signal);
  const [text, objection] = [feedbackOf(reply), objectionOf(reply)];
  if (text) session.append({ type: "notice", text });
  if (objection) halts.set(session, objection);
}

export async function afterFailure(agent: Agent, thrown: unknown, signal: AbortSignal): Promise<void> {
  if (signal.aborted) return;
  const error = toCLIError(thrown);
  await hooksOf(agent)("StopFailure", { error: failureName(error), error_details: error.message }, signal);
}
