// The agent, for use inside another program.

export type { AgentEvent, Outcome, Question } from "./agent/agent.ts";
export type { CallerTool, CallerToolCall } from "./app/caller-tools.ts";
export type { CheckpointSummary, RewindPlan } from "./app/checkpoints.ts";
export { type AgentHandle, type AgentOptions, openAgent } from "./app/embed.ts";
export type { Prompt } from "./app/hosted-run.ts";
export type { LiveAnswer as Answer } from "./app/live-run.ts";
export type { Mode } from "./gate/policy.ts";
export { type Repair, repairJson } from "./models/repair-json.ts";
