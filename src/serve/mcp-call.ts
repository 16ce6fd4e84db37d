import { startTimer } from "../core/abort.ts";
import type { Output } from "../program/output.ts";

/** After this, a question counts as one that nobody was there to answer. */
const PATIENCE_MS = 10 * 60_000;

type Stage = { question: string } | { output: Output };

/**
 * One tool call. To ask a person, a server ends the request, and the client sends it again with the answer.
 * The call waits in between, since running it again would repeat whatever it had done before it asked.
 */
export class HeldCall {
  readonly stopper = new AbortController();
  #ended: Promise<Stage> | undefined;
  #onQuestion: ((stage: Stage) => void) | undefined;
  #onAnswer: ((answer: boolean | undefined) => void) | undefined;
  #unfollow: (() => void) | undefined;

  constructor(readonly run: (call: HeldCall) => Promise<Output>) {}

  /** Undefined if no request is open to carry the question. */
  async ask(question: string): Promise<boolean | undefined> {
    const send = this.#onQuestion;
    if (!send) return undefined;
    this.#onQuestion = undefined;
    const answered = new Promise<boolean | undefined>((resolve) => {
      this.#onAnswer = resolve;
    });
    const timer = startTimer(PATIENCE_MS, () => this.#onAnswer?.(undefined)).unref();
    send({ question });
    return answered.finally(() => clearTimeout(timer));
  }

  /** Starts the call, or gives it its answer. Resolves at its next question, or at its end. */
  async advance(signal: AbortSignal, answer?: boolean): Promise<Stage> {
    this.#unfollow?.();
    const stop = () => this.stopper.abort(signal.reason);
    signal.addEventListener("abort", stop);
    this.#unfollow = () => signal.removeEventListener("abort", stop);
    const asked = new Promise<Stage>((resolve) => {
      this.#onQuestion = resolve;
    });
    this.#onAnswer?.(answer);
    this.#ended ??= this.run(this).then((output) => ({ output }));
    return Promise.race([asked, this.#ended]);
  }

  /** Lets the call go on waiting when its latest request is closed. */
  outliveRequest(): void {
    this.#unfollow?.();
  }
}
