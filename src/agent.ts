// The agent, for use inside another program.

export type { AgentEvent, Answer, Outcome, Question } from "./agent/agent.ts";
export { type AgentHandle, type AgentOptions, openAgent } from "./app/embed.ts";
export { type Repair, repairJson } from "./models/repair-json.ts";
