import type { AgentServers, Tool } from "../../agent/agent.ts";
import type { DeferredTools } from "../../agent/tools/deferred.ts";

/** Some of a run's tools, and what was started for them. */
export interface Toolbox {
  tools: Tool[];
  /** These are reached through the run's one ToolSearch and CallTool. */
  deferred?: DeferredTools[];
  /** Variables that these tools consume, which the agent's shell must not see. */
  privateVariables: string[];
  servers?: AgentServers;
  close?(): Promise<void>;
}

/** Whether a tool of this name is to be offered to the model at all. */
export type ToolFilter = (name: string, standsFor?: readonly string[]) => boolean;
