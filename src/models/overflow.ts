import { cut } from "../core/text.ts";
import { type Message, textOf, userMessage } from "./message.ts";
import type { ModelRequest } from "./model.ts";

/** A conversation shorter than this fits any window that an agent can work in. */
const MIN_SUSPECT_BYTES = 8000;
const KEPT_LENGTH = 300;

function clipped(message: Message): Message {
  if (message.role === "user") return userMessage(cut(textOf(message), KEPT_LENGTH));
  if (message.role === "tool") {
    const results = message.results.map(({ callId, text }) => ({ callId, text: cut(text, KEPT_LENGTH) }));
    return { role: "tool", results };
  }
  const content = message.content.map((part) => {
    const isLongCall = part.type === "call" && JSON.stringify(part.input).length > KEPT_LENGTH;
    return isLongCall ? { ...part, input: {} } : part;
  });
  return { ...message, content };
}

/**
 * The same request with nearly all of its conversation left out, and next to no reply asked for. If a server takes
 * this and not the whole, a shorter conversation is the cure. Undefined if the whole is short anyway.
 */
export function shortened(request: ModelRequest, messageBytes: number): ModelRequest | undefined {
  if (messageBytes < MIN_SUSPECT_BYTES) return undefined;
  const { messages } = request;
  const prompt = messages.findLast(({ role }) => role === "user") ?? userMessage("Go on.");
  const lastStep = messages.at(-1)?.role === "tool" ? messages.slice(-2) : [];
  return { ...request, messages: [prompt, ...lastStep].map(clipped), maxTokens: 16, onEvent() {} };
}
