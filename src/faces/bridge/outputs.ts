import type { AgentEvent } from "../../agent/agent.ts";
import type { Question } from "../../agent/outcome.ts";
import { innerCall } from "../../agent/tools/deferred.ts";
import { errorCode, messageOf, toCLIError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import type { HostedRun } from "../../run/hosted.ts";
import { publicCallId, traced } from "../origin.ts";
import { spendingFields } from "../result.ts";
import type { BridgeInput } from "./inputs.ts";

/** One line to the caller. */
export type BridgeOutput = { type: string } & JsonObject;

type TaskEvent = Extract<AgentEvent, { type: "subagent_start" | "subagent_end" }>;

const TASK_STATUSES = {
  done: "completed",
  failed: "failed",
  lost: "failed",
  parked: "blocked",
  stopped: "cancelled",
};

/** `about` says which input it answers. */
export function errorOutput(thrown: unknown, about: JsonObject = {}): BridgeOutput {
  const { message, code, retry, details } = toCLIError(thrown);
  return { type: "error", error: message, code, retry, details, ...about };
}

export function permissionRequest(id: string, question: Question, sessionId: string): BridgeOutput {
  const { agentId, call, action, preview, reason, needs } = question;
  const { name, input } = innerCall(call);
  return {
    type: "permission_request",
    request_id: id,
    tool: name,
    input,
    message: `The agent needs a person, because ${reason}: ${action}`,
    tool_use_id: publicCallId(call.id, agentId, sessionId),
    preview,
    production: needs === "production",
  };
}

function taskOutput(event: TaskEvent, { live }: HostedRun): BridgeOutput {
  const { agentId, agentType, description } = event;
  return {
    type: "task_output",
    task_id: agentId,
    status: event.type === "subagent_start" ? "running" : TASK_STATUSES[event.status],
    message: live.agent.session.background.get(agentId)?.report ?? description,
    summary: description,
    output_file: null,
    session_url: null,
    attachments: [],
    metadata: { agent_type: agentType },
    sentAt: new Date().toISOString(),
  };
}

/** What a subagent writes is no part of the answer, so only the main agent's events come here. */
function ownOutput(event: AgentEvent, hosted: HostedRun): BridgeOutput | undefined {
  switch (event.type) {
    case "text":
      return { type: "stream", event_type: "text_delta", data: { text: event.text } };
    case "reasoning":
      return { type: "stream", event_type: "text_delta", data: { text: event.text, is_trace: true } };
    case "retry":
    case "failover":
      return { type: "stream", event_type: "retry", data: { text: "", reason: event.reason } };
    case "subagent_start":
    case "subagent_end":
      return event.background ? taskOutput(event, hosted) : undefined;
    default:
      return undefined;
  }
}

/** The line for an event, if it has one. */
export function eventOutput(wrapped: AgentEvent, hosted: HostedRun): BridgeOutput | undefined {
  const { event, subagent } = traced(wrapped);
  if (event.type !== "call" && event.type !== "decision") return ownOutput(wrapped, hosted);
  const { name, input } = innerCall(event.call);
  const id = publicCallId(event.call.id, subagent?.agentId, hosted.sessionId);
  // The caller runs its own tool on sight, so it hears of that call only once the gate has let it through.
  if (event.type === "call")
    return hosted.isCallerTool(name) ? undefined : { type: "tool_use", id, name, input };
  if (event.verdict === "allow") return undefined;
  return { type: "permission_denied", tool: name, message: event.reason, tool_use_id: id };
}

export interface TurnEnding {
  message: string;
  turns: number;
  stop: string;
}

/** The lines that end a turn. `spentBefore` counts the session's spending before it. */
export async function endingOutputs(
  { message, turns, stop }: TurnEnding,
  { live, sessionId }: HostedRun,
  spentBefore: number,
): Promise<BridgeOutput[]> {
  const { session, model } = live.agent;
  const sentAt = new Date().toISOString();
  const said = { message, attachments: [], status: "normal", sentAt, source: "plain_text_fallback" };
  const outputs = message ? [{ type: "user_message", ...said }] : [];
  const response = {
    type: "response",
    content: message,
    user_facing_outputs: outputs,
    session_id: sessionId,
    iterations: turns,
    ...spendingFields(session.spending.slice(spentBefore)),
    stop_reason: stop,
    model: model.name,
  };
  return [...outputs, response];
}

export async function checkpointList(hosted: HostedRun): Promise<BridgeOutput> {
  const snapshots = (await hosted.checkpoints()).map(({ id, time, fileCount, prompt }) => {
    return { messageId: id, timestamp: time, fileCount, prompt };
  });
  return { type: "checkpoint_list_result", snapshots };
}

export async function rewindResult(
  { message_id, dry_run, files, force }: BridgeInput<"rewind">,
  hosted: HostedRun,
): Promise<BridgeOutput> {
  const type = "checkpoint_result";
  try {
    const plan = await hosted.planRewind(message_id, { files, force: force === true });
    const { apply, checkpoint, sessionId: _sessionId, ...preview } = plan;
    const result = dry_run === false ? await apply() : undefined;
    return {
      type,
      canRewind: true,
      targetMessageId: checkpoint.id,
      ...preview,
      applied: result?.undoId !== undefined,
      undoMessageId: result?.undoId,
      failed: result?.failed,
    };
  } catch (error) {
    return { type, canRewind: false, error: messageOf(error), code: errorCode(error) };
  }
}
