// The agent, for use inside another program.

import { BELAY } from "./commands/belay.ts";
import { personOnlyTest } from "./program/person-only.ts";
import { type AgentHandle, type AgentOptions, openLibraryAgent } from "./run/library.ts";

export type { AgentEvent } from "./agent/agent.ts";
export type { Outcome, Question } from "./agent/outcome.ts";
export type { Mode } from "./gate/policy.ts";
export { type Repair, repairJson } from "./models/repair-json.ts";
export type { CheckpointSummary, RewindChoice, RewindPlan } from "./run/checkpoints.ts";
export type { Prompt } from "./run/hosted.ts";
export type { LiveAnswer as Answer } from "./run/live.ts";
export type { CallerTool, CallerToolCall } from "./run/tools/caller.ts";
export type { AgentHandle, AgentOptions };

/** The same agent as `belay --ndjson`, inside your own program. */
export function openAgent(options: AgentOptions): Promise<AgentHandle> {
  return openLibraryAgent(options, personOnlyTest(BELAY));
}
