import { setImmediate } from "node:timers/promises";

const SLICE_MS = 15;
const REPORT_EVERY_MS = 1000;

export interface PaceWatcher {
  signal?: AbortSignal;
  /** Hears how far the work has come, once it has taken a second, and each second after. */
  report?(progress: string): void;
  /** Hears that work which it was told of is over. */
  reportEnd?(): void;
}

/** Cuts long work into slices, between which the interface is drawn and a key can stop it. */
export class Pace {
  /** How far the work has come. */
  progress: () => string = () => "";
  #pauseAtMs = performance.now() + SLICE_MS;
  #reportAtMs = performance.now() + REPORT_EVERY_MS;
  #hasReported = false;

  constructor(private readonly watcher: PaceWatcher = {}) {}

  get isDue(): boolean {
    return performance.now() > this.#pauseAtMs;
  }

  async pause(): Promise<void> {
    if (performance.now() > this.#reportAtMs) {
      this.watcher.report?.(this.progress());
      this.#hasReported = true;
      this.#reportAtMs = performance.now() + REPORT_EVERY_MS;
    }
    await setImmediate();
    this.watcher.signal?.throwIfAborted();
    this.#pauseAtMs = performance.now() + SLICE_MS;
  }

  end(): void {
    if (this.#hasReported) this.watcher.reportEnd?.();
  }
}
