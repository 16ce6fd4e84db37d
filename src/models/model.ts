import type { JsonObject } from "../core/formats/json.ts";
import type { Effort, ModelFacts } from "./facts.ts";
import type { AssistantMessage, DraftCall, Message, Usage } from "./message.ts";

export interface ToolSpec {
  name: string;
  description: string;
  schema: JsonObject;
  /** Its arguments are long, and worth watching as they arrive. Some providers hold them back unless asked. */
  streamsInput?: boolean;
}

export type ModelEvent =
  | { type: "text"; text: string }
  | { type: "reasoning"; text: string }
  /** Whatever was streamed since the request began is void, and will be streamed again. */
  | { type: "retry"; attempt: number; delayMs: number; reason: string }
  /** Likewise void, and another model takes over. */
  | { type: "failover"; reason: string; model: string; provider: string }
  | { type: "warning"; message: string }
  | { type: "progress"; message: string; done?: number; total?: number };

/** Who hears of work on a model's behalf, and can stop it. */
export interface Watcher {
  signal: AbortSignal;
  onEvent(event: ModelEvent): void;
}

export interface ModelRequest extends Watcher {
  system: string;
  /** Pass the same array each time, so that it is encoded once. */
  tools: readonly ToolSpec[];
  /** The tools stay in the request, for the cache's sake, but the reply must be text. */
  forbidsCalls?: boolean;
  messages: readonly Message[];
  /** About how long the prompt is, so that the output limit can leave it room. */
  promptTokens?: number;
  /** Default: the model's own limit. */
  maxTokens?: number;
  /** With neither of these, a model that reasons does so moderately. */
  effort?: Effort | "off";
  thinkingBudget?: number;
  /** The same for every request of one conversation. */
  cacheKey?: string;
  /** Offer the provider's own web search. */
  hostedSearch?: boolean;
  /** Another model will take over if this one fails, so it is not waited for long. */
  hasFallback?: boolean;
  /** Hears of the call that is being written, each time that it may have grown. */
  onDraft?(call: DraftCall): void;
  /** Only for a model that `isGuided`. */
  constraint?: Constraint;
}

/** How a local model's reply is sampled. */
export interface Constraint {
  temperature: number;
  /** A JSON Schema, which a grammar holds the reply to. */
  schema?: JsonObject;
  /** The reply ends before this text. */
  stop?: string;
}

export type StopReason = "end_turn" | "max_tokens" | "context_limit" | "refusal";

export interface WebSource {
  title: string;
  url: string;
}

export interface Reply {
  message: AssistantMessage;
  usage: Usage;
  /** US dollars. Absent if the model has no price. */
  costUsd?: number;
  /** It is from a model that took over from the one that was asked. */
  isFallback?: boolean;
  stop: StopReason;
  /** Why the model refused, if its provider says. */
  explanation?: string;
  /** The pages that a hosted search found. */
  sources: WebSource[];
}

/** All that the loop knows of a model. */
export interface Model {
  /** As the provider knows it. */
  readonly name: string;
  readonly provider: { id: string; name: string };
  readonly hostedSearch: boolean;
  /** As far as they are known now. A local model's are known once it has been prepared. */
  readonly facts: ModelFacts;
  /** Whether it is led through a task one constrained step at a time. */
  readonly isGuided: boolean;
  contextTokens(): number;
  /** Loads a local model, or asks its server what it is. `complete` does so too. */
  prepare(watcher: Watcher): Promise<void>;
  /** Rejects with the code `CONTEXT_LIMIT` if the request does not fit. */
  complete(request: ModelRequest): Promise<Reply>;
}
