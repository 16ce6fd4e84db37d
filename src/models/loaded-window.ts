import type { Env } from "../core/host.ts";
import { readBody, sendRequest } from "../core/http.ts";
import { isObject, parseJson } from "../core/json.ts";
import type { Message, Usage } from "./message.ts";
import type { ModelRequest } from "./model.ts";

/** Ollama's window when nobody has raised it. */
const DEFAULT_WINDOW = 4096;
const CHARACTERS_PER_TOKEN = 4;

/** The window that Ollama has loaded `model` with. Undefined if it is not loaded, or the server does not say. */
export async function loadedWindow(
  baseUrl: URL,
  model: string,
  env: Env,
  signal: AbortSignal,
): Promise<number | undefined> {
  const url = new URL(baseUrl);
  url.pathname = `${url.pathname.replace(/(\/v1(\/chat\/completions)?)?\/*$/, "")}/api/ps`;
  try {
    const response = await sendRequest({ url, env, signal, firstByteTimeoutMs: 1000, idleTimeoutMs: 1000 });
    const listing = parseJson(String(await readBody(response, 2 ** 20)));
    const models = isObject(listing) && Array.isArray(listing.models) ? listing.models.filter(isObject) : [];
    const loaded = models.find((each) =>
      [each.name, each.model].some((name) => name === model || name === `${model}:latest`),
    );
    return typeof loaded?.context_length === "number" ? loaded.context_length : undefined;
  } catch {
    // The request that follows reports a server that is down, and better.
    return undefined;
  }
}

function lengthOf(message: Message): number {
  if (message.role === "tool") return message.results.reduce((sum, { text }) => sum + text.length, 0);
  return message.content.reduce((sum, part) => {
    return (
      sum +
      (part.type === "text" ? part.text.length : part.type === "call" ? JSON.stringify(part.input).length : 0)
    );
  }, 0);
}

/** A warning if the server counted far fewer tokens than were sent. */
export function truncationWarning(
  request: ModelRequest,
  usage: Usage,
  window = DEFAULT_WINDOW,
): string | undefined {
  const fixed = request.system.length + JSON.stringify(request.tools).length;
  const sent = Math.round(
    request.messages.reduce((sum, each) => sum + lengthOf(each), fixed) / CHARACTERS_PER_TOKEN,
  );
  const counted = usage.inputTokens + usage.cacheReadTokens;
  if (sent <= window || counted === 0 || counted > window || counted > sent * 0.75) return undefined;
  return (
    `Ollama truncated the prompt: it read ${counted} of about ${sent} tokens, with a context window of ${window}. ` +
    "Restart it with OLLAMA_CONTEXT_LENGTH=32768, or set num_ctx in a Modelfile."
  );
}
