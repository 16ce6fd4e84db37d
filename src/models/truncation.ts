import type { Message, Usage } from "./message.ts";
import type { ModelRequest } from "./model.ts";
import type { WireTarget } from "./wires/wire.ts";

/** Ollama's window when nobody has raised it. */
const DEFAULT_WINDOW = 4096;
const CHARACTERS_PER_TOKEN = 4;

function lengthOf(message: Message): number {
  if (message.role === "tool") return message.results.reduce((sum, { text }) => sum + text.length, 0);
  const texts = message.content.map((part) => {
    if (part.type === "call") return JSON.stringify(part.input);
    return part.type === "text" ? part.text : "";
  });
  return texts.join("").length;
}

/** Warns if the server counted far fewer tokens than were sent. Ollama's `/v1` and its older versions cut in silence. */
export function warnIfTruncated(request: ModelRequest, usage: Usage, { facts }: WireTarget): void {
  const window = facts.contextTokens ?? DEFAULT_WINDOW;
  const fixed = request.system.length + JSON.stringify(request.tools).length;
  const sent = Math.round(
    request.messages.reduce((sum, each) => sum + lengthOf(each), fixed) / CHARACTERS_PER_TOKEN,
  );
  const counted = usage.inputTokens + usage.cacheReadTokens;
  if (sent <= window || counted === 0 || counted > window || counted > sent * 0.75) return;
  const message =
    `Ollama truncated the prompt: it read ${counted} of about ${sent} tokens, with a context window of ${window}. ` +
    "Restart it with OLLAMA_CONTEXT_LENGTH=32768, or set num_ctx in a Modelfile.";
  request.onEvent({ type: "warning", message });
}
