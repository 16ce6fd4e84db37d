import { digest } from "../core/digest.ts";
import type { CLIError, ErrorEnvelope } from "../core/errors.ts";
import { toEnvelope } from "../core/errors.ts";
import type { Need } from "../gate/action.ts";
import type { JobOutcome, OperationStatus } from "./operation.ts";

/** The collection that holds the entries, by id. */
export const ENTRIES = "operations";

/** A waiter that falls further behind than this misses the oldest steps. The log has them all. */
const KEPT_STEPS = 20;

export interface JobProgress {
  state: "queued" | "running";
  notes?: string;
  done?: number;
  total?: number;
}

/** An operation as it is stored. */
export interface OperationEntry {
  id: string;
  kind: string;
  title: string;
  /** The head of the program that started it. */
  program: string;
  input: object;
  lanes: readonly string[];
  repeatable: boolean;
  consent?: { needs: Need; binding: string };
  /** On a cluster, of `signedFacts`. */
  signature?: string;
  warnings?: readonly string[];
  createdAt: string;
  endedAt?: string;
  status: OperationStatus;
  /** How often it has begun. A worker's writes count only while this is the number that it began under. */
  attempt: number;
  /** The process that must be alive for it to go on, in the runner's own terms. */
  worker?: string;
  cancelling?: boolean;
  /** The latest steps, and how many there have been in all. */
  steps: JobProgress[];
  stepCount: number;
  outcome: JobOutcome;
  error?: ErrorEnvelope["error"];
}

export const nameOf = ({ id }: Pick<OperationEntry, "id">): string => `operations/${id}`;

/** The id of the approval that it is waiting for, if it is. */
export function approvalOf({ status, error }: OperationEntry): string | undefined {
  return status === "waiting" ? String(error?.details?.approvalId) : undefined;
}

export function bindingOf({ id, kind, input, createdAt }: OperationEntry, needs: Need): string {
  return digest(JSON.stringify([id, kind, input, createdAt, needs]));
}

/** All that decides what a worker does for it. */
export function signedFacts({ id, kind, input, lanes, createdAt, consent }: OperationEntry): unknown[] {
  return ["job", id, kind, input, lanes, createdAt, consent?.needs];
}

export function withSteps(entry: OperationEntry, added: JobProgress[]): OperationEntry {
  const steps = [...entry.steps, ...added].slice(-KEPT_STEPS);
  return { ...entry, steps, stepCount: entry.stepCount + added.length };
}

export function ended(entry: OperationEntry, status: OperationStatus, error?: CLIError): OperationEntry {
  const endedAt = new Date().toISOString();
  return {
    ...entry,
    status,
    endedAt,
    worker: undefined,
    cancelling: undefined,
    error: error && toEnvelope(error).error,
  };
}
