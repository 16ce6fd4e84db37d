import type { Need } from "../gate/action.ts";
import type { ToolCall } from "../models/message.ts";
import type { Reply, StopReason } from "../models/model.ts";

/** What the gate needs a person to decide. */
export interface Question {
  /** Who asks: the session's own id, or a subagent's. Their calls' ids may be the same. */
  agentId: string;
  call: ToolCall;
  /** What would happen, in one line. */
  action: string;
  /** Such as the diff of an edit. */
  preview?: string;
  reason: string;
  needs: Need;
  /** Allow rules that would spare this question and its like, if any can. */
  always?: string[];
  /** The same only for the same call, with the same effect, in the same place. */
  fingerprint: string;
}

export interface Answer {
  allow: boolean;
  /** Passed on to the model. */
  reason?: string;
}

/** Why a run ended. Only `end_turn` means that it did its job. */
export type Stop = StopReason | "max_turns" | "max_cost" | "stuck" | "check_failed" | "hook";

/** One reply of the model, or of the guide in its place. */
export interface AgentReply extends Pick<Reply, "message" | "usage" | "explanation"> {
  stop: Stop;
}

export type Outcome =
  /** `explanation` is the provider's reason for a refusal, or a hook's for stopping. */
  | { status: "stopped"; stop: Stop; message: string; turns: number; explanation?: string }
  | { status: "parked"; question: Question; turns: number };
