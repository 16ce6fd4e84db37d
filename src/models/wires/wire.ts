import { type JsonObject, mapStrings } from "../../core/json.ts";
import { shortHash } from "../../core/text.ts";
import type { Draft, DraftPart } from "../draft.ts";
import type { AssistantMessage, Image, Message, ToolCall, ToolResult, Usage } from "../message.ts";
import type { ModelEvent, ModelRequest, ToolSpec } from "../model.ts";
import type { Selection } from "../select.ts";

export interface Credential {
  /** An API key, or a bearer token. Only the Messages wire sends the two differently. */
  kind: "key" | "token";
  value: string;
  /** Where it came from, for messages: a variable, a flag, an account. */
  source: string;
}

/** A model, with what has been learnt about it from its errors. */
export interface Target extends Selection {
  /** Optional fields that it turned down. */
  rejected: Set<string>;
  /** The most output tokens that it takes. */
  outputCap: number;
  /** Messages whose reasoning it no longer accepts. */
  unsealed: WeakSet<Message>;
}

/** Adds one event to the draft, and says whether it was the last. Throws a `Failure` for an error event. */
export type Reader = (event: JsonObject) => boolean;

/** One protocol. It translates; sending, retrying and caching are the client's. */
export interface Wire {
  path: string;
  /** The field that holds the conversation. */
  listField: string;
  headers(credential: Credential | undefined): Record<string, string>;
  /** Every field of the body but the conversation, the tools and the instructions. */
  settings(request: ModelRequest, target: Target): JsonObject;
  tool(tool: ToolSpec, target: Target): object;
  searchTool?: object;
  /** The system prompt, as body fields or as the conversation's first item. */
  instructions(system: string, target: Target): { fields?: JsonObject; item?: object };
  items(message: Message, previous: Message | undefined, target: Target): object[];
  /** Asks for the prompt to be cached up to the end of this encoded message. */
  markCached?(encoded: Buffer): Buffer[];
  reader(draft: Draft, emit: (event: ModelEvent) => void): Reader;
}

/** JSON text in which every string is well formed, since providers reject half a surrogate pair. */
export function encodeJson(value: unknown): string {
  const json = JSON.stringify(value);
  return /\\ud[89a-f]/.test(json) ? JSON.stringify(mapStrings(value, (text) => text.toWellFormed())) : json;
}

/** Providers reject empty content, so these stand in for it. */
export const NO_REPLY = "(no reply)";
export const orPlaceholder = (text: string, placeholder = "(no output)"): string =>
  text.trim() ? text : placeholder;

export const resultText = ({ text, isError }: ToolResult): string =>
  isError ? `Error: ${text}` : orPlaceholder(text);

export const dataUrl = ({ mediaType, data }: Image): string => `data:${mediaType};base64,${data}`;

export const IMAGE_OMITTED = "[An image was left out, because this model does not take images.]";

export function takesImages({ provider, model, rejected }: Target): boolean {
  return !provider.textOnlyModels?.test(model) && !rejected.has("image");
}

/** Whether this model wrote the message, and may be given its sealed parts back. */
export function isOwn(message: AssistantMessage, { provider, model, unsealed }: Target): boolean {
  return message.origin.provider === provider.id && message.origin.model === model && !unsealed.has(message);
}

/** The same id always gives the same result, so calls stay paired and earlier requests stay a prefix. */
export function wireId(id: string, { provider }: Target): string {
  if (provider.shortCallIds) return /^[a-zA-Z0-9]{9}$/.test(id) ? id : shortHash(id);
  const fits = provider.wire === "messages" ? /^[\w-]{1,64}$/ : /^[\w.:-]{1,40}$/;
  return fits.test(id) ? id : `call_${shortHash(id)}`;
}

/** A model may call a tool by a name that its provider would not accept back. */
export const wireName = ({ name }: ToolCall): string =>
  name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";

/** For the wires on which the prompt's count includes its cached tokens. Some servers send null for a count. */
export function usageOf(prompt?: number | null, cached?: number | null, output?: number | null): Usage {
  const cacheReadTokens = cached ?? 0;
  return {
    inputTokens: Math.max(0, (prompt ?? 0) - cacheReadTokens),
    outputTokens: output ?? 0,
    cacheWriteTokens: 0,
    cacheReadTokens,
  };
}

export function effortOf(budget: number): "low" | "medium" | "high" {
  if (budget < 4096) return "low";
  return budget < 16_384 ? "medium" : "high";
}

export const bearer = (credential: Credential | undefined): Record<string, string> =>
  credential ? { authorization: `Bearer ${credential.value}` } : {};

/** Appends streamed text to the last part if that is of the same kind, and announces it. */
export function appendDelta(
  parts: DraftPart[],
  type: "text" | "reasoning",
  text: string,
  emit: (event: ModelEvent) => void,
) {
  if (!text) return;
  const last = parts.at(-1);
  if (last?.type === type) last.text += text;
  else parts.push({ type, text });
  emit({ type, text });
}
