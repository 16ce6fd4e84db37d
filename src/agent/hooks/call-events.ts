// The events around a tool's call.

import type { Action } from "../../gate/action.ts";
import type { ToolContext, ToolOutput } from "../agent.ts";
import type { HookReply, ToolUse } from "./events.ts";
import { combine, halts, hooksOf } from "./replies.ts";

/** A call as hooks see it. One patch amounts to several uses. */
export interface HookedCall {
  action: Action;
  uses: ToolUse[];
}

/** A result in the shape that Claude Code gives it. */
function responseOf(
  { tool_name, tool_input }: ToolUse,
  { text, isError }: ToolOutput,
  action: Action,
): unknown {
  const filePath = action.kind === "file" ? action.path : tool_input.file_path;
  if (tool_name === "Bash") return { stdout: text, stderr: "", interrupted: false };
  if (tool_name === "Read") return { type: "text", file: { filePath, content: text } };
  if (tool_name === "Write" || tool_name === "Edit") return { filePath, success: !isError };
  return [{ type: "text", text }];
}

function noteHalt(reply: HookReply, { session }: ToolContext): HookReply {
  if (reply.halt) halts.set(session, reply.halt);
  return reply;
}

export async function beforeCall({ action, uses }: HookedCall, context: ToolContext): Promise<HookReply> {
  const { agent, call } = context.caller;
  const replies: HookReply[] = [];
  for (const use of uses) {
    if (replies.at(-1)?.block) break;
    replies.push(
      await hooksOf(agent)("PreToolUse", { ...use, tool_use_id: call.id }, context.signal, action),
    );
  }
  // A yes to one file of a patch is no yes to the others.
  const allows = replies.length > 0 && replies.every((reply) => reply.allows);
  return noteHalt({ ...replies.reduce(combine, {}), allows }, context);
}

/** `output` must have been redacted. */
export async function afterCall(
  { action, uses }: HookedCall,
  output: ToolOutput,
  duration_ms: number,
  context: ToolContext,
): Promise<HookReply> {
  const { agent, call } = context.caller;
  const { text: content, isError: is_error = false } = output;
  const tool_result = { type: "tool_result", tool_use_id: call.id, content, is_error } as const;
  const fire = hooksOf(agent);
  const replies: HookReply[] = [];
  for (const use of uses) {
    const about = { ...use, tool_use_id: call.id, duration_ms };
    const tool_response = responseOf(use, output, action);
    replies.push(await fire("PostToolUse", { ...about, tool_result, tool_response }, context.signal, action));
    if (is_error)
      replies.push(await fire("PostToolUseFailure", { ...about, error: content }, context.signal, action));
  }
  return noteHalt(replies.reduce(combine, {}), context);
}
