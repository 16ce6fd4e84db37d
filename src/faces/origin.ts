import type { AgentEvent } from "../agent/agent.ts";

export interface Traced {
  event: Exclude<AgentEvent, { type: "subagent" }>;
  /** Absent for the main agent's own events. */
  subagent?: { agentId: string; agentType: string };
}

/** An event without its wrappers, and the subagent whose it is, however deep. */
export function traced(event: AgentEvent, subagent?: Traced["subagent"]): Traced {
  return event.type === "subagent" ? traced(event.event, event) : { event, subagent };
}

/** A call's id is unique only among its own agent's, so a client is given a subagent's with a prefix. */
export function publicCallId(callId: string, agentId: string | undefined, sessionId: string): string {
  return agentId === undefined || agentId === sessionId ? callId : `${agentId}:${callId}`;
}
