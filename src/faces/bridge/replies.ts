import { untilAborted } from "../../core/abort.ts";
import { CLIError } from "../../core/errors.ts";

/** The requests of one kind that the caller has yet to answer. */
export class Replies<Reply> {
  readonly #waiting = new Map<string, (reply: Reply | undefined) => void>();
  /** An answer may cross the interrupt that took its request back, which is no fault of the caller's. */
  readonly #withdrawn = new Set<string>();
  #hasEnded = false;

  constructor(readonly noun: string) {}

  /** Calls `ask`, and resolves to the answer. Undefined once no answer can come. */
  async wait(id: string, ask: () => void, withdrawn?: AbortSignal): Promise<Reply | undefined> {
    const reply = new Promise<Reply | undefined>((resolve) => this.#waiting.set(id, resolve));
    ask();
    if (this.#hasEnded) this.give(id, undefined);
    try {
      return await (withdrawn ? untilAborted(reply, withdrawn) : reply);
    } finally {
      if (this.#waiting.delete(id)) this.#withdrawn.add(id);
    }
  }

  give(id: string, reply: Reply | undefined): void {
    const resolve = this.#waiting.get(id);
    if (!resolve && !this.#withdrawn.delete(id))
      throw new CLIError("NOT_FOUND", `No ${this.noun} with the id '${id}' is waiting for an answer.`);
    this.#waiting.delete(id);
    resolve?.(reply);
  }

  /** The caller's input has ended. */
  end(): void {
    this.#hasEnded = true;
    for (const resolve of this.#waiting.values()) resolve(undefined);
  }
}
