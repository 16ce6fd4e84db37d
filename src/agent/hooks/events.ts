import type { JsonObject } from "../../core/formats/json.ts";
import type { Action } from "../../gate/action.ts";

// Users' scripts read these names, so they are part of a format.

/** `called_as` is the tool that the model called, where that stands for this one. */
export type ToolUse = { tool_name: string; tool_input: JsonObject; called_as?: string };
type Call = ToolUse & { tool_use_id: string };
type Subagent = { agent_id: string; agent_type: string; model: string };
export type StopFields = { stop_reason: string; stop_hook_active: boolean; last_assistant_message: string };
type Switch = { from_model: string; to_model: string; source: "command" };
export type CompactionTrigger = "manual" | "auto";

/** What each event adds to the common fields. */
export interface EventFields {
  SessionStart: { model: string; mode: string; provider: string; source: string };
  SessionEnd: { message_count: number; total_cost: number | null; reason: string };
  UserPromptSubmit: { prompt: string };
  UserPromptExpansion: { prompt: string; expansion_type: string; command_name: string; command_args: string };
  Stop: StopFields & { response_text: string };
  StopFailure: { error: string; error_details: string };
  PreToolUse: Call;
  PreSkillShellCommand: ToolUse & { command_name: string; invoked_by: string };
  PostToolUse: Call & {
    tool_result: { type: "tool_result"; tool_use_id: string; content: string; is_error: boolean };
    tool_response: unknown;
    duration_ms: number;
  };
  PostToolUseFailure: Call & { error: string; duration_ms: number };
  PostToolBatch: { tool_calls: (Call & { tool_response: string })[] };
  PermissionRequest: Call & { rule: string };
  PermissionDenied: Call & { reason: string };
  SubagentStart: Subagent & { depth: number };
  SubagentStop: Subagent & StopFields & { turns: number; agent_transcript_path: string };
  PreCompact: {
    message_count: number;
    input_tokens: number;
    threshold: number;
    trigger: CompactionTrigger;
    custom_instructions: string | null;
  };
  PostCompact: {
    original_count: number;
    summary_length: number;
    trigger: CompactionTrigger;
    compact_summary: string;
  };
  PreModelSwitch: Switch;
  PostModelSwitch: Switch;
  Notification: { level: "info" | "warn"; message: string; notification_type: string };
}

export type HookEvent = keyof EventFields;

/** The field that each event's matchers are tried on. An event that has none ignores them. */
export const MATCHED_FIELDS: Record<HookEvent, string | undefined> = {
  SessionStart: "source",
  SessionEnd: "reason",
  UserPromptSubmit: undefined,
  UserPromptExpansion: "command_name",
  Stop: undefined,
  StopFailure: "error",
  PreToolUse: "tool_name",
  PreSkillShellCommand: "tool_name",
  PostToolUse: "tool_name",
  PostToolUseFailure: "tool_name",
  PostToolBatch: undefined,
  PermissionRequest: "tool_name",
  PermissionDenied: "tool_name",
  SubagentStart: "agent_type",
  SubagentStop: "agent_type",
  PreCompact: "trigger",
  PostCompact: "trigger",
  PreModelSwitch: "to_model",
  PostModelSwitch: "to_model",
  Notification: "notification_type",
};

export const HOOK_EVENTS = Object.keys(MATCHED_FIELDS) as readonly HookEvent[];

/** The events at which a block keeps something from happening. */
export const GUARDING_EVENTS: readonly HookEvent[] = [
  "UserPromptSubmit",
  "UserPromptExpansion",
  "PreToolUse",
  "PreSkillShellCommand",
  "PermissionRequest",
  "PreCompact",
  "PreModelSwitch",
];

export type HookPayload = JsonObject & { session_id: string; cwd: string; hook_event_name: HookEvent };

/** What hooks said. Each event takes the parts that mean something to it. */
export interface HookReply {
  /** Why the thing must not happen or, if it has, what is wrong with it. */
  block?: string;
  /** Why the agent must stop altogether. */
  halt?: string;
  /** Why a person must be asked. */
  ask?: string;
  /** It counts as an allow rule, for this call alone. */
  allows?: boolean;
  /** To run the call with, in place of the model's. */
  input?: JsonObject;
  /** To give the model, in place of the call's result. */
  output?: string;
  /** For the model to know. */
  context?: string;
}

/** Runs an event's hooks. `action` is what a tool's call does. It rejects only when aborted. */
export type FireHooks = <Event extends HookEvent>(
  event: Event,
  fields: EventFields[Event],
  signal: AbortSignal,
  action?: Action,
) => Promise<HookReply>;
