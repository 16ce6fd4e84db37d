import { untilAborted, withTimeout } from "../../core/abort.ts";
import { CLIError, configError, errorCode, messageOf } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import { type OperationEntry, signedFacts, withSteps } from "../entry.ts";
import { Keys } from "../keys.ts";
import type { Runner } from "../runner.ts";
import type { Blobs } from "../store.ts";
import { CLUSTER_VARIABLE, S3_VARIABLES } from "../variables.ts";
import { type BullQueue, loadPackage, type Processor, type QueueWorker } from "./library.ts";
import { PostgresServer } from "./postgres.ts";
import { RedisServer } from "./redis.ts";
import { CONNECT_TIMEOUT_MS, type Server } from "./server.ts";

const QUEUE = "operations";

/** The lease that every worker renews. */
export const ANY_WORKER = "any-worker";

/** The lease that a caller takes between queuing a job and storing its entry. */
export const arrivalOf = (id: string): string => `arrival/${id}`;
const ARRIVAL_MS = 120_000;

const SERVERS = new Map<string, new (url: string, env: Env) => Server>([
  ["redis:", RedisServer],
  ["rediss:", RedisServer],
  ["postgres:", PostgresServer],
  ["postgresql:", PostgresServer],
]);

// A job on the queue is only an id: its entry says whether it should run. So delivering one twice does no harm, and
// BullMQ is told never to give one up.
const JOB_OPTIONS = {
  // It is queued before its entry is stored, and let go after. If the caller dies in between, the delay lets it go.
  delay: 60_000,
  attempts: 1000,
  backoff: { type: "fixed", delay: 5000 },
  removeOnComplete: true,
};

/** Operations on a Redis or PostgreSQL server, which BullMQ hands to workers. */
export class Cluster implements Runner {
  readonly takesOver = true;
  readonly keys: Keys;
  #queue: BullQueue | undefined;

  constructor(
    readonly store: Server,
    readonly blobs: Blobs,
    private readonly env: Env,
  ) {
    this.keys = new Keys(store, env, true);
  }

  #openQueue(): BullQueue {
    const bullmq = loadPackage("bullmq", this.env);
    const { options, backend } = this.store.queueAccess(bullmq);
    // Each failure also rejects the call that it concerns.
    this.#queue ??= new bullmq.Queue(QUEUE, options, backend).on("error", () => {});
    return this.#queue;
  }

  /** Has BullMQ call `processor` for each job, and again for one whose worker has been silent for `leaseMs`. */
  consume(processor: Processor, concurrency: number, leaseMs: number): QueueWorker {
    const bullmq = loadPackage("bullmq", this.env);
    const { options, backend } = this.store.queueAccess(bullmq);
    const timing = { lockDuration: leaseMs, stalledInterval: Math.ceil(leaseMs / 2), maxStalledCount: 1000 };
    return new bullmq.Worker(QUEUE, processor, { ...options, ...timing, concurrency }, backend);
  }

  logsUri(id: string): string {
    return `belay://cluster/operations/${id}/logs`;
  }

  async dispatch(unsigned: OperationEntry, save: (entry: OperationEntry) => Promise<void>): Promise<void> {
    const entry = { ...unsigned, signature: (await this.keys.current()).sign(signedFacts(unsigned)) };
    await this.store.renewLease(arrivalOf(entry.id), ARRIVAL_MS);
    await this.#openQueue().add(entry.kind, {}, { ...JOB_OPTIONS, jobId: entry.id });
    const notes = "No worker is running. It begins once 'belay worker' is started.";
    await save(
      (await this.store.hasLease(ANY_WORKER)) ? entry : withSteps(entry, [{ state: "queued", notes }]),
    );
    await this.nudge(entry.id);
  }

  isAlive(worker: string): Promise<boolean> {
    return this.store.hasLease(worker);
  }

  async nudge(id: string): Promise<void> {
    // It fails for a job that is not being held back, which needs no nudge.
    await (await this.#openQueue().getJob(id))?.promote().catch(() => {});
  }

  async close(): Promise<void> {
    await Promise.all([this.#queue?.close(), this.store.close()]);
  }
}

function connectionError(thrown: unknown, { host }: URL): CLIError {
  // A Redis that does not know a command repeats its arguments.
  const cause = messageOf(thrown).replace(/, with args beginning with.*/s, "");
  const isRefused = /^(NOAUTH|WRONGPASS|SASL)/.test(cause) || errorCode(thrown)?.startsWith("28");
  const message = `Cannot use the cluster at ${host}: ${cause.replace(/\.$/, "")}. Check ${CLUSTER_VARIABLE}.`;
  return new CLIError(isRefused ? "UNAUTHENTICATED" : "NETWORK_ERROR", message);
}

/** Connects to the server that the environment names. */
export async function openCluster(env: Env): Promise<Cluster> {
  const text = env[CLUSTER_VARIABLE]?.trim() ?? "";
  const url = URL.parse(text);
  const Kind = url && SERVERS.get(url.protocol);
  if (!Kind) {
    const forms =
      "redis://, rediss:// or postgres:// URL, with any special character of its password percent-encoded";
    throw configError(CLUSTER_VARIABLE, `must be a ${forms}.`);
  }
  const bucket = env[S3_VARIABLES.url] ? (await import("./s3.ts")).s3Blobs(env) : undefined;
  const server = new Kind(text, env);
  const reason = () => new Error(`no answer in ${CONNECT_TIMEOUT_MS / 1000} seconds`);
  try {
    const limit = { timeoutMs: CONNECT_TIMEOUT_MS, reason, signal: new AbortController().signal };
    await withTimeout(limit, (signal) => untilAborted(server.connect(), signal));
  } catch (error) {
    await server.close();
    throw connectionError(error, url);
  }
  return new Cluster(server, bucket ?? server, env);
}
