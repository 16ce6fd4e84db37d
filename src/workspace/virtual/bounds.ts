import { setMaxListeners } from "node:events";
import { startTimer } from "../../core/abort.ts";
import { CLIError } from "../../core/errors.ts";
import { own } from "../../core/formats/json.ts";
import { plural } from "../../core/text.ts";
import type { Limit } from "../../program/node.ts";
import { tightest } from "./policies.ts";

/** The limits of one running command. They tighten as policies speak, and as it touches mounts. */
export class Bounds {
  readonly signal: AbortSignal;
  limit: Limit | undefined;
  /** Set once its time is up. */
  timeout: CLIError | undefined;
  readonly #timeUp = new AbortController();
  readonly #startedAt = Date.now();
  #timer: NodeJS.Timeout | undefined;

  constructor(
    readonly name: string,
    /** Any of these stops it too. */
    readonly outer: readonly AbortSignal[],
  ) {
    this.signal = this.#timeUp.signal;
    setMaxListeners(0, this.signal);
    for (const signal of outer) signal.addEventListener("abort", this.#follow);
    if (outer.some((signal) => signal.aborted)) this.#follow();
  }

  touch(limits: Readonly<Record<string, Limit>> | undefined): void {
    const limit = own(limits, this.name);
    if (limit) this.tighten(limit);
  }

  tighten(limit: Limit): void {
    const before = this.limit?.timeoutSeconds;
    this.limit = tightest(this.limit, limit);
    const { timeoutSeconds } = this.limit;
    if (timeoutSeconds === undefined || timeoutSeconds === before) return;
    clearTimeout(this.#timer);
    this.#timer = startTimer(Math.max(0, this.#startedAt + timeoutSeconds * 1000 - Date.now()), () => {
      this.timeout = new CLIError("TIMEOUT", `timed out after ${plural(timeoutSeconds, "second")}`);
      this.#timeUp.abort(this.timeout);
    });
  }

  end(): void {
    clearTimeout(this.#timer);
    for (const signal of this.outer) signal.removeEventListener("abort", this.#follow);
  }

  readonly #follow = () => this.#timeUp.abort(this.outer.find((signal) => signal.aborted)?.reason);
}
