import { cut } from "../core/text.ts";
import { type Message, textOf, userMessage } from "./message.ts";
import type { ModelRequest } from "./model.ts";

/** A conversation shorter than this fits any window that an agent can work in. */
const MIN_SUSPECT_BYTES = 8000;
const KEPT_LENGTH = 300;

/** It says nothing, and has at least as many tokens to the byte as a conversation does. */
const FILLER = " 1 2 3 4 5 6 7 8 9";

function clipped(message: Message): Message {
  if (message.role === "user") return message;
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

/** The same request with nearly all of its conversation left out, and next to no reply asked for. */
function shortened(request: ModelRequest, fillerBytes: number): ModelRequest {
  const { messages } = request;
  const prompt = messages.findLast((message) => message.role === "user") ?? userMessage("Go on.");
  const filler = FILLER.repeat(Math.ceil(fillerBytes / FILLER.length));
  const opening = userMessage(cut(textOf(prompt), KEPT_LENGTH) + filler);
  const lastStep = messages.at(-1)?.role === "tool" ? messages.slice(-2).map(clipped) : [];
  return { ...request, messages: [opening, ...lastStep], maxTokens: 16, onEvent() {} };
}

/**
 * Whether a refusal was for the request's size, whatever its words. It was if the server takes a short form of
 * the request, and refuses that same form once filler has made it as long as the whole.
 */
export async function isRefusedForSize(
  request: ModelRequest,
  textBytes: number,
  isAccepted: (trial: ModelRequest) => Promise<boolean>,
): Promise<boolean> {
  if (textBytes < MIN_SUSPECT_BYTES) return false;
  return (await isAccepted(shortened(request, 0))) && !(await isAccepted(shortened(request, textBytes)));
}
