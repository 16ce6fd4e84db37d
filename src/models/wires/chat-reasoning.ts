// Chat has no standard for reasoning. Each vendor asks for it, streams it and takes it back in its own way.

import { type JsonObject, objectsIn } from "../../core/formats/json.ts";
import type { ReplyDraft } from "../draft.ts";
import { type AssistantMessage, callsOf, type Reasoning, textOf } from "../message.ts";
import type { ModelEvent, ModelRequest } from "../model.ts";
import { type Thinking, thinkingOf } from "../thinking.ts";
import { appendDelta, isOwn, type WireTarget } from "./wire.ts";

export interface ReasoningDelta {
  content?: string | { type: string; text?: string; thinking?: { text?: string }[] }[] | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  reasoning_details?: unknown[] | null;
  extra_content?: { google?: { thought?: boolean } };
}

/** Stands in for the reasoning of a call that another model made, where a provider demands some. */
const NO_REASONING = " ";

function googleFields(thinking: Thinking, { facts }: WireTarget): JsonObject {
  if (!thinking.isOn) return { reasoning_effort: "none" };
  const { isChosen, effort, budget } = thinking;
  const amount =
    facts.thinking === "budget" ? { thinking_budget: Math.min(budget, 24_576) } : { thinking_level: effort };
  return { extra_body: { google: { thinking_config: { include_thoughts: true, ...(isChosen && amount) } } } };
}

/** The fields that ask for reasoning. */
export function reasoningFields(request: ModelRequest, target: WireTarget): JsonObject {
  const { provider, facts } = target;
  const thinking = thinkingOf(request, facts);
  // These models reason only when told to, and on Chat they then refuse tools.
  if (!thinking || (facts.needsResponses === "withEffort" && !(thinking.isOn && thinking.isChosen)))
    return {};
  const { isOn } = thinking;
  const effort = thinking.isOn ? thinking.effort : undefined;
  const type = isOn ? "enabled" : "disabled";
  switch (provider.asksReasoning) {
    case "google":
      return googleFields(thinking, target);
    case "thinking":
      return { thinking: facts.alwaysThinks ? undefined : { type }, reasoning_effort: effort };
    case "keptThinking":
      return { thinking: { type, clear_thinking: isOn ? false : undefined }, reasoning_effort: effort };
    case "enabled":
      return { reasoning: { enabled: isOn }, reasoning_effort: effort };
    case "reasoning":
      if (effort) return { reasoning: { effort } };
      return {
        reasoning:
          thinking.isOn && facts.thinking === "budget" ? { max_tokens: thinking.budget } : { enabled: isOn },
      };
    default:
      if (isOn) return { reasoning_effort: effort };
      return { reasoning_effort: facts.thinking === "effort" ? "none" : undefined };
  }
}

/** OpenRouter streams one detail in many pieces, and its signature holds only for the whole. */
function addDetail(details: JsonObject[], piece: JsonObject): void {
  const last = details.at(-1);
  const field = ["text", "summary"].find((name) => piece.type === `reasoning.${name}`);
  if (!last || !field || last.type !== piece.type || last.index !== piece.index || last.signature) {
    details.push({ ...piece });
    return;
  }
  const given = Object.entries(piece).filter(([, value]) => value);
  Object.assign(last, Object.fromEntries(given), { [field]: `${last[field] ?? ""}${piece[field] ?? ""}` });
}

/** Reads a delta's reasoning and text into the draft. */
export function reasoningReader(
  draft: ReplyDraft,
  emit: (event: ModelEvent) => void,
): (delta: ReasoningDelta) => void {
  const details: JsonObject[] = [];
  const think = (text: string | null | undefined, field: Reasoning["field"]) =>
    appendDelta(draft.parts, "reasoning", text ?? "", emit, field);
  let wasThought = false;

  /** Gemini marks the deltas of a thought, and also wraps the whole of it in tags. */
  function readText(text: string, isThought: boolean): void {
    const bare = isThought || wasThought ? text.replace(/<\/?thought>/g, "") : text;
    wasThought = isThought || (wasThought && !text);
    appendDelta(draft.parts, isThought ? "reasoning" : "text", bare, emit);
  }

  return ({ content, reasoning_content, reasoning, reasoning_details, extra_content }) => {
    const pieces = objectsIn(reasoning_details);
    if (pieces.length && details.length === 0)
      draft.parts.unshift({ type: "reasoning", text: "", field: "reasoning_details", sealed: { details } });
    for (const piece of pieces) addDetail(details, piece);
    if (reasoning_content) think(reasoning_content, "reasoning_content");
    else think(reasoning || pieces.map(({ text, summary }) => text ?? summary ?? "").join(""), "reasoning");
    if (!Array.isArray(content)) return readText(content ?? "", extra_content?.google?.thought === true);
    for (const piece of content) {
      think(piece.thinking?.map(({ text }) => text).join(""), "chunks");
      readText(piece.text ?? "", false);
    }
  };
}

/** The fields that give a provider its own reasoning back, in the form that it came in. */
export function replayOf(message: AssistantMessage, target: WireTarget): JsonObject {
  const { provider, rejected, demandsReasoning } = target;
  const parts = message.content.filter((part) => part.type === "reasoning");
  const own = message.origin.provider === provider.id && !target.unsealed.has(message) ? parts : [];
  const thought = own.map(({ text }) => text).join("");
  const text = textOf(message);
  if (demandsReasoning && !rejected.has("reasoning_content"))
    return thought || callsOf(message).length ? { reasoning_content: thought || NO_REASONING } : {};
  const { field, sealed } = own[0] ?? {};
  if (!field || rejected.has(field === "reasoning" ? "messages.reasoning" : field)) return {};
  switch (field) {
    case "reasoning_details":
      return isOwn(message, target) ? { reasoning_details: sealed?.details } : {};
    case "chunks": {
      const chunk = { type: "thinking", thinking: [{ type: "text", text: thought }] };
      return { content: text.trim() ? [chunk, { type: "text", text }] : [chunk] };
    }
    case "tags":
      return provider.replaysTags ? { content: `<think>\n${thought}\n</think>\n\n${text}` } : {};
    default:
      return { [field]: thought };
  }
}
