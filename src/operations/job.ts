import type { JsonObject } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import type { Secrets } from "../core/secrets.ts";
import type { Need } from "../gate/action.ts";
import type { Artifacts } from "./artifacts.ts";
import type { Keys } from "./keys.ts";
import type { JobOutcome } from "./operation.ts";
import type { Records } from "./records.ts";

/** Work to be done by another process, and perhaps on another machine. */
export interface JobRequest<Input extends object = object> {
  /** Its key in `delivery/job-kinds.ts`. */
  kind: string;
  /** One line for lists, such as `build api`. */
  title: string;
  /** JSON, which is stored. Put no secret in it, and no path that a worker on another machine would need. */
  input: Input;
  /**
   * Jobs that share a lane run one at a time, in the order in which they were started. A job holds all of its lanes
   * from start to end. The names are common to every project, so say which: `acme/shop/environments/live`.
   */
  lanes?: readonly string[];
  /** If its worker dies, another of a cluster may run it again from the start. Otherwise it fails. */
  repeatable?: boolean;
  /**
   * What a person consented to at the gate, which the command has passed before its handler runs. It is bound to this
   * job's name, kind and input, and a job that has not begun within a day loses it and fails.
   */
  consent?: Need;
  /** What whoever starts it or waits for it should know, such as work that it leaves out. */
  warnings?: readonly string[];
  /** It needs this machine's files, so it runs here even when there is a cluster. */
  local?: boolean;
  /** JSON that is never stored, and so may hold secrets. It goes down a pipe, so a cluster's worker does not get it. */
  handoff?: JsonObject;
}

/** What callers and workers have in common: a folder on one machine, or the cluster's server. */
export interface Shared {
  records: Records;
  artifacts: Artifacts;
  keys: Keys;
}

/** Everything that a job's function is given. */
export interface Job<Input extends object = JsonObject> extends Shared {
  /** `operations/<uuid>`. */
  readonly name: string;
  readonly input: Input;
  /** Checked against the job before it began. Refuse to touch production unless it is `production`. */
  readonly consent?: Need;
  readonly handoff?: JsonObject;
  /** 1, or more after a take-over. */
  readonly attempt: number;
  /** The worker's environment, less the cluster's credentials. On one machine, that is the caller's. */
  readonly env: Env;
  /** Aborts on `operations cancel`, and when the worker is stopped or has been given up for dead. */
  readonly signal: AbortSignal;
  /** These are masked in the log, the progress, the outcome and the error. */
  readonly secrets: Secrets;
  /** Adds a value to `secrets`, and each of its lines, since the log is masked a line at a time. */
  mask(value: string): void;
  /** Masks what the secret files below a folder hold, now and as they change. */
  maskFilesIn(folder: string): void;
  /** An empty folder of this attempt's own, which is removed when it ends. Each call gives the same one. */
  folder(): string;
  /** Reports a change of state to whoever is waiting, and logs it. `done` and `total` make a bar. */
  progress(notes: string, share?: { done: number; total: number }): void;
  /** Adds a line, or several, to the log. */
  log(text: string): void;
  /** A way into the log for output that arrives in pieces. Take one for each stream of each process. */
  logStream(): (chunk: Uint8Array | string) => void;
  /** Sets fields of the operation at once, so that they show while it runs and if it fails later. */
  report(outcome: JobOutcome): Promise<void>;
  /** Adds to the operation's warnings. */
  warn(message: string): Promise<void>;
  /** Await it before the first step that must not happen twice. From then on the job is not `repeatable`. */
  forbidRepeat(): Promise<void>;
}

/**
 * Does the work. What it returns is laid over what it reported, and the operation has then succeeded.
 * What it throws is the operation's `error`: a `CLIError` keeps its code, `retry` and details.
 */
export type JobFunction<Input extends object = JsonObject> = (job: Job<Input>) => Promise<JobOutcome>;

/** Each kind's function, loaded when a worker first needs it. */
export type JobKinds = Readonly<Record<string, () => Promise<JobFunction<never>>>>;
