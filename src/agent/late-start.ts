/** Long enough for a request to leave, and far shorter than any model takes to answer it. */
const DELAY_MS = 100;

/**
 * Slow work that a run's first request can do without, such as starting a sandbox. It would keep this process from
 * sending that request, so it begins a moment later, while the model writes its reply, or as soon as it is needed.
 */
export class LateStart<Result> {
  #result: Promise<Result> | undefined;
  // A failure is reported to whoever needs the result.
  readonly #timer = setTimeout(() => this.result().catch(() => {}), DELAY_MS).unref();

  constructor(private readonly work: () => Promise<Result>) {}

  result(): Promise<Result> {
    this.#result ??= this.work();
    return this.#result;
  }

  /** Waits for work that has begun, and keeps any other from beginning by itself. */
  async close(): Promise<void> {
    clearTimeout(this.#timer);
    await this.#result?.catch(() => {});
  }
}
