import type Anthropic from "@anthropic-ai/sdk";
import type { JsonObject } from "../../core/formats/json.ts";
import type { ReplyDraft } from "../draft.ts";
import { Failure } from "../failure.ts";
import type { AssistantMessage, DraftPart, Image, Message, Text } from "../message.ts";
import type { ModelEvent, ModelRequest, StopReason } from "../model.ts";
import { thinkingOf } from "../thinking.ts";
import {
  apiUrl,
  bearer,
  isOwn,
  markLastPart,
  marksCache,
  NO_REPLY,
  orPlaceholder,
  outputLimit,
  type Reader,
  type Wire,
  type WireTarget,
  wireId,
  wireName,
} from "./wire.ts";

const MIN_THINKING_BUDGET = 1024;

/** This wire demands a limit. It is for a model whose own is not known. */
const ASSUMED_OUTPUT_TOKENS = 32_000;

const STOPS: Partial<Record<Anthropic.StopReason, StopReason>> = {
  max_tokens: "max_tokens",
  refusal: "refusal",
  model_context_window_exceeded: "context_limit",
};

function userBlocks(content: (Text | Image)[]): (Anthropic.TextBlockParam | Anthropic.ImageBlockParam)[] {
  return content
    .filter((part) => part.type === "image" || part.text.trim())
    .map((part) => {
      if (part.type === "text") return { type: "text", text: part.text };
      return { type: "image", source: { type: "base64", media_type: part.mediaType, data: part.data } };
    });
}

function assistantBlocks(message: AssistantMessage, target: WireTarget): Anthropic.ContentBlockParam[] {
  const blocks = message.content.flatMap((part): Anthropic.ContentBlockParam[] => {
    if (part.type === "text") return part.text.trim() ? [{ type: "text", text: part.text }] : [];
    if (part.type === "call")
      return [{ type: "tool_use", id: wireId(part.id, target), name: wireName(part), input: part.input }];
    if (!part.sealed || part.field || !isOwn(message, target)) return [];
    const { signature, data } = part.sealed;
    if (typeof data === "string") return [{ type: "redacted_thinking", data }];
    return [{ type: "thinking", thinking: part.text, signature: String(signature) }];
  });
  const saysSomething = blocks.some(({ type }) => type === "text" || type === "tool_use");
  return saysSomething ? blocks : [...blocks, { type: "text", text: NO_REPLY }];
}

/** `content` comes last, which is what lets a cache mark be added without encoding again. */
function toParam(message: Message, target: WireTarget): Anthropic.MessageParam {
  if (message.role === "assistant") return { role: "assistant", content: assistantBlocks(message, target) };
  if (message.role === "user") {
    const content = userBlocks(message.content);
    return { role: "user", content: content.length ? content : [{ type: "text", text: NO_REPLY }] };
  }
  const content = message.results.map(({ callId, text, isError, images }): Anthropic.ToolResultBlockParam => {
    const body = orPlaceholder(text);
    const content = images ? userBlocks([{ type: "text", text: body }, ...images]) : body;
    return {
      type: "tool_result",
      tool_use_id: wireId(callId, target),
      is_error: isError || undefined,
      content,
    };
  });
  return { role: "user", content };
}

type Settings = Partial<Anthropic.MessageCreateParamsStreaming>;

/** With a budget, a turn that began without this model's own thinking must also end without it. */
function canThink({ messages }: ModelRequest, target: WireTarget): boolean {
  const opening = messages[messages.findLastIndex(({ role }) => role === "user") + 1];
  return opening?.role !== "assistant" || isOwn(opening, target);
}

function takesBudget({ thinkingBudget }: ModelRequest, { facts, rejected }: WireTarget): boolean {
  if (rejected.has("budget_tokens")) return false;
  if (rejected.has("adaptive") || facts.thinking === "budget") return true;
  return Boolean(thinkingBudget && (facts.takesBudget || !facts.thinking));
}

function thinkingSettings(request: ModelRequest, target: WireTarget, limit: number): Settings {
  const thinking = thinkingOf(request, target.facts);
  if (!thinking) return {};
  if (!thinking.isOn) return target.facts.thinking === "effort" ? { thinking: { type: "disabled" } } : {};
  // Otherwise nothing but pings arrives while the model thinks.
  const display = target.rejected.has("display") ? undefined : "summarized";
  if (!takesBudget(request, target)) {
    const { isChosen, effort } = thinking;
    return {
      thinking: { type: "adaptive", display },
      output_config: isChosen && effort ? { effort } : undefined,
    };
  }
  // The budget counts towards the limit, and must be below it.
  const budget = Math.max(thinking.budget, MIN_THINKING_BUDGET);
  if (!canThink(request, target) || (limit <= budget && !thinking.isChosen)) return {};
  const most = Math.min(target.outputCap, target.facts.outputTokens ?? Infinity);
  const total = limit > budget ? limit : Math.min(budget + limit, most);
  return {
    max_tokens: total,
    thinking: { type: "enabled", budget_tokens: Math.min(budget, total - 1), display },
  };
}

function settings(request: ModelRequest, target: WireTarget): Settings {
  const limit = outputLimit(request, target) ?? ASSUMED_OUTPUT_TOKENS;
  return {
    model: target.model,
    stream: true,
    max_tokens: limit,
    tool_choice: request.forbidsCalls && request.tools.length ? { type: "none" } : undefined,
    ...thinkingSettings(request, target, limit),
  };
}

function openBlock(block: Anthropic.ContentBlock, draft: ReplyDraft): DraftPart | undefined {
  switch (block.type) {
    case "text":
      return { type: "text", text: block.text ?? "" };
    case "thinking":
      return {
        type: "reasoning",
        text: block.thinking ?? "",
        sealed: block.signature ? { signature: block.signature } : undefined,
      };
    case "redacted_thinking":
      return { type: "reasoning", text: "", sealed: { data: block.data } };
    case "tool_use": {
      // Some servers send the whole input here, and no deltas.
      const json = Object.keys(block.input ?? {}).length ? JSON.stringify(block.input) : "";
      return { type: "call", id: block.id ?? "", name: block.name, json };
    }
    case "web_search_tool_result":
      if (Array.isArray(block.content))
        draft.sources.push(...block.content.map(({ title, url }) => ({ title, url })));
      return undefined;
    default:
      return undefined;
  }
}

function extend(
  part: DraftPart | undefined,
  delta: Anthropic.RawContentBlockDelta,
  emit: (event: ModelEvent) => void,
) {
  if (part?.type === "call" && delta.type === "input_json_delta") {
    part.json += delta.partial_json;
  } else if (part?.type === "text" && delta.type === "text_delta") {
    part.text += delta.text;
    emit({ type: "text", text: delta.text });
  } else if (part?.type === "reasoning" && delta.type === "thinking_delta") {
    part.text += delta.thinking;
    emit({ type: "reasoning", text: delta.thinking });
  } else if (part?.type === "reasoning" && delta.type === "signature_delta" && delta.signature) {
    part.sealed = { signature: `${part.sealed?.signature ?? ""}${delta.signature}` };
  }
}

/** Later counts replace earlier ones, and a missing one keeps what was known. */
function countTokens(draft: ReplyDraft, usage: Partial<Anthropic.MessageDeltaUsage> | undefined): void {
  draft.usage = {
    inputTokens: usage?.input_tokens ?? draft.usage.inputTokens,
    outputTokens: usage?.output_tokens ?? draft.usage.outputTokens,
    cacheWriteTokens: usage?.cache_creation_input_tokens ?? draft.usage.cacheWriteTokens,
    cacheReadTokens: usage?.cache_read_input_tokens ?? draft.usage.cacheReadTokens,
  };
}

function reader(draft: ReplyDraft, emit: (event: ModelEvent) => void): Reader {
  const open = new Map<number, DraftPart>();
  return (raw) => {
    if (raw.type === "error") throw new Failure(raw);
    const event = raw as unknown as Anthropic.RawMessageStreamEvent;
    if (event.type === "message_start") countTokens(draft, event.message.usage);
    if (event.type === "content_block_delta" && event.delta) extend(open.get(event.index), event.delta, emit);
    if (event.type === "content_block_start") {
      const part = openBlock(event.content_block, draft);
      if (part) open.set(event.index, part);
      if (part) draft.parts.push(part);
    }
    if (event.type === "message_delta") {
      countTokens(draft, event.usage);
      if (event.delta?.stop_reason) draft.stop = STOPS[event.delta.stop_reason] ?? "end_turn";
      draft.explanation ??=
        event.delta?.stop_details?.explanation ?? event.delta?.stop_details?.category ?? undefined;
    }
    return event.type === "message_stop";
  };
}

/** Anthropic Messages. */
export const messagesWire: Wire = {
  url: (base) => apiUrl(base, "/messages"),
  listField: "messages",
  headers: (credential) => ({
    "anthropic-version": "2023-06-01",
    ...(credential?.kind === "key" ? { "x-api-key": credential.value } : bearer(credential)),
  }),
  settings: (request, target) => settings(request, target) as JsonObject,
  tool: ({ name, description, schema, streamsInput }): Anthropic.Tool => ({
    name,
    description,
    input_schema: { ...schema, type: "object" },
    eager_input_streaming: streamsInput,
  }),
  searchTool: {
    type: "web_search_20250305",
    name: "web_search",
    max_uses: 3,
  } satisfies Anthropic.WebSearchTool20250305,
  instructions(text, target) {
    const mark = marksCache(target) ? ({ type: "ephemeral" } as const) : undefined;
    return {
      fields: { system: [{ type: "text", text, cache_control: mark } satisfies Anthropic.TextBlockParam] },
    };
  },
  items: (message, _previous, target) => [toParam(message, target)],
  markCached: markLastPart,
  reader,
};
