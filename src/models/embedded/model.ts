import { CLIError } from "../../core/errors.ts";
import { asList, asObject, type JsonObject } from "../../core/formats/json.ts";
import { mapWideIntegers } from "../../core/formats/wide-integers.ts";
import type { Env } from "../../core/host.ts";
import { createQueue } from "../../core/queue.ts";
import { newDraft, toReply } from "../draft.ts";
import { type ModelFacts, needsGuiding } from "../facts.ts";
import { omissionNote, TAKES_NO_IMAGES } from "../images/image.ts";
import { type AssistantMessage, callsOf, type Message, NO_USAGE, textOf } from "../message.ts";
import type { Model, ModelRequest, Reply, ToolSpec, Watcher } from "../model.ts";
import type { Selection } from "../select.ts";
import { thinkingOf } from "../thinking.ts";
import { appendDelta, resultText } from "../wires/wire.ts";
import type { FunctionCallItem, HistoryItem } from "./library.ts";
import { type LoadedChat, loadChat } from "./load.ts";

const DEFAULT_WINDOW = 16_384;

/** The library keeps each result inside its call. */
function responseOf(message: AssistantMessage, next: Message | undefined): (string | FunctionCallItem)[] {
  const results = next?.role === "tool" ? next.results : [];
  const calls = callsOf(message).map(({ name, input }, index): FunctionCallItem => {
    const result = results[index];
    return {
      type: "functionCall",
      name,
      params: input,
      result: result ? resultText(result) : "",
      startsNewChunk: index === 0,
    };
  });
  return [textOf(message), ...calls].filter(Boolean);
}

function toHistory({ system, messages }: ModelRequest): HistoryItem[] {
  const history: HistoryItem[] = [{ type: "system", text: system }];
  for (const [index, message] of messages.entries()) {
    const last = history.at(-1);
    if (message.role === "user") {
      history.push({
        type: "user",
        text: message.content
          .map((part) => (part.type === "text" ? part.text : omissionNote(TAKES_NO_IMAGES)))
          .join("\n"),
      });
    } else if (message.role === "assistant" && last?.type === "model") {
      last.response.push(...responseOf(message, messages[index + 1]));
    } else if (message.role === "assistant") {
      history.push({ type: "model", response: responseOf(message, messages[index + 1]) });
    }
  }
  return history;
}

/** The library's grammar makes the model write every property, so an optional one is allowed to be null. */
function toFunction({
  name,
  description,
  schema,
}: ToolSpec): [string, { description: string; params: JsonObject }] {
  const required = asList(schema.required);
  const properties = Object.entries(asObject(schema.properties)).map(([key, property]) => {
    return [key, required.includes(key) ? property : { oneOf: [{ type: "null" }, property] }];
  });
  return [name, { description, params: { type: "object", properties: Object.fromEntries(properties) } }];
}

const withoutNulls = (_key: string, value: unknown) => value ?? undefined;

/** The options that hold a guided step to its form. */
async function samplingOf({ constraint }: ModelRequest, { grammarFor }: LoadedChat) {
  if (!constraint) return {};
  const { temperature, stop, schema } = constraint;
  return {
    temperature,
    topP: 0.95,
    // The library's own seed is the current second, and a corrected function repeats nearly all of the old one.
    seed: Math.floor(Math.random() * 2 ** 32),
    repeatPenalty: false as const,
    customStopTriggers: stop ? [stop] : undefined,
    grammar: schema && (await grammarFor(schema)),
  };
}

/** An open model that runs inside this process. */
export class EmbeddedModel implements Model {
  readonly name: string;
  readonly provider: Model["provider"];
  readonly hostedSearch = false;
  readonly #inTurn = createQueue();
  #loaded: LoadedChat | undefined;

  constructor(
    readonly selection: Selection & { facts: ModelFacts },
    readonly env: Env,
  ) {
    this.name = selection.model;
    this.provider = { id: selection.provider.id, name: selection.provider.name };
  }

  get facts(): ModelFacts {
    const { parameters } = this.#loaded ?? {};
    return { ...this.selection.facts, contextTokens: this.contextTokens(), takesImages: false, parameters };
  }

  get isGuided(): boolean {
    return this.selection.provider.guided ?? needsGuiding(this.facts);
  }

  contextTokens(): number {
    return this.#loaded?.sequence.contextSize ?? this.selection.facts.contextTokens ?? DEFAULT_WINDOW;
  }

  async prepare(watcher: Watcher): Promise<void> {
    if (!this.#loaded) await this.#inTurn(() => this.#load(watcher), watcher.signal);
  }

  async #load(watcher: Watcher): Promise<LoadedChat> {
    this.#loaded ??= await loadChat(this.name, this.contextTokens(), this.env, watcher);
    return this.#loaded;
  }

  /** Subagents ask together, and there is one context. */
  complete(request: ModelRequest): Promise<Reply> {
    return this.#inTurn(() => this.#generate(request), request.signal);
  }

  async #generate(request: ModelRequest): Promise<Reply> {
    const loaded = await this.#load(request);
    const { chat, sequence } = loaded;
    const thinking = thinkingOf(request, this.facts);
    const { tools, signal, onEvent } = request;
    const { usedInputTokens, usedOutputTokens } = sequence.tokenMeter;
    const draft = newDraft();
    const { functionCalls = [], metadata } = await chat.generateResponse(toHistory(request), {
      ...(tools.length && !request.forbidsCalls
        ? { functions: Object.fromEntries(tools.map(toFunction)), documentFunctionParams: true }
        : {}),
      ...(await samplingOf(request, loaded)),
      maxTokens: request.maxTokens ?? sequence.contextSize,
      budgets: { thoughtTokens: thinking?.isOn ? thinking.budget : 0 },
      signal,
      onResponseChunk: ({ type, text }) =>
        appendDelta(draft.parts, type === "segment" ? "reasoning" : "text", text, onEvent),
      contextShift: {
        // Left to itself, the library would silently forget the start of the conversation.
        strategy() {
          throw new CLIError(
            "CONTEXT_LIMIT",
            `The conversation no longer fits ${sequence.contextSize} tokens.`,
          );
        },
      },
    });
    for (const { functionName, params } of functionCalls) {
      draft.parts.push({
        type: "call",
        id: "",
        name: functionName,
        // The library has rounded a wide integer already. As a fraction it does not pass for exact.
        json: mapWideIntegers(JSON.stringify(params ?? {}, withoutNulls), (digits) => `${digits}.0`),
      });
    }
    draft.stop = metadata.stopReason === "maxTokens" ? "max_tokens" : "end_turn";
    draft.usage = {
      ...NO_USAGE,
      inputTokens: sequence.tokenMeter.usedInputTokens - usedInputTokens,
      outputTokens: sequence.tokenMeter.usedOutputTokens - usedOutputTokens,
    };
    return toReply(draft, request, this.selection);
  }
}
