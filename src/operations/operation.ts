import type { ErrorEnvelope } from "../core/errors.ts";
import type { JsonObject } from "../core/formats/json.ts";

/** `waiting` is for a person. An operation that waits for a worker or for its lane is `queued`. */
export type OperationStatus = "queued" | "running" | "waiting" | "succeeded" | "failed" | "cancelled";

/** What a job has to show. Keep it small: a successful operation should print under 1 KB, and detail goes to the log. */
export interface JobOutcome {
  /** One sentence for a person. */
  message?: string;
  version?: string;
  diagnostics?: JsonObject[];
  artifacts?: JsonObject[];
  deployments?: JsonObject[];
  /** Whatever has no field of its own. */
  result?: JsonObject;
  /** The exact command that follows a success. */
  next?: string;
}

/** The one shape in which every command shows an operation. Empty fields are left out. */
export interface Operation extends JobOutcome {
  /** `operations/<uuid>`. */
  name: string;
  title: string;
  done: boolean;
  status: OperationStatus;
  /** The latest progress, until it is done. */
  notes?: string;
  warnings?: readonly string[];
  /** Why it failed, or what it is waiting for. */
  error?: ErrorEnvelope["error"];
  /** While it is `waiting`: the command with which a person lets it go on. */
  retry?: string;
  /** `logs` takes it in place of the name. */
  logsUri?: string;
}

export const isDone = (status: OperationStatus): boolean =>
  ["succeeded", "failed", "cancelled"].includes(status);

/** Whether it goes on by itself: it is not done, and needs no person. */
export const isUnderWay = (status: OperationStatus): boolean => status === "queued" || status === "running";
