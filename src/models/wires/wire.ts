import { type JsonObject, mapStrings } from "../../core/formats/json.ts";
import { shortHash } from "../../core/text.ts";
import type { ReplyDraft } from "../draft.ts";
import type { ModelFacts, WireName } from "../facts.ts";
import type {
  AssistantMessage,
  DraftPart,
  Image,
  Message,
  Reasoning,
  ToolCall,
  ToolResult,
  Usage,
} from "../message.ts";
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
export interface WireTarget extends Selection {
  facts: ModelFacts;
  /** The wire that its requests take now. */
  wire: WireName;
  /** Optional fields that it turned down. */
  rejected: Set<string>;
  /** The most output tokens that it takes. */
  outputCap: number;
  /** It refuses a call whose message lacks its reasoning. */
  demandsReasoning: boolean;
  /** Messages whose reasoning it no longer accepts. */
  unsealed: WeakSet<Message>;
}

/** Adds one event to the draft, and says whether it was the last. Throws a `Failure` for an error event. */
export type Reader = (event: JsonObject) => boolean;

/** One protocol. It translates; sending, retrying and caching are the client's. */
export interface Wire {
  url(base: URL): URL;
  /** How a reply is cut into events. Default: as server-sent events. */
  framing?: "lines";
  /** The field that holds the conversation. */
  listField: string;
  headers(credential: Credential | undefined): Record<string, string>;
  /** Every field of the body but the conversation, the tools and the instructions. */
  settings(request: ModelRequest, target: WireTarget): JsonObject;
  tool(tool: ToolSpec, target: WireTarget): object;
  searchTool?: object;
  /** The system prompt, as body fields or as the conversation's first item. */
  instructions(system: string, target: WireTarget): { fields?: JsonObject; item?: object };
  items(message: Message, previous: Message | undefined, target: WireTarget): object[];
  /** Asks for the prompt to be cached up to the end of this encoded message. */
  markCached?(encoded: Buffer): Buffer[];
  reader(draft: ReplyDraft, emit: (event: ModelEvent) => void): Reader;
}

/** A base URL may or may not end in `/v1`. One that has a version elsewhere, like Gemini's, is left alone. */
export function apiUrl(base: URL, path: string): URL {
  const url = new URL(base);
  const given = url.pathname.replace(/\/+$/, "");
  // People also paste the whole endpoint.
  const root = given.replace(/\/(chat\/completions|messages|responses)$/, "");
  const isComplete = root !== given || /\/v\d+\w*(\/|$)/.test(root);
  url.pathname = `${root}${isComplete ? "" : "/v1"}${path}`;
  return url;
}

/** A path of a local server's own, outside its OpenAI-compatible `/v1`. */
export function serverUrl(base: URL, path: string): URL {
  const url = new URL(base);
  url.pathname = url.pathname.replace(/(\/v1(\/chat\/completions)?|\/api(\/chat)?)?\/*$/, "") + path;
  return url;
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

/** Whether this model wrote the message, and may be given its sealed parts back. */
export function isOwn(message: AssistantMessage, { provider, model, unsealed }: WireTarget): boolean {
  return message.origin.provider === provider.id && message.origin.model === model && !unsealed.has(message);
}

/** The same id always gives the same result, so calls stay paired and earlier requests stay a prefix. */
export function wireId(id: string, { provider, wire }: WireTarget): string {
  if (provider.shortCallIds) return /^[a-zA-Z0-9]{9}$/.test(id) ? id : shortHash(id);
  const fits = wire === "messages" ? /^[\w-]{1,64}$/ : /^[\w.:-]{1,40}$/;
  return fits.test(id) ? id : `call_${shortHash(id)}`;
}

/** A model may call a tool by a name that its provider would not accept back. */
export const wireName = ({ name }: ToolCall): string =>
  name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";

type Count = number | null | undefined;

/** For the wires on which the prompt's count includes its cached tokens. Some servers send null for a count. */
export function usageOf(counts: { prompt: Count; output: Count; read?: Count; written?: Count }): Usage {
  const [cacheReadTokens, cacheWriteTokens] = [counts.read ?? 0, counts.written ?? 0];
  return {
    inputTokens: Math.max(0, (counts.prompt ?? 0) - cacheReadTokens - cacheWriteTokens),
    outputTokens: counts.output ?? 0,
    cacheWriteTokens,
    cacheReadTokens,
  };
}

/** The limit to send: the one asked for, or the model's own as far as the window has room for it. */
export function outputLimit(request: ModelRequest, { facts, outputCap }: WireTarget): number | undefined {
  const { maxTokens, promptTokens = 0 } = request;
  const { outputTokens = Infinity, contextTokens = Infinity } = facts;
  // The prompt's length is partly a guess, and many servers refuse a limit that would pass the window.
  const room = Math.max(contextTokens - 1.5 * promptTokens - 1024, contextTokens / 8);
  const limit = Math.min(maxTokens ?? (facts.outputTokens ? room : Infinity), outputTokens, outputCap);
  return limit === Infinity ? undefined : Math.floor(limit);
}

/** Claude's cache needs marks, on whichever wire it is reached. */
export const marksCache = ({ wire, facts, rejected }: WireTarget): boolean =>
  (wire === "messages" || facts.caching === "marks") && !rejected.has("cache_control");

export const bearer = (credential: Credential | undefined): Record<string, string> =>
  credential ? { authorization: `Bearer ${credential.value}` } : {};

/** Appends streamed text to the last part if that is of the same kind, and announces it. */
export function appendDelta(
  parts: DraftPart[],
  type: "text" | "reasoning",
  text: string,
  emit: (event: ModelEvent) => void,
  field?: Reasoning["field"],
) {
  if (!text) return;
  const last = parts.at(-1);
  if (last?.type === type) last.text += text;
  else parts.push(type === "reasoning" ? { type, text, field } : { type, text });
  emit({ type, text });
}

const CACHE_MARK = Buffer.from(',"cache_control":{"type":"ephemeral"}}]}');

/** Puts Anthropic's cache mark on the last part of an encoded message. */
export const markLastPart: Wire["markCached"] = (encoded) => [encoded.subarray(0, -"}]}".length), CACHE_MARK];
