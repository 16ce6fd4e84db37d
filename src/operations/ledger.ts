import { CLIError } from "../core/errors.ts";
import { DAY_MS } from "../core/limits.ts";
import { Artifacts } from "./artifacts.ts";
import { approvalOf, ENTRIES, ended, nameOf, type OperationEntry, withSteps } from "./entry.ts";
import type { Shared } from "./job.ts";
import type { Keys } from "./keys.ts";
import { isDone } from "./operation.ts";
import { Records } from "./records.ts";
import type { Runner } from "./runner.ts";

/** A job that has taken this many workers with it may be what kills them. */
const MAX_ATTEMPTS = 5;

/** How often a waiter makes sure that the worker lives. Every other change wakes it at once. */
const LIVENESS_MS = 1000;

const KEPT_DAYS = 30;

export const cancelledError = (): CLIError => new CLIError("CANCELLED", "The operation was cancelled.");

function lostError({ repeatable }: OperationEntry): CLIError {
  const advice = repeatable
    ? "Start it again."
    : "Some of its work may have been done, so it was not run again. Check before you repeat it.";
  return new CLIError("WORKER_LOST", `The worker stopped before the operation ended. ${advice}`);
}

/** One runner's operations: the reading and changing of entries that callers and workers have in common. */
export class Ledger implements Shared {
  readonly records: Records;
  readonly artifacts: Artifacts;
  readonly keys: Keys;

  constructor(readonly runner: Runner) {
    this.records = new Records(runner.store);
    this.artifacts = new Artifacts(runner.blobs);
    this.keys = runner.keys;
  }

  /** Changes an entry. One that is done stays as it is. */
  change(id: string, change: (entry: OperationEntry) => OperationEntry): Promise<OperationEntry> {
    return this.records.update<OperationEntry>(ENTRIES, id, (entry) => {
      if (!entry) throw new CLIError("NOT_FOUND", `There is no ${nameOf({ id })}.`);
      return isDone(entry.status) ? entry : change(entry);
    });
  }

  /** What becomes of an entry whose worker has stopped. */
  abandoned(entry: OperationEntry): OperationEntry {
    if (entry.cancelling) return ended(entry, "cancelled", cancelledError());
    if (!this.runner.takesOver || !entry.repeatable || entry.attempt >= MAX_ATTEMPTS)
      return ended(entry, "failed", lostError(entry));
    const notes = "Its worker stopped. Another will run it from the start.";
    return withSteps({ ...entry, status: "queued", worker: undefined, outcome: {} }, [
      { state: "queued", notes },
    ]);
  }

  /** A dead worker reports nothing, so whoever reads an entry looks for it. */
  async #checked(entry: OperationEntry): Promise<OperationEntry> {
    const { id, worker, attempt } = entry;
    if (entry.status === "waiting") return this.#checkedWaiting(entry);
    if (worker === undefined || (await this.runner.isAlive(worker))) return entry;
    return this.change(id, (now) =>
      now.worker === worker && now.attempt === attempt ? this.abandoned(now) : now,
    );
  }

  /** A session that a person resumes by hand drops its question, and so leaves its operation behind. */
  async #checkedWaiting(entry: OperationEntry): Promise<OperationEntry> {
    const approval = approvalOf(entry) ?? "";
    if (this.runner.approvals?.isPending(approval)) return entry;
    const error = new CLIError(
      "CANCELLED",
      "Its question is no longer waiting: the session went on without it.",
    );
    return this.change(entry.id, (now) =>
      approvalOf(now) === approval ? ended(now, "cancelled", error) : now,
    );
  }

  async read(id: string): Promise<OperationEntry | undefined> {
    const entry = await this.records.get<OperationEntry>(ENTRIES, id);
    return entry && this.#checked(entry);
  }

  async list(): Promise<OperationEntry[]> {
    return Promise.all(
      (await this.records.list<OperationEntry>(ENTRIES)).map((entry) => this.#checked(entry)),
    );
  }

  /** Removes operations that ended long ago, with their logs. Of all who call it in a day, one does the work. */
  async forgetOld(): Promise<void> {
    const now = Date.now();
    const isOlder = (time: number, days: number) => now - time > days * DAY_MS;
    const swept = await this.records.update<number>("upkeep", "swept", (last = 0) =>
      isOlder(last, 1) ? now : last,
    );
    if (swept !== now) return;
    for (const { id, endedAt } of await this.records.list<OperationEntry>(ENTRIES)) {
      if (!endedAt || !isOlder(Date.parse(endedAt), KEPT_DAYS)) continue;
      await this.runner.store.removeLog(id);
      await this.records.remove(ENTRIES, id);
    }
  }

  /** Yields the entry now, and again whenever it may have changed, until it is gone or `signal` aborts. */
  async *follow(id: string, signal: AbortSignal): AsyncGenerator<OperationEntry> {
    let wake = () => {};
    const onChange = () => wake();
    const unwatch = await this.runner.store.watch(ENTRIES, id, onChange);
    const timer = setInterval(onChange, LIVENESS_MS);
    signal.addEventListener("abort", onChange);
    try {
      for (;;) {
        signal.throwIfAborted();
        const changed = new Promise<void>((resolve) => {
          wake = resolve;
        });
        const entry = await this.read(id);
        if (!entry) return;
        yield entry;
        await changed;
      }
    } finally {
      signal.removeEventListener("abort", onChange);
      clearInterval(timer);
      unwatch();
    }
  }
}
