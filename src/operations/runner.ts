import type { JsonObject } from "../core/formats/json.ts";
import type { OperationEntry } from "./entry.ts";
import type { Keys } from "./keys.ts";
import type { Blobs, OperationStore } from "./store.ts";

/** Where operations are kept and how they reach a worker: this machine, or a cluster. */
export interface Runner {
  readonly store: OperationStore;
  readonly blobs: Blobs;
  readonly keys: Keys;
  /** Whether another worker comes for a job whose own has died. */
  readonly takesOver: boolean;
  /** Its workers end when their caller does, so there must be one that waits. */
  readonly endsWithCaller?: boolean;
  logsUri(id: string): string;
  /** The questions of parked agents, which are kept on the machine that ran them. */
  readonly approvals?: { isPending(id: string): boolean; withdraw(id: string): void };
  /** Has a worker come for the job. `save` stores the entry, with what the runner adds to it, before that worker begins. */
  dispatch(
    entry: OperationEntry,
    save: (entry: OperationEntry) => Promise<void>,
    handoff?: JsonObject,
  ): Promise<void>;
  isAlive(worker: string): Promise<boolean>;
  /** Tells a job that was behind another in a lane to look again. */
  nudge(id: string): Promise<void>;
  close(): Promise<void>;
}
