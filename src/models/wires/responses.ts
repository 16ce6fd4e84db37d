import type { Responses } from "openai/resources/responses/responses";
import type { ReplyDraft } from "../draft.ts";
import { Failure } from "../failure.ts";
import type { AssistantMessage, DraftPart, Image, Message, Text } from "../message.ts";
import type { ModelEvent, ModelRequest } from "../model.ts";
import { thinkingOf } from "../thinking.ts";
import {
  apiUrl,
  bearer,
  dataUrl,
  encodeJson,
  isOwn,
  NO_REPLY,
  outputLimit,
  type Reader,
  resultText,
  usageOf,
  type Wire,
  type WireTarget,
  wireId,
  wireName,
} from "./wire.ts";

type Item = Responses.ResponseInputItem;
type Phase = Responses.EasyInputMessage["phase"];

function userItem(parts: (Text | Image)[]): Item {
  const content = parts.flatMap((part): Responses.ResponseInputContent[] => {
    if (part.type === "text") return part.text.trim() ? [{ type: "input_text", text: part.text }] : [];
    return [{ type: "input_image", image_url: dataUrl(part), detail: "auto" }];
  });
  return { type: "message", role: "user", content: content.length ? content : NO_REPLY };
}

/** Nothing is stored at the provider, so no item may refer to one by id alone. */
function assistantItems(message: AssistantMessage, target: WireTarget): Item[] {
  const keepsPhase = message.origin.provider === target.provider.id && !target.rejected.has("phase");
  const say = (content: string, phase?: string): Item => {
    return { type: "message", role: "assistant", content, phase: keepsPhase ? (phase as Phase) : undefined };
  };
  const items = message.content.flatMap((part): Item[] => {
    if (part.type === "text") return part.text.trim() ? [say(part.text, part.phase)] : [];
    if (part.type === "reasoning")
      return part.sealed?.type === "reasoning" && isOwn(message, target)
        ? [part.sealed as unknown as Item]
        : [];
    return [
      {
        type: "function_call",
        call_id: wireId(part.id, target),
        name: wireName(part),
        arguments: encodeJson(part.input),
      },
    ];
  });
  // A reasoning item is rejected unless something follows it.
  return items.length && items.at(-1)?.type !== "reasoning" ? items : [...items, say(NO_REPLY)];
}

function items(message: Message, _previous: Message | undefined, target: WireTarget): Item[] {
  if (message.role === "user") return [userItem(message.content)];
  if (message.role === "assistant") return assistantItems(message, target);
  const outputs = message.results.map((result): Item => {
    return {
      type: "function_call_output",
      call_id: wireId(result.callId, target),
      output: resultText(result),
    };
  });
  const images = message.results.flatMap((result) => result.images ?? []);
  return images.length ? [...outputs, userItem(images)] : outputs;
}

function reasoningOf(request: ModelRequest, { facts, rejected }: WireTarget) {
  const thinking = thinkingOf(request, facts);
  if (!thinking) return undefined;
  if (!thinking.isOn) return { effort: "none" } as const;
  // A summary, which is all of the reasoning that can be shown, comes only on request.
  return { effort: thinking.effort, summary: rejected.has("summary") ? undefined : ("auto" as const) };
}

function settings(request: ModelRequest, target: WireTarget) {
  const { facts, model } = target;
  return {
    model,
    stream: true,
    store: false,
    max_output_tokens: outputLimit(request, target),
    prompt_cache_key: facts.caching === "key" ? request.cacheKey : undefined,
    tool_choice: request.forbidsCalls && request.tools.length ? "none" : undefined,
    // A model that nothing is known of may reason too.
    include: facts.thinking === "none" ? undefined : ["reasoning.encrypted_content"],
    reasoning: reasoningOf(request, target),
  } satisfies Partial<Responses.ResponseCreateParamsStreaming>;
}

function partsOf(item: Responses.ResponseOutputItem, draft: ReplyDraft): DraftPart[] {
  if (item.type === "function_call")
    return [{ type: "call", id: item.call_id ?? "", name: item.name, json: item.arguments ?? "" }];
  if (item.type === "reasoning") {
    const { id, summary = [], content, encrypted_content } = item;
    const text = [...summary, ...(content ?? [])].map((piece) => piece.text).join("\n");
    const sealed = encrypted_content ? { type: "reasoning", id, summary, encrypted_content } : undefined;
    return [{ type: "reasoning", text, sealed }];
  }
  if (item.type !== "message") return [];
  return item.content.map((piece) => {
    if (piece.type === "refusal") {
      draft.stop = "refusal";
      return { type: "text", text: piece.refusal };
    }
    const citations = piece.annotations?.filter((note) => note.type === "url_citation") ?? [];
    draft.sources.push(...citations.map(({ title, url }) => ({ title, url })));
    return { type: "text", text: piece.text, phase: item.phase ?? undefined };
  });
}

function finish(
  response: Responses.Response,
  streamed: Responses.ResponseOutputItem[],
  draft: ReplyDraft,
): void {
  const { usage, incomplete_details, output } = response;
  // Some servers leave the final list empty, and others send no event for each finished item.
  draft.parts = (streamed.length >= (output?.length ?? 0) ? streamed : output).flatMap((item) =>
    partsOf(item, draft),
  );
  draft.usage = usageOf({
    prompt: usage?.input_tokens,
    output: usage?.output_tokens,
    read: usage?.input_tokens_details?.cached_tokens,
    written: usage?.input_tokens_details?.cache_write_tokens,
  });
  if (incomplete_details?.reason === "content_filter") draft.stop = "refusal";
  draft.stop ??= response.status === "incomplete" || incomplete_details ? "max_tokens" : "end_turn";
}

function reader(draft: ReplyDraft, emit: (event: ModelEvent) => void): Reader {
  const finished: Responses.ResponseOutputItem[] = [];
  return (raw) => {
    const event = raw as unknown as Responses.ResponseStreamEvent;
    if (event.type === "error" || raw.error) throw new Failure(raw);
    switch (event.type) {
      case "response.failed":
        throw new Failure({ error: event.response?.error ?? "the response failed" });
      case "response.output_text.delta":
        emit({ type: "text", text: event.delta });
        return false;
      case "response.reasoning_summary_text.delta":
      case "response.reasoning_text.delta":
        emit({ type: "reasoning", text: event.delta });
        return false;
      case "response.reasoning_summary_part.done":
        emit({ type: "reasoning", text: "\n" });
        return false;
      // Until `finish` replaces the parts, they hold the calls as far as they have been written.
      case "response.output_item.added":
        if (event.item?.type === "function_call") draft.parts = partsOf(event.item, draft);
        return false;
      case "response.function_call_arguments.delta":
        if (draft.parts[0]?.type === "call") draft.parts[0].json += event.delta;
        return false;
      case "response.output_item.done":
        finished.push(event.item);
        return false;
      case "response.incomplete":
        finish({ ...event.response, status: "incomplete" }, finished, draft);
        return true;
      case "response.completed":
        finish(event.response, finished, draft);
        return true;
      default:
        return false;
    }
  };
}

/** OpenAI Responses, without server-side state. */
export const responsesWire: Wire = {
  url: (base) => apiUrl(base, "/responses"),
  listField: "input",
  headers: bearer,
  settings,
  tool: ({ name, description, schema }): Responses.FunctionTool => {
    return { type: "function", name, description, parameters: schema, strict: false };
  },
  searchTool: { type: "web_search" } satisfies Responses.WebSearchTool,
  instructions: (instructions) => ({ fields: { instructions } }),
  items,
  reader,
};
