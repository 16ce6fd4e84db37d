import { sleep } from "../core/abort.ts";
import { amend, CLIError, isCLIError, messageOf } from "../core/errors.ts";
import { adapt, otherWire } from "./adapt.ts";
import type { Endpoint } from "./endpoint.ts";
import { exchange } from "./exchange.ts";
import { ASSUMED_CONTEXT_TOKENS, type ModelFacts, needsGuiding, type WireName } from "./facts.ts";
import { explainFailure, Failure } from "./failure.ts";
import type { ImageFitter } from "./images/fit.ts";
import { askServer } from "./local-facts.ts";
import { hasImages } from "./message.ts";
import type { Model, ModelRequest, Reply, Watcher } from "./model.ts";
import { isRefusedForSize } from "./overflow.ts";
import { BodyEncoder } from "./request-body.ts";
import { retryDelayMs } from "./retry.ts";
import type { Selection } from "./select.ts";
import { asksToThink } from "./thinking.ts";
import { warnIfTruncated } from "./truncation.ts";
import { chatWire } from "./wires/chat.ts";
import { messagesWire } from "./wires/messages.ts";
import { ollamaWire } from "./wires/ollama.ts";
import { responsesWire } from "./wires/responses.ts";
import type { WireTarget } from "./wires/wire.ts";

/** Functions, so that a run loads only the wire that it speaks. */
const WIRES = {
  messages: () => messagesWire,
  chat: () => chatWire,
  responses: () => responsesWire,
  ollama: () => ollamaWire,
};

/** A model, with all that is known of it before its server is asked. */
export interface Described extends Selection {
  facts: ModelFacts;
  /** What to try if the server does not have it, as a sentence to append. */
  advice(): string;
}

/** A server of the user's own most likely speaks Chat, so it gets another wire only where the model needs one. */
function wireFor({ provider, facts }: Described, { isUsersOwn }: Endpoint, wantsEffort: boolean): WireName {
  const usual = provider.wire as WireName;
  if (provider.hasFixedWire) return usual;
  if (usual !== "chat") return facts.wire ?? usual;
  if (facts.needsResponses === "always" || (facts.needsResponses && wantsEffort)) return "responses";
  return isUsersOwn ? usual : (facts.wire ?? usual);
}

/** A model behind a server. It sends a request until it works, and learns from each refusal. */
export class WireModel implements Model {
  readonly name: string;
  readonly provider: Model["provider"];
  readonly #target: WireTarget;
  #encoder: BodyEncoder | undefined;
  #images: ImageFitter | undefined;
  #isDescribed = false;
  /** A refusal has said which wire the server wants. */
  #isWireSettled = false;
  #largestAccepted = 0;
  #credentialSource: string | undefined;

  constructor(
    readonly described: Described,
    readonly endpoint: Endpoint,
  ) {
    const { provider, model, facts } = described;
    this.name = model;
    this.provider = { id: provider.id, name: provider.name };
    this.#target = {
      provider,
      model,
      facts,
      wire: wireFor(described, endpoint, false),
      rejected: new Set(provider.omits),
      outputCap: Infinity,
      demandsReasoning: provider.demandsReasoning ?? false,
      unsealed: new WeakSet(),
    };
  }

  get facts(): ModelFacts {
    return this.#target.facts;
  }

  get hostedSearch(): boolean {
    const { provider, wire } = this.#target;
    return Boolean(provider.hostedSearch) && (wire === "messages" || wire === "responses");
  }

  get isGuided(): boolean {
    return this.#target.provider.guided ?? needsGuiding(this.facts);
  }

  contextTokens(): number {
    return this.facts.contextTokens ?? ASSUMED_CONTEXT_TOKENS;
  }

  async prepare({ signal }: Watcher): Promise<void> {
    const target = this.#target;
    if (!target.provider.local || this.#isDescribed) return;
    const said = await askServer(target, this.endpoint, target.wire === "ollama", signal);
    const contextTokens = target.provider.contextTokens ?? said.contextTokens;
    target.facts = { ...this.described.facts, ...said, contextTokens };
    // Some servers know the window only once a first request has loaded the model.
    this.#isDescribed = contextTokens !== undefined;
  }

  async complete(request: ModelRequest): Promise<Reply> {
    if (this.#largestAccepted === 0) await this.prepare(request);
    for (let attempt = 1; ; ) {
      try {
        return await this.#send(request);
      } catch (error) {
        request.signal.throwIfAborted();
        if (error instanceof Failure && (await this.#adapt(error, request))) continue;
        if (error instanceof Failure && error.isUnexplained) {
          await this.#failIfTooLarge(error, request);
          if (this.#images?.dropSuspects(error, request)) continue;
          // The images were not the cause, so a later request has them again.
          this.#images = undefined;
        }
        const delayMs = retryDelayMs(error, attempt, {
          ...this.endpoint.limits,
          hasFallback: request.hasFallback,
        });
        if (delayMs === undefined) throw this.#explain(error);
        request.onEvent({ type: "retry", attempt: ++attempt, delayMs, reason: this.#explain(error).message });
        await sleep(delayMs, request.signal);
      }
    }
  }

  #encoderFor(request: ModelRequest): BodyEncoder {
    const target = this.#target;
    const wanted = wireFor(this.described, this.endpoint, asksToThink(request));
    // Once a conversation has moved to Responses it stays there, where its reasoning and its cache are.
    if (!this.#isWireSettled && wanted === "responses" && target.wire !== wanted) {
      target.wire = wanted;
      this.#encoder = undefined;
    }
    this.#encoder ??= new BodyEncoder(WIRES[target.wire](), target);
    return this.#encoder;
  }

  async #withFittedImages(request: ModelRequest): Promise<ModelRequest> {
    if (!this.#images && !request.messages.some(hasImages)) return request;
    const { ImageFitter } = await import("./images/fit.ts");
    this.#images ??= new ImageFitter();
    return { ...request, messages: await this.#images.fit(request, this.#target, this.endpoint.env) };
  }

  async #send(given: ModelRequest): Promise<Reply> {
    const encoder = this.#encoderFor(given);
    const request = await this.#withFittedImages(given);
    const credential = await this.endpoint.credential();
    this.#credentialSource = credential?.source;
    const reply = await exchange(request, encoder, this.endpoint, credential);
    this.#largestAccepted = Math.max(this.#largestAccepted, encoder.textBytes(request.messages));
    if (this.#target.provider.describes === "ollama") warnIfTruncated(request, reply.usage, this.#target);
    return reply;
  }

  /** Changes what is sent, if the refusal says what would help. */
  async #adapt(failure: Failure, request: ModelRequest): Promise<boolean> {
    const target = this.#target;
    const wire = this.#isWireSettled ? undefined : otherWire(failure, target, this.endpoint);
    const sent = this.#encoderFor(request).settings(request);
    if (!wire && this.#images?.giveWay(failure, request, target)) return true;
    if (!wire && !adapt(failure, request, sent, target)) return false;
    this.#encoder = undefined;
    if (!wire) return true;
    target.wire = wire;
    this.#isWireSettled = true;
    this.#isDescribed = false;
    await this.prepare(request);
    return true;
  }

  /** A refusal in words that say nothing of size may still be an overflow, if the request has grown. */
  async #failIfTooLarge(failure: Failure, request: ModelRequest): Promise<void> {
    const { messages } = await this.#withFittedImages(request);
    const bytes = this.#encoderFor(request).textBytes(messages);
    if (bytes <= this.#largestAccepted) return;
    const isAccepted = async (trial: ModelRequest) =>
      Boolean(await this.#send(trial).catch(() => request.signal.throwIfAborted()));
    if (await isRefusedForSize(request, bytes, isAccepted))
      throw new CLIError("CONTEXT_LIMIT", `The conversation no longer fits ${this.name}: ${failure.message}`);
  }

  #explain(error: unknown): CLIError {
    const { name, local, urlVariables, hostVariable = urlVariables[0] } = this.#target.provider;
    if (error instanceof Failure) {
      const { advice } = this.described;
      return explainFailure(error, {
        provider: name,
        model: this.name,
        credentialSource: this.#credentialSource,
        advice,
      });
    }
    if (!isCLIError(error))
      return new CLIError("PROVIDER_ERROR", `${name} sent a reply that cannot be read: ${messageOf(error)}`);
    if (error.code !== "NETWORK_ERROR" || error.details?.cause === "STALLED") return error;
    const advice = local
      ? `Start ${name}, or set ${hostVariable}.`
      : `Check the network and ${urlVariables[0]}.`;
    return amend(error, { message: `${error.message} ${advice}` });
  }
}
