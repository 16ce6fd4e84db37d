import type { JsonObject } from "../core/json.ts";
import type { Entry } from "./entry.ts";
import type { Blobs, Store } from "./store.ts";

/** Where operations are kept and how they reach a worker: this machine, or a cluster. */
export interface Runner {
  readonly store: Store;
  readonly blobs: Blobs;
  /** Whether another worker comes for a job whose own has died. */
  readonly takesOver: boolean;
  logsUri(id: string): string;
  /** Has a worker come for the job. `save` stores the entry, with the worker if that is known, and must come first. */
  dispatch(entry: Entry, save: (worker?: string) => Promise<void>, handoff?: JsonObject): Promise<void>;
  isAlive(worker: string): Promise<boolean>;
  /** Tells a job that was behind another in a lane to look again. */
  nudge(id: string): Promise<void>;
  close(): Promise<void>;
}
