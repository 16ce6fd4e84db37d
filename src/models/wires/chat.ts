import type OpenAI from "openai";
import type { JsonObject } from "../../core/formats/json.ts";
import type { ReplyDraft } from "../draft.ts";
import { Failure } from "../failure.ts";
import type { DraftCall } from "../message.ts";
import {
  type AssistantMessage,
  callsOf,
  type Image,
  type Message,
  type Text,
  type ToolMessage,
  textOf,
} from "../message.ts";
import type { ModelEvent, ModelRequest, StopReason } from "../model.ts";
import { isClosedObject } from "../repair-json.ts";
import { type ReasoningDelta, reasoningFields, reasoningReader, replayOf } from "./chat-reasoning.ts";
import {
  apiUrl,
  appendDelta,
  bearer,
  dataUrl,
  encodeJson,
  isOwn,
  markLastPart,
  marksCache,
  NO_REPLY,
  orPlaceholder,
  outputLimit,
  type Reader,
  resultText,
  usageOf,
  type Wire,
  type WireTarget,
  wireId,
  wireName,
} from "./wire.ts";

// The SDK's types, with the fields that other vendors have added to the protocol.
type Signed = { extra_content?: { google?: { thought_signature?: string } } };
type CallDelta = Partial<OpenAI.ChatCompletionChunk.Choice.Delta.ToolCall> & Signed;
type Delta = ReasoningDelta & { refusal?: string | null; tool_calls?: CallDelta[] | null };
type Counts = OpenAI.CompletionUsage & {
  prompt_cache_hit_tokens?: number;
  cached_tokens?: number;
  cache_creation_input_tokens?: number;
  cost?: number;
  is_byok?: boolean;
};
type Chunk = {
  choices?: {
    delta?: Delta | null;
    finish_reason?: string | null;
    native_finish_reason?: string | null;
    usage?: Counts;
  }[];
  usage?: Counts | null;
  x_groq?: { usage?: Counts };
};
type Param = OpenAI.ChatCompletionMessageParam;

/** What Gemini accepts on a call that it did not make. */
const UNSIGNED = "skip_thought_signature_validator";

const STOPS = new Map<string, StopReason>([
  ["length", "max_tokens"],
  ["model_length", "context_limit"],
  ["model_context_window_exceeded", "context_limit"],
  ["sensitive", "refusal"],
  ["content_filter", "refusal"],
]);

const BROKEN_OFF = /^(error|network_error|abort(ed)?|cancell?ed|insufficient_system_resource)$/;

const MALFORMED = /malformed|unexpected_tool_call/i;

/** A cache mark goes on a part, so where marks are used even plain text is sent as one. */
const textContent = (text: string, target: WireTarget): string | OpenAI.ChatCompletionContentPartText[] =>
  marksCache(target) ? [{ type: "text", text }] : text;

function userParam(content: (Text | Image)[], target: WireTarget): Param {
  if (content.every((part) => part.type === "text")) {
    const text = content.map((part) => part.text).join("\n");
    return { role: "user", content: textContent(orPlaceholder(text, NO_REPLY), target) };
  }
  const parts = content.flatMap((part): OpenAI.ChatCompletionContentPart[] => {
    if (part.type === "image") return [{ type: "image_url", image_url: { url: dataUrl(part) } }];
    return part.text.trim() ? [{ type: "text", text: part.text }] : [];
  });
  return { role: "user", content: parts };
}

function assistantParam(message: AssistantMessage, target: WireTarget): Param {
  const { signsCalls } = target.provider;
  const calls = callsOf(message).map((call): OpenAI.ChatCompletionMessageFunctionToolCall & Signed => {
    const signature = isOwn(message, target) ? call.signature : signsCalls && UNSIGNED;
    return {
      id: wireId(call.id, target),
      type: "function",
      function: { name: wireName(call), arguments: encodeJson(call.input) },
      extra_content: signature ? { google: { thought_signature: signature } } : undefined,
    };
  });
  const text = textOf(message);
  return {
    role: "assistant",
    content: calls.length && !text.trim() ? null : orPlaceholder(text, NO_REPLY),
    ...replayOf(message, target),
    tool_calls: calls.length ? calls : undefined,
  };
}

const BRIDGE: Param = { role: "assistant", content: NO_REPLY };

/** A tool message holds only text, so its images follow in a user message. */
function toolParams({ results }: ToolMessage, target: WireTarget): Param[] {
  const params = results.map((result): Param => {
    return {
      role: "tool",
      tool_call_id: wireId(result.callId, target),
      content: textContent(resultText(result), target),
    };
  });
  const images = results.flatMap((result) => result.images ?? []);
  if (images.length === 0) return params;
  const caption: Text = { type: "text", text: "The images from the tool results above." };
  return [
    ...params,
    ...(target.provider.strictTurns ? [BRIDGE] : []),
    userParam([...images, caption], target),
  ];
}

function items(message: Message, previous: Message | undefined, target: WireTarget): Param[] {
  if (message.role === "assistant") return [assistantParam(message, target)];
  if (message.role === "tool") return toolParams(message, target);
  const needsBridge = target.provider.strictTurns && previous?.role === "tool";
  return [...(needsBridge ? [BRIDGE] : []), userParam(message.content, target)];
}

/** OpenAI's reasoning models refuse `max_tokens`, and many other servers know no other name. */
function limitField({ provider, facts, rejected }: WireTarget): string | undefined {
  const fields = ["max_tokens", "max_completion_tokens"];
  const isNewer = provider.limitsCompletion || facts.needsResponses;
  return (isNewer ? fields.toReversed() : fields).find((field) => !rejected.has(field));
}

function constraintFields({ constraint }: ModelRequest): JsonObject {
  if (!constraint) return {};
  const { temperature, stop, schema } = constraint;
  return {
    temperature,
    stop: stop && [stop],
    response_format: schema && { type: "json_schema", json_schema: { name: "reply", strict: true, schema } },
    chat_template_kwargs: { enable_thinking: false },
  };
}

function settings(request: ModelRequest, target: WireTarget): JsonObject {
  const field = limitField(target);
  return {
    model: target.model,
    stream: true,
    stream_options: { include_usage: true },
    ...(field && { [field]: outputLimit(request, target) }),
    prompt_cache_key: target.facts.caching === "key" ? request.cacheKey : undefined,
    tool_choice: request.forbidsCalls && request.tools.length ? "none" : undefined,
    ...reasoningFields(request, target),
    ...constraintFields(request),
  };
}

function startsAnother(call: DraftCall, id?: string, name?: string, json?: string): boolean {
  if (id && call.id && id !== call.id) return true;
  if (!name || !call.name) return false;
  // Some servers repeat the name on every fragment, so the same name is a new call only after whole arguments.
  return name !== call.name || (isClosedObject(call.json) && (Boolean(json) || !id));
}

/** Servers omit `index`, repeat it, or omit ids, so a call is told from the next by whatever is there. */
function callReader(draft: ReplyDraft): (delta: CallDelta) => void {
  const byIndex = new Map<number, DraftCall>();
  const byId = new Map<string | undefined, DraftCall>();
  let last: DraftCall | undefined;
  return ({ id, index, function: fragment, extra_content }) => {
    const { name, arguments: json } = fragment ?? {};
    const isIndexed = typeof index === "number";
    let call = isIndexed ? (byIndex.get(index) ?? (name ? undefined : last)) : (byId.get(id) ?? last);
    if (!call || startsAnother(call, id, name, json)) {
      call = { type: "call", id: "", name: "", json: "" };
      draft.parts.push(call);
    }
    call.id ||= id ?? "";
    call.name ||= name ?? "";
    call.json += typeof json === "object" && json ? JSON.stringify(json) : (json ?? "");
    call.signature ??= extra_content?.google?.thought_signature;
    if (isIndexed) byIndex.set(index, call);
    if (id) byId.set(id, call);
    last = call;
  };
}

function countTokens(draft: ReplyDraft, counts: Counts): void {
  const { prompt_tokens: prompt, prompt_tokens_details: details, total_tokens: total, cost } = counts;
  draft.usage = usageOf({
    prompt,
    // Gemini and xAI count thinking in the total, and not in the completion.
    output: Math.max(counts.completion_tokens ?? 0, prompt && total ? total - prompt : 0),
    read: details?.cached_tokens ?? counts.prompt_cache_hit_tokens ?? counts.cached_tokens,
    written: details?.cache_write_tokens ?? counts.cache_creation_input_tokens,
  });
  // With the user's own key behind it, a gateway's charge is only its fee.
  if (typeof cost === "number" && cost >= 0 && !counts.is_byok) draft.costUsd = cost;
}

function reader(draft: ReplyDraft, emit: (event: ModelEvent) => void): Reader {
  const readCall = callReader(draft);
  const readContent = reasoningReader(draft, emit);
  let refused = false;
  return (raw) => {
    if (raw.error || raw.object === "error") throw new Failure(raw);
    const { choices, usage, x_groq }: Chunk = raw;
    const choice = choices?.[0];
    const delta = choice?.delta ?? {};
    const finish = choice?.finish_reason;
    readContent(delta);
    appendDelta(draft.parts, "text", delta.refusal ?? "", emit);
    refused ||= Boolean(delta.refusal);
    for (const call of delta.tool_calls ?? []) readCall(call);

    const counts = usage ?? x_groq?.usage ?? choice?.usage;
    if (counts) countTokens(draft, counts);
    const fault = [choice?.native_finish_reason, finish].find((each) => each && MALFORMED.test(each));
    if (fault || (finish && BROKEN_OFF.test(finish)))
      throw new Failure(`the reply ended with '${fault ?? finish}'`);
    // Gemini adds its own reason after a colon.
    const [kind = "", explanation] = finish?.split(/: */) ?? [];
    if (finish) draft.stop = refused ? "refusal" : (STOPS.get(kind) ?? "end_turn");
    draft.explanation ??= explanation;
    // Usage may still follow the finish, so only [DONE] or the end of the body ends this stream.
    return false;
  };
}

/** OpenAI Chat Completions, which most other vendors and local servers also speak. */
export const chatWire: Wire = {
  url: (base) => apiUrl(base, "/chat/completions"),
  listField: "messages",
  headers: bearer,
  settings,
  tool: ({ name, description, schema }): OpenAI.ChatCompletionFunctionTool => ({
    type: "function",
    function: { name, description, parameters: schema },
  }),
  instructions(text, target) {
    const marked = [{ type: "text", text, cache_control: { type: "ephemeral" } }];
    const role = target.provider.lists === "openai" && /^o\d/.test(target.model) ? "developer" : "system";
    return { item: { role, content: marksCache(target) ? marked : text } };
  },
  items,
  markCached: markLastPart,
  reader,
};
