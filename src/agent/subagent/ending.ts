import { messageOf } from "../../core/errors.ts";
import type { SubagentStatus } from "../../sessions/entry.ts";
import type { Outcome, Question } from "../outcome.ts";

export const PARTLY_DONE = "and may have done part of the task.";

export type SubagentEnding =
  | { status: "parked"; question: Question }
  | { status: Exclude<SubagentStatus, "running" | "parked">; report: string };

export function endingOf(outcome: Outcome): SubagentEnding {
  if (outcome.status === "parked") return outcome;
  if (outcome.stop === "end_turn") return { status: "done", report: outcome.message };
  const why = [outcome.stop, outcome.explanation].filter(Boolean).join(": ");
  const report = `The subagent stopped unfinished (${why}), ${PARTLY_DONE}\n\n${outcome.message}`;
  return { status: "failed", report: report.trimEnd() };
}

export function failureOf(error: unknown, signal: AbortSignal): SubagentEnding {
  if (signal.aborted) return { status: "stopped", report: `The subagent was stopped, ${PARTLY_DONE}` };
  return { status: "failed", report: messageOf(error) };
}
