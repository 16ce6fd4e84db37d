import type { JsonObject } from "../../core/formats/json.ts";

// Users' scripts read these names, so they are part of a format.

/** `called_as` is the tool that the model called, where that stands for this one. */
export type ToolUse = { tool_name: string; tool_input: JsonObject; called_as?: string };
type Subagent = { agent_id: string; agent_type: string; model: string };

/** What each event adds to the common fields. */
export interface EventFields {
  SessionStart: { model: string; mode: string; provider: string };
  SessionEnd: { message_count: number; total_cost: number | null };
  UserPromptSubmit: { prompt: string };
  Stop: { stop_reason: string; response_text: string };
  PreToolUse: ToolUse;
  PostToolUse: ToolUse & {
    tool_result: { type: "tool_result"; tool_use_id: string; content: string; is_error: boolean };
  };
  PostToolUseFailure: ToolUse & { error: string };
  PermissionRequest: ToolUse & { rule: string };
  SubagentStart: Subagent & { depth: number };
  SubagentStop: Subagent & { turns: number; stop_reason: string };
  PreCompact: { message_count: number; input_tokens: number; threshold: number };
  PostCompact: { original_count: number; summary_length: number };
  Notification: { level: "info" | "warn"; message: string };
}

export type HookEvent = keyof EventFields;

export const HOOK_EVENTS: readonly HookEvent[] = [
  "SessionStart",
  "SessionEnd",
  "UserPromptSubmit",
  "Stop",
  "PreToolUse",
  "PostToolUse",
  "PostToolUseFailure",
  "PermissionRequest",
  "SubagentStart",
  "SubagentStop",
  "PreCompact",
  "PostCompact",
  "Notification",
];

export type HookPayload = JsonObject & { session_id: string; cwd: string; hook_event_name: HookEvent };

/** Runs an event's hooks, and resolves to the reason if one of them blocks. It rejects only when aborted. */
export type FireHooks = <Event extends HookEvent>(
  event: Event,
  fields: EventFields[Event],
  signal: AbortSignal,
) => Promise<string | undefined>;
