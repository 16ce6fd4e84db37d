export const WIRES = ["messages", "chat", "responses", "ollama"] as const;
export type WireName = (typeof WIRES)[number];

export const EFFORTS = ["low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof EFFORTS)[number];

/** US dollars for a million tokens. */
interface Rates {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

export interface Price extends Rates {
  /** Other rates for a whole request, once its prompt is over `above` tokens. Lowest first. */
  tiers?: (Rates & { above: number })[];
}

/** What is known of one model. The catalogue stores these, so a change to them is a change of format. */
export interface ModelFacts {
  /** The wire that serves it best at its vendor. Default: the provider's. */
  wire?: WireName;
  /** When Chat refuses it tools, so that only Responses will do. */
  needsResponses?: "always" | "withEffort";
  contextTokens?: number;
  /** The longest reply, with its reasoning. */
  outputTokens?: number;
  takesImages?: boolean;
  /** It was trained to edit files with apply_patch. */
  takesPatches?: boolean;
  /** The most images in a request, the longest side of one in pixels, and the largest request. */
  maxImages?: number;
  maxImageSide?: number;
  maxRequestBytes?: number;
  /** How its reasoning is steered: not at all, by a number of tokens, by an effort, or only on and off. */
  thinking?: "none" | "budget" | "effort" | "switch";
  /** Lowest first. */
  efforts?: Effort[];
  /** It takes a number of tokens as well as an effort. */
  takesBudget?: boolean;
  alwaysThinks?: boolean;
  /** What its prompt cache needs: marks in the messages, or a key for the conversation. */
  caching?: "marks" | "key";
  price?: Price;
  /** The day by which its vendor had stopped serving it. */
  retired?: string;
  /** From a local server: the number of its weights, and whether its template can offer tools. */
  parameters?: number;
  takesTools?: boolean;
}

/** The window of a model that nothing is known of. */
export const ASSUMED_CONTEXT_TOKENS = 128_000;

/** Below about this size, a model that is left to itself seldom finishes a task. */
const SMALL_PARAMETERS = 5e9;

/** Whether the model needs each step chosen from a list, because it is small or cannot be offered tools. */
export function needsGuiding({ parameters = Infinity, takesTools }: ModelFacts): boolean {
  return parameters < SMALL_PARAMETERS || takesTools === false;
}
