import type { JsonObject } from "../../core/formats/json.ts";
import type { ReplyDraft } from "../draft.ts";
import { Failure } from "../failure.ts";
import { type AssistantMessage, callsOf, type Image, type Message, textOf } from "../message.ts";
import type { ModelEvent, ModelRequest } from "../model.ts";
import { thinkingOf } from "../thinking.ts";
import {
  appendDelta,
  bearer,
  isOwn,
  NO_REPLY,
  orPlaceholder,
  outputLimit,
  type Reader,
  resultText,
  serverUrl,
  usageOf,
  type Wire,
  type WireTarget,
  wireName,
} from "./wire.ts";

interface Chunk {
  message?: {
    content?: string;
    thinking?: string;
    tool_calls?: { id?: string; function?: { name?: string; arguments?: unknown } }[];
  };
  done?: boolean;
  done_reason?: string;
  prompt_eval_count?: number;
  eval_count?: number;
}

const imagesField = (images: Image[] = []) => (images.length ? images.map(({ data }) => data) : undefined);

function assistantItem(message: AssistantMessage, target: WireTarget): object {
  const calls = callsOf(message).map((call) => ({
    id: call.id,
    function: { name: wireName(call), arguments: call.input },
  }));
  const thoughts = message.content.flatMap((part) => (part.type === "reasoning" ? [part.text] : []));
  return {
    role: "assistant",
    content: calls.length ? textOf(message) : orPlaceholder(textOf(message), NO_REPLY),
    thinking: (isOwn(message, target) && thoughts.join("")) || undefined,
    tool_calls: calls.length ? calls : undefined,
  };
}

function items(message: Message, previous: Message | undefined, target: WireTarget): object[] {
  if (message.role === "assistant") return [assistantItem(message, target)];
  if (message.role === "user") {
    const images = imagesField(message.content.filter((part) => part.type === "image"));
    return [{ role: "user", content: orPlaceholder(textOf(message), NO_REPLY), images }];
  }
  return message.results.map((result, index) => ({
    role: "tool",
    tool_call_id: result.callId,
    tool_name: callsOf(previous)[index]?.name,
    content: resultText(result),
    images: imagesField(result.images),
  }));
}

/** A model that takes no level treats one as `true`. One that cannot think refuses both. */
function thinkOf(request: ModelRequest, { facts }: WireTarget): boolean | string | undefined {
  const thinking = thinkingOf(request, facts);
  if (!thinking?.isOn) return thinking?.isOn;
  return (thinking.isChosen && thinking.effort) || true;
}

/** No sampling option is sent unless a step needs one, so the model's own apply. */
function settings(request: ModelRequest, target: WireTarget): JsonObject {
  const { temperature, stop, schema } = request.constraint ?? {};
  return {
    model: target.model,
    stream: true,
    think: thinkOf(request, target),
    format: schema,
    // Otherwise it drops the start of a long conversation, and says nothing.
    truncate: false,
    shift: false,
    options: {
      num_ctx: target.facts.contextTokens,
      num_predict: outputLimit(request, target),
      temperature,
      stop: stop && [stop],
      // Code repeats itself, and a corrected function repeats nearly all of the old one.
      repeat_penalty: request.constraint && 1,
    },
  };
}

function reader(draft: ReplyDraft, emit: (event: ModelEvent) => void): Reader {
  return (raw) => {
    if (raw.error) throw new Failure(raw);
    const { message = {}, done, done_reason, prompt_eval_count, eval_count }: Chunk = raw;
    appendDelta(draft.parts, "reasoning", message.thinking ?? "", emit);
    appendDelta(draft.parts, "text", message.content ?? "", emit);
    for (const { id = "", function: called } of message.tool_calls ?? []) {
      const json =
        typeof called?.arguments === "string" ? called.arguments : JSON.stringify(called?.arguments ?? {});
      draft.parts.push({ type: "call", id, name: called?.name ?? "", json });
    }
    if (!done) return false;
    draft.usage = usageOf({ prompt: prompt_eval_count, output: eval_count });
    draft.stop = done_reason === "length" ? "max_tokens" : "end_turn";
    return true;
  };
}

/** Ollama's own API. Its `/v1` replaces the model's sampling, and cannot set the window. */
export const ollamaWire: Wire = {
  url: (base) => serverUrl(base, "/api/chat"),
  framing: "lines",
  listField: "messages",
  headers: bearer,
  settings,
  tool: ({ name, description, schema }) => ({
    type: "function",
    function: { name, description, parameters: schema },
  }),
  instructions: (content) => ({ item: { role: "system", content } }),
  items,
  reader,
};
