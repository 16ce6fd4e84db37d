// A refusal often says what would be accepted. Each change here is made at most once, and holds for the run.

import type { JsonObject } from "../core/formats/json.ts";
import type { Endpoint } from "./endpoint.ts";
import type { WireName } from "./facts.ts";
import type { Failure } from "./failure.ts";
import type { ModelRequest } from "./model.ts";
import { asksToThink } from "./thinking.ts";
import type { WireTarget } from "./wires/wire.ts";

const LIMIT_FIELDS = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
const REASONING_FIELDS = [
  "reasoning",
  "reasoning_effort",
  "output_config",
  "thinking",
  "think",
  "extra_body",
];
const OPTIONAL_FIELDS = [
  ...LIMIT_FIELDS,
  ...REASONING_FIELDS,
  "stream_options",
  "store",
  "include",
  "prompt_cache_key",
  "tool_choice",
  "chat_template_kwargs",
];

/** Optional parts below the top of the body, each with how a refusal names it. */
const NESTED_FIELDS: Record<string, RegExp> = {
  cache_control: /cache_control/,
  eager_input_streaming: /eager_input_streaming/,
  reasoning_content: /reasoning_content/,
  reasoning_details: /reasoning_details/,
  "messages.reasoning": /messages\W.*\Wreasoning(?!\w)/,
  chunks: /content\W.*\Wthinking(?!\w)/,
  phase: /\Wphase(?!\w)/,
  summary: /reasoning\.summary|reasoning summar/,
  display: /thinking\S*\.display/,
};

/** An error that names a field may be asking for it. */
const DEMANDS = /missing|must be (passed|present|provided|preserved)|required/i;

const MIN_OUTPUT_TOKENS = 256;

const mentions = (text: string, field: string) =>
  new RegExp(`(?<![\\w.])(body\\.|\\d\\.)?${field}(?!\\w)`).test(text);

/** False if all of them had been turned down before. */
function reject(fields: string[], { rejected }: WireTarget): boolean {
  const fresh = fields.filter((field) => !rejected.has(field));
  for (const field of fresh) rejected.add(field);
  return fresh.length > 0;
}

/** The wire that a refusal points to: Responses by name, or Chat where the user's own server lacks the path. */
export function otherWire(
  failure: Failure,
  target: WireTarget,
  { isUsersOwn }: Endpoint,
): WireName | undefined {
  const { provider, wire } = target;
  if (provider.hasFixedWire) return undefined;
  if (wire === "chat") return /v1\/responses|Responses API/.test(failure.message) ? "responses" : undefined;
  const lacksPath = [404, 405, 501].includes(failure.status) && !/model/i.test(failure.message);
  return lacksPath && (wire === "ollama" || (isUsersOwn && provider.wire === "chat")) ? "chat" : undefined;
}

/** A seal is tied to the prompt that it was made under, so it can go stale. */
function dropSeals(failure: Failure, { messages }: ModelRequest, { unsealed }: WireTarget): boolean {
  if (!/signature|encrypted.content|`?thinking`? (or `?redacted_thinking`? )?blocks?/i.test(failure.text))
    return false;
  const sealed = messages.filter((message) => message.role === "assistant" && !unsealed.has(message));
  for (const message of sealed) unsealed.add(message);
  return sealed.length > 0;
}

/** The error says how many output tokens would do, or counts the limit against a window or an allowance. */
function lowerLimit(failure: Failure, sent: JsonObject, target: WireTarget): boolean {
  const field = LIMIT_FIELDS.find((each) => each in sent);
  if (!field || !/max_\w*tokens|in the (completion|output)|output tokens|Requested \d/.test(failure.text))
    return false;
  const limit = Number(sent[field]);
  // Without a limit, the server gives the reply whatever room is left.
  if (failure.isOverflow && target.wire !== "messages") return reject(LIMIT_FIELDS, target);
  const numbers = (failure.message.match(/(?<![\w.-])\d+(?![\w-])/g) ?? []).map(Number);
  const [, prompt, window] = /(\d+) \+ \d+ > (\d+)/.exec(failure.message) ?? [];
  const fitting = (number: number) => number >= MIN_OUTPUT_TOKENS && number < limit;
  const allowed = (window ? [Math.floor((Number(window) - Number(prompt)) / 2)] : numbers).findLast(fitting);
  if (allowed === undefined || (failure.isOverflow && !window)) return false;
  target.outputCap = allowed;
  return true;
}

/** Claude takes a budget or an effort, by its age, and says so when it is given the other. */
function swapThinking({ text }: Failure, { thinking }: JsonObject, target: WireTarget): boolean {
  const type = (thinking as { type?: string } | undefined)?.type;
  if (target.wire !== "messages" || !/thinking\.type\.enabled|adaptive/.test(text)) return false;
  return type !== undefined && reject([type === "adaptive" ? "adaptive" : "budget_tokens"], target);
}

function dropNamedFields(
  { text }: Failure,
  request: ModelRequest,
  sent: JsonObject,
  target: WireTarget,
): boolean {
  const nested = Object.keys(NESTED_FIELDS).filter((field) => NESTED_FIELDS[field]?.test(text));
  if (reject(nested, target)) return true;
  const required = target.wire === "messages" ? "max_tokens" : "";
  const named = OPTIONAL_FIELDS.filter(
    (field) => field in sent && field !== required && mentions(text, field),
  );
  if (asksToThink(request) && named.some((field) => REASONING_FIELDS.includes(field))) {
    const message = `${target.model} refused the amount of reasoning that was asked for, so it uses its own.`;
    request.onEvent({ type: "warning", message });
  }
  return reject(named, target);
}

/** Changes what is sent if the error names something optional. False if there is nothing to change. */
export function adapt(
  failure: Failure,
  request: ModelRequest,
  sent: JsonObject,
  target: WireTarget,
): boolean {
  const { status, text, isOverflow } = failure;
  // With a 402, a gateway says how long a reply the balance would pay for.
  if (isOverflow || status === 402) return lowerLimit(failure, sent, target);
  if (status !== 400 && status !== 422) return false;
  if (text.includes("reasoning_content") && DEMANDS.test(failure.message)) {
    const isNews = !target.demandsReasoning;
    target.demandsReasoning = true;
    return isNews;
  }
  return (
    dropSeals(failure, request, target) ||
    lowerLimit(failure, sent, target) ||
    swapThinking(failure, sent, target) ||
    dropNamedFields(failure, request, sent, target)
  );
}
