// The agent, for use inside another program.

export type { AgentEvent } from "./agent/agent.ts";
export type { Outcome, Question } from "./agent/outcome.ts";
export type { Mode } from "./gate/policy.ts";
export { type Repair, repairJson } from "./models/repair-json.ts";
export type { CheckpointSummary, RewindPlan } from "./run/checkpoints.ts";
export type { Prompt } from "./run/hosted.ts";
export { type AgentHandle, type AgentOptions, openAgent } from "./run/library.ts";
export type { LiveAnswer as Answer } from "./run/live.ts";
export type { CallerTool, CallerToolCall } from "./run/tools/caller.ts";
