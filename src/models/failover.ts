import { isCLIError } from "../core/errors.ts";
import type { ModelFacts } from "./facts.ts";
import type { Model, ModelRequest, Reply, Watcher } from "./model.ts";

/** Whether the provider cannot serve the model now, whatever it is asked: a spent quota, an outage, or a model that is gone. */
export function isUnavailable(error: unknown): boolean {
  if (!isCLIError(error)) return false;
  if (["QUOTA_EXHAUSTED", "NETWORK_ERROR", "NOT_FOUND"].includes(error.code)) return true;
  const status = Number(error.details?.status);
  return error.code === "PROVIDER_ERROR" && (status === 408 || status === 429 || status >= 500);
}

/** The model that took over is guided where the last was not, or the reverse, so the request does not suit it. */
class UnsuitedRequest extends Error {}

/** Runs `ask`, and runs it again if a model takes over that has to be asked in another way. */
export function suitingTheModel<Value>(ask: () => Promise<Value>): Promise<Value> {
  return ask().catch((error) =>
    error instanceof UnsuitedRequest ? suitingTheModel(ask) : Promise.reject(error),
  );
}

/** Several models in turn. When one gives way, the next takes over the same conversation for the rest of the run. */
export class FailoverModel implements Model {
  #current: Model;
  readonly #waiting: Model[];

  constructor(
    readonly first: Model,
    others: readonly Model[],
    readonly givesWay: (error: unknown) => boolean = isUnavailable,
  ) {
    this.#current = first;
    this.#waiting = [...others];
  }

  get current(): Model {
    return this.#current;
  }

  get name(): string {
    return this.#current.name;
  }

  get provider(): Model["provider"] {
    return this.#current.provider;
  }

  get hostedSearch(): boolean {
    return this.#current.hostedSearch;
  }

  get facts(): ModelFacts {
    return this.#current.facts;
  }

  get isGuided(): boolean {
    return this.#current.isGuided;
  }

  contextTokens(): number {
    return this.#current.contextTokens();
  }

  prepare(watcher: Watcher): Promise<void> {
    return this.#current.prepare(watcher);
  }

  async complete(request: ModelRequest): Promise<Reply> {
    for (;;) {
      const tried = this.#current;
      try {
        const reply = await tried.complete({ ...request, hasFallback: this.#waiting.length > 0 });
        return tried === this.first ? reply : { ...reply, isFallback: true };
      } catch (error) {
        request.signal.throwIfAborted();
        if (!isCLIError(error) || !this.givesWay(error)) throw error;
        // Subagents ask together, and another may have moved on already.
        const next = tried === this.#current ? this.#waiting.shift() : this.#current;
        if (!next) throw error;
        this.#current = next;
        const reason = `${error.message} Going on with ${next.name}, from ${next.provider.name}.`;
        request.onEvent({ type: "failover", reason, model: next.name, provider: next.provider.id });
        if (request.tools.length === 0 && !request.constraint) continue;
        await next.prepare(request);
        if (next.isGuided !== tried.isGuided) throw new UnsuitedRequest();
      }
    }
  }
}
