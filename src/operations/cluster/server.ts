import { createQueue } from "../../core/queue.ts";
import type { OperationStore, RecordChange, RecordName } from "../store.ts";
import type { BackendFactory, BullMq } from "./library.ts";

export const CONNECT_TIMEOUT_MS = 5000;

/** The one channel on which changes are announced. */
export const CHANNEL = "belay_changes";

export const topicOf = (collection: string, key: string): string => JSON.stringify([collection, key]);

/** A cluster's store. Redis and PostgreSQL each supply the few steps that need their own language. */
export abstract class Server implements OperationStore {
  readonly #watchers = new Set<{ topic: string; listener: () => void }>();
  /** Changes from one process take turns, so that only processes race. */
  readonly #inTurn = createQueue();

  abstract connect(): Promise<void>;
  abstract close(): Promise<void>;
  /** How BullMQ reaches the same server. */
  abstract queueAccess(bullmq: BullMq): { options: object; backend: BackendFactory };

  abstract get(collection: string, key: string): Promise<string | undefined>;
  abstract list(collection: string): Promise<string[]>;
  abstract names(prefix: string): Promise<RecordName[]>;
  abstract appendLog(id: string, text: string): Promise<void>;
  abstract readLog(id: string): Promise<string>;
  abstract removeLog(id: string): Promise<void>;
  abstract getBlob(key: string): Promise<Uint8Array | undefined>;
  abstract putBlob(key: string, bytes: Uint8Array): Promise<void>;

  /** A lease runs out by the server's clock, so the machines' own clocks need not agree. */
  abstract renewLease(name: string, lifeMs: number): Promise<void>;
  abstract hasLease(name: string): Promise<boolean>;

  /** Replaces the value and announces it, unless it is no longer `before`. No lock is held that a hung worker could keep. */
  protected abstract swap(collection: string, key: string, before?: string, after?: string): Promise<boolean>;
  /** Resolves once announcements reach `heard`. */
  protected abstract listen(): Promise<void>;

  protected heard(announced: string): void {
    for (const { topic, listener } of this.#watchers) if (topic === announced) listener();
  }

  update(collection: string, key: string, change: RecordChange): Promise<void> {
    return this.#inTurn(async () => {
      for (;;) {
        const before = await this.get(collection, key);
        const after = change(before);
        if (after === before || (await this.swap(collection, key, before, after))) return;
      }
    });
  }

  async watch(collection: string, key: string, listener: () => void): Promise<() => void> {
    await this.listen();
    const watcher = { topic: topicOf(collection, key), listener };
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }
}
