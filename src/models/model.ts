import type { JsonObject } from "../core/json.ts";
import type { AssistantMessage, Message, Usage } from "./message.ts";

export interface ToolSpec {
  name: string;
  description: string;
  schema: JsonObject;
}

export type ModelEvent =
  | { type: "text"; text: string }
  | { type: "reasoning"; text: string }
  /** Whatever was streamed since the request began is void, and will be streamed again. */
  | { type: "retry"; attempt: number; delayMs: number; reason: string }
  | { type: "warning"; message: string }
  | { type: "progress"; message: string; done?: number; total?: number };

export interface ModelRequest {
  system: string;
  /** Pass the same array each time, so that it is encoded once. */
  tools: readonly ToolSpec[];
  messages: readonly Message[];
  maxTokens: number;
  /** Tokens that the model may spend on reasoning. */
  thinkingBudget?: number;
  /** Offer the provider's own web search. */
  hostedSearch?: boolean;
  signal: AbortSignal;
  onEvent(event: ModelEvent): void;
}

export type StopReason = "end_turn" | "max_tokens" | "context_limit" | "refusal";

export interface Source {
  title: string;
  url: string;
}

export interface Reply {
  message: AssistantMessage;
  usage: Usage;
  stop: StopReason;
  /** The pages that a hosted search found. */
  sources: Source[];
}

/** All that the loop knows of a model. */
export interface Model {
  /** As the provider knows it. */
  readonly name: string;
  readonly provider: { id: string; name: string };
  readonly hostedSearch: boolean;
  /** The window, as far as it is known now. A local server reveals it only once the model is loaded. */
  contextTokens(): number;
  /** Rejects with the code `CONTEXT_LIMIT` if the request does not fit. */
  complete(request: ModelRequest): Promise<Reply>;
}
