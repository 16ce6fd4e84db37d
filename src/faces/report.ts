import type { AgentEvent } from "../agent/agent.ts";
import { ellipsize, oneLine, plural } from "../core/text.ts";
import type { ToolCall } from "../models/message.ts";
import type { CLIInvocation } from "../program/invocation.ts";
import { subjectOf } from "./subject.ts";

type Stderr = Pick<CLIInvocation, "progress" | "warn"> & { globals: { json: boolean } };

const brief = (text: string) => ellipsize(oneLine(text), 160);

function describeCall(call: ToolCall): string {
  const { name, subject } = subjectOf(call);
  return brief(`${name} ${subject}`);
}

type Progress = Extract<AgentEvent, { type: "progress" }>;

const percentOf = ({ done = 0, total }: Progress) => (total ? Math.floor((100 * done) / total) : undefined);

/** A status line is lost on a pipe, so `--verbose` prints each step and every fifth percent as a line. */
const isMilestone = (event: Progress) => (percentOf(event) ?? 0) % 5 === 0;

const milestoneText = (event: Progress) =>
  event.total ? `${event.message}: ${percentOf(event)}%` : event.message;

/** What `--verbose` adds for an event. */
function detailOf(event: AgentEvent): string | undefined {
  if (event.type === "call") return describeCall(event.call);
  if (event.type === "decision") return `  ${event.verdict}: ${event.reason}`;
  if (event.type === "result")
    return `  ${event.call.name} ${event.result.isError ? "failed" : "done"}: ${brief(event.result.text)}`;
  if (event.type === "compacted") return `compacted: a summary replaces ${plural(event.replaced, "message")}`;
  if (event.type !== "turn") return undefined;
  const { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens } = event.usage;
  return `reply: ${inputTokens + cacheWriteTokens} tokens in, ${cacheReadTokens} cached, ${outputTokens} out`;
}

/** Shows a headless run's events on stderr. Stdout is kept for the answer. */
export function reportTo({ progress, warn, globals }: Stderr, verbose: boolean): (event: AgentEvent) => void {
  const warned = new Set<string>();
  return function report(event, subagent?: string): void {
    if (event.type === "subagent") return report(event.event, event.agentType);
    const label = subagent ? `[${subagent}] ` : "";
    const detail = verbose ? detailOf(event) : undefined;
    if (detail && !globals.json) warn(label + detail);
    else if (event.type === "call")
      progress({ type: "call", tool: event.call.name, subagent, message: label + describeCall(event.call) });
    else if (detail) progress({ type: event.type, subagent, message: label + detail.trim() });

    if (event.type === "compacting")
      progress({ type: event.type, subagent, message: `${label}Summarising the conversation so far` });
    if (event.type === "subagent_end" && event.background) {
      const message = `[${event.agentType}] ${brief(event.description)}: ${event.status}`;
      progress({ type: event.type, subagent: event.agentType, message });
    }
    if (event.type === "progress" && verbose && !globals.json && isMilestone(event))
      warn(milestoneText(event));
    else if (event.type === "progress") progress(event);
    if (event.type === "failover") warn(event.reason);
    if (event.type === "retry")
      warn(`${event.reason} Retrying in ${(event.delayMs / 1000).toFixed(1)} s (attempt ${event.attempt}).`);
    if (event.type === "warning" && !warned.has(event.message)) {
      warned.add(event.message);
      warn(event.message);
    }
  };
}

/** As `reportTo`, for a face whose client is shown the progress: stderr gets only warnings, and what `--verbose` adds. */
export function warnTo(
  { warn, globals }: Omit<Stderr, "progress">,
  verbose = false,
): (event: AgentEvent) => void {
  return reportTo({ warn, globals, progress() {} }, verbose);
}
