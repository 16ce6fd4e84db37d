import type { JsonObject } from "../core/json.ts";
import type { Failure } from "./failure.ts";
import type { Message } from "./message.ts";
import type { ModelRequest } from "./model.ts";
import type { Target } from "./wires/wire.ts";

const LIMIT_FIELDS = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
const OPTIONAL_FIELDS = [
  ...LIMIT_FIELDS,
  "stream_options",
  "store",
  "include",
  "reasoning",
  "reasoning_effort",
  "output_config",
  "thinking",
];

/** Optional parts that sit inside messages, not at the top of the body. */
const NESTED_FIELDS = ["cache_control", "reasoning_content"];

const MIN_OUTPUT_TOKENS = 256;

const names = (text: string, field: string) =>
  new RegExp(`(?<![\\w.])(body\\.|\\d\\.)?${field}(?!\\w)`).test(text);

const hasImages = (message: Message) =>
  message.role === "tool"
    ? message.results.some(({ images }) => images)
    : message.content.some(({ type }) => type === "image");

/** A seal is tied to the prompt that it was made under, so it can go stale. */
function dropSeals(failure: Failure, { messages }: ModelRequest, { unsealed }: Target): boolean {
  if (!/signature|encrypted.content|`?thinking`? (or `?redacted_thinking`? )?blocks?/i.test(failure.text))
    return false;
  const sealed = messages.filter((message) => message.role === "assistant" && !unsealed.has(message));
  for (const message of sealed) unsealed.add(message);
  return sealed.length > 0;
}

/** The error says how many output tokens would do, or what is left of the window. */
function lowerLimit(failure: Failure, sent: JsonObject, target: Target): boolean {
  const field = LIMIT_FIELDS.find((each) => each in sent);
  if (!field || !/max_\w*tokens|in the completion/.test(failure.text)) return false;
  const limit = Number(sent[field]);
  const numbers = (failure.message.match(/(?<![\w.-])\d+(?![\w-])/g) ?? []).map(Number);
  if (failure.isOverflow) {
    // Without a limit, the server gives the reply whatever room is left.
    if (target.provider.wire === "messages") return false;
    for (const each of LIMIT_FIELDS) target.rejected.add(each);
    return true;
  }
  const allowed = numbers.findLast((number) => number >= MIN_OUTPUT_TOKENS && number < limit);
  if (allowed === undefined || target.outputCap !== Infinity) return false;
  target.outputCap = allowed;
  return true;
}

/** Changes what is sent if the error names something optional. Each change is made at most once. */
export function adapt(failure: Failure, request: ModelRequest, sent: JsonObject, target: Target): boolean {
  const { status, text } = failure;
  const { rejected, provider } = target;
  const reject = (fields: string[]) => {
    const fresh = fields.filter((field) => !rejected.has(field));
    for (const field of fresh) rejected.add(field);
    return fresh.length > 0;
  };
  if (/image|multimodal|vision/i.test(text) && /support|expected|unknown variant/i.test(text)) {
    if (request.messages.some(hasImages) && reject(["image"])) return true;
  }
  if (status !== 400 && status !== 422) return false;
  if (dropSeals(failure, request, target) || lowerLimit(failure, sent, target)) return true;
  if (failure.isOverflow) return false;
  if ("thinking" in sent && /thinking\.type\.enabled|adaptive/.test(text) && reject(["budget_tokens"]))
    return true;
  const required = provider.wire === "messages" ? "max_tokens" : "";
  const optional = OPTIONAL_FIELDS.filter((field) => field in sent && field !== required);
  return reject([
    ...optional.filter((field) => names(text, field)),
    ...NESTED_FIELDS.filter((field) => text.includes(field)),
  ]);
}
