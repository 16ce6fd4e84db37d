import type OpenAI from "openai";
import type { Draft, DraftCall } from "../draft.ts";
import { Failure } from "../failure.ts";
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
import {
  appendDelta,
  bearer,
  dataUrl,
  effortOf,
  encodeJson,
  IMAGE_OMITTED,
  isOwn,
  NO_REPLY,
  orPlaceholder,
  type Reader,
  resultText,
  type Target,
  takesImages,
  usageOf,
  type Wire,
  wireId,
  wireName,
} from "./wire.ts";

// The SDK's types, with the fields that other vendors have added to the protocol.
type Signed = { extra_content?: { google?: { thought_signature?: string } } };
type CallDelta = Partial<OpenAI.ChatCompletionChunk.Choice.Delta.ToolCall> & Signed;
type ContentPiece = { type: string; text?: string; thinking?: { text?: string }[] };
type Delta = {
  content?: string | ContentPiece[] | null;
  refusal?: string | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  tool_calls?: CallDelta[] | null;
};
type Counts = OpenAI.CompletionUsage & { prompt_cache_hit_tokens?: number };
type Chunk = {
  choices?: { delta?: Delta | null; finish_reason?: string | null }[];
  usage?: Counts | null;
  x_groq?: { usage?: Counts };
};
type Param = OpenAI.ChatCompletionMessageParam & { reasoning_content?: string };

/** What Gemini accepts on a call that it did not make. */
const UNSIGNED = "skip_thought_signature_validator";

const STOPS = new Map<string, StopReason>([
  ["length", "max_tokens"],
  ["model_length", "context_limit"],
  ["content_filter", "refusal"],
]);

const BROKEN_OFF = /^(error|network_error|abort(ed)?|cancell?ed|insufficient_system_resource)$/;

const reasons = ({ provider, model }: Target) => provider.reasoningModels?.test(model) ?? false;

function userParam(content: (Text | Image)[], target: Target): Param {
  if (!content.some((part) => part.type === "image") || !takesImages(target)) {
    const text = content.map((part) => (part.type === "text" ? part.text : IMAGE_OMITTED)).join("\n");
    return { role: "user", content: orPlaceholder(text, NO_REPLY) };
  }
  const parts = content.flatMap((part): OpenAI.ChatCompletionContentPart[] => {
    if (part.type === "image") return [{ type: "image_url", image_url: { url: dataUrl(part) } }];
    return part.text.trim() ? [{ type: "text", text: part.text }] : [];
  });
  return { role: "user", content: parts };
}

function assistantParam(message: AssistantMessage, target: Target): Param {
  const { signsCalls, replaysReasoning, id } = target.provider;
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
  const reasoning = message.content.filter((part) => part.type === "reasoning").map((part) => part.text);
  const ownReasoning = message.origin.provider === id ? reasoning.join("") : "";
  const replays =
    replaysReasoning && !target.rejected.has("reasoning_content") && (ownReasoning || calls.length);
  return {
    role: "assistant",
    content: calls.length && !text.trim() ? null : orPlaceholder(text, NO_REPLY),
    reasoning_content: replays ? ownReasoning : undefined,
    tool_calls: calls.length ? calls : undefined,
  };
}

const BRIDGE: Param = { role: "assistant", content: NO_REPLY };

/** A tool message holds only text, so its images follow in a user message. */
function toolParams({ results }: ToolMessage, target: Target): Param[] {
  const params = results.map((result): Param => {
    return { role: "tool", tool_call_id: wireId(result.callId, target), content: resultText(result) };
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

function items(message: Message, previous: Message | undefined, target: Target): Param[] {
  if (message.role === "assistant") return [assistantParam(message, target)];
  if (message.role === "tool") return toolParams(message, target);
  const needsBridge = target.provider.strictTurns && previous?.role === "tool";
  return [...(needsBridge ? [BRIDGE] : []), userParam(message.content, target)];
}

function settings({ maxTokens, thinkingBudget }: ModelRequest, target: Target) {
  const limitFields = ["max_tokens", "max_completion_tokens"] as const;
  const limitField = (reasons(target) ? limitFields.toReversed() : limitFields).find(
    (field) => !target.rejected.has(field),
  );
  return {
    model: target.model,
    stream: true,
    stream_options: { include_usage: true },
    ...(limitField && { [limitField]: Math.min(maxTokens, target.outputCap) }),
    reasoning_effort: thinkingBudget && reasons(target) ? effortOf(thinkingBudget) : undefined,
  } satisfies Partial<OpenAI.ChatCompletionCreateParamsStreaming>;
}

function startsAnother(call: DraftCall, id?: string, name?: string, json?: string): boolean {
  if (id && call.id && id !== call.id) return true;
  if (!name || !call.name) return false;
  // Some servers repeat the name on every fragment, so the same name is a new call only after whole arguments.
  return name !== call.name || (isClosedObject(call.json) && (Boolean(json) || !id));
}

/** Servers omit `index`, repeat it, or omit ids, so a call is told from the next by whatever is there. */
function callReader(draft: Draft): (delta: CallDelta) => void {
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

function countTokens(draft: Draft, counts: Counts): void {
  const cached = counts.prompt_tokens_details?.cached_tokens ?? counts.prompt_cache_hit_tokens;
  draft.usage = usageOf(counts.prompt_tokens, cached, counts.completion_tokens);
}

function reader(draft: Draft, emit: (event: ModelEvent) => void): Reader {
  const readCall = callReader(draft);
  const append = (type: "text" | "reasoning", text?: string | null) =>
    appendDelta(draft.parts, type, text ?? "", emit);
  let refused = false;
  return (raw) => {
    if (raw.error || raw.object === "error") throw new Failure(raw);
    const { choices, usage, x_groq }: Chunk = raw;
    const delta = choices?.[0]?.delta ?? {};
    const finish = choices?.[0]?.finish_reason;
    append("reasoning", delta.reasoning_content ?? delta.reasoning);
    for (const piece of Array.isArray(delta.content)
      ? delta.content
      : [{ type: "text", text: delta.content }]) {
      append("reasoning", "thinking" in piece ? piece.thinking?.map(({ text }) => text).join("") : "");
      append("text", piece.text);
    }
    append("text", delta.refusal);
    refused ||= Boolean(delta.refusal);
    for (const call of delta.tool_calls ?? []) readCall(call);

    const counts = usage ?? x_groq?.usage;
    if (counts) countTokens(draft, counts);
    if (finish && BROKEN_OFF.test(finish)) throw new Failure(`the reply ended with '${finish}'`);
    if (finish) draft.stop = refused ? "refusal" : (STOPS.get(finish) ?? "end_turn");
    // Usage may still follow the finish, so only [DONE] or the end of the body ends this stream.
    return false;
  };
}

/** OpenAI Chat Completions, which most other vendors and local servers also speak. */
export const wire: Wire = {
  path: "/chat/completions",
  listField: "messages",
  headers: bearer,
  settings,
  tool: ({ name, description, schema }): OpenAI.ChatCompletionFunctionTool => ({
    type: "function",
    function: { name, description, parameters: schema },
  }),
  instructions: (content, target) => ({
    item: {
      role: reasons(target) && /^o\d/.test(target.model) ? "developer" : "system",
      content,
    } satisfies Param,
  }),
  items,
  reader,
};
