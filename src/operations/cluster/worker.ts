import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { startTimer } from "../../core/abort.ts";
import { CLIError, messageOf } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import { attempt } from "../attempt.ts";
import { nameOf, type OperationEntry } from "../entry.ts";
import type { JobKinds } from "../job.ts";
import { leaveLanes, noteWaiting, operationAhead } from "../lanes.ts";
import { Ledger } from "../ledger.ts";
import { isDone } from "../operation.ts";
import { ANY_WORKER, arrivalOf, type Cluster, openCluster } from "./cluster.ts";
import { loadPackage, type Processor } from "./library.ts";

/** BullMQ would wait for ever to take its leave of a server that is down. */
const CLOSE_MS = 3000;

export interface WorkerOptions {
  kinds: JobKinds;
  env: Env;
  concurrency: number;
  /** How long a worker may be silent before it is given up for dead. */
  leaseMs: number;
  /** Once it aborts, repeatable jobs are handed back, and the others are finished. */
  signal: AbortSignal;
  onReady(): void;
  /** Hears when this worker has begun an operation, and what has come of it. */
  report(event: { operation: string; title: string; state: string }): void;
  warn(message: string): void;
}

/** Renews a lease until it is released. `lost` aborts if the server has been out of reach for all of its life. */
async function holdLease({ store }: Cluster, name: string, lifeMs: number) {
  const losing = new AbortController();
  const lose = () =>
    losing.abort(new CLIError("WORKER_LOST", "This worker has lost touch with the cluster."));
  let expiry: NodeJS.Timeout | undefined;
  async function renew() {
    const sentAt = performance.now();
    await store.renewLease(name, lifeMs);
    clearTimeout(expiry);
    expiry = startTimer(lifeMs - (performance.now() - sentAt), lose).unref();
  }
  await renew();
  const timer = setInterval(() => renew().catch(() => {}), lifeMs / 4);
  return { lost: losing.signal, release: () => clearInterval(timer) };
}

/** Each attempt has a lease of its own, so one that breaks off is noticed even though its process lives on. */
async function attemptUnderLease(
  ledger: Ledger,
  cluster: Cluster,
  entry: OperationEntry,
  options: WorkerOptions,
) {
  const { kinds, env, leaseMs, signal, report } = options;
  const id = randomUUID();
  const { lost, release } = await holdLease(cluster, id, leaseMs);
  const about = { operation: nameOf(entry), title: entry.title };
  report({ ...about, state: "running" });
  const last = await attempt(ledger, entry.id, { id, kinds, env, signal: lost, draining: signal }).finally(
    release,
  );
  report({ ...about, state: last.status });
  return last;
}

/** `attempts` holds those that are under way. */
function processorFor(
  cluster: Cluster,
  options: WorkerOptions,
  attempts: Set<Promise<OperationEntry>>,
): Processor {
  const ledger = new Ledger(cluster);
  const { DelayedError } = loadPackage("bullmq", options.env);
  /** Resolves to whether the queue is finished with the job. */
  async function advance(entry: OperationEntry): Promise<boolean> {
    const isWanted = entry.status === "queued" && !options.signal.aborted;
    const running = isWanted ? attemptUnderLease(ledger, cluster, entry, options) : Promise.resolve(entry);
    attempts.add(running);
    const last = await running.finally(() => attempts.delete(running));
    if (isDone(last.status)) await leaveLanes(ledger, last);
    return isDone(last.status);
  }
  return async (job, token) => {
    // In this order, a job that has neither is one whose caller died before it could store the entry.
    const isArriving = await cluster.isAlive(arrivalOf(job.id));
    const entry = await ledger.read(job.id);
    const ahead = entry?.status === "queued" && (await operationAhead(ledger, entry));
    if (ahead) await noteWaiting(ledger, entry, ahead);
    else if (entry ? await advance(entry) : !isArriving) return;
    // It goes back to the queue. If those that wait held a worker each, none might be left for the one ahead of them.
    await job.moveToDelayed(Date.now() + Math.ceil(options.leaseMs / 4), token);
    // A nudge that came just before it was held back has been missed.
    if (ahead && !(await operationAhead(ledger, entry))) await cluster.nudge(job.id);
    throw new DelayedError();
  };
}

/** Does a cluster's jobs until `signal` aborts. It resolves when none is left running, and the process should then end. */
export async function serveCluster(options: WorkerOptions): Promise<void> {
  const { env, concurrency, leaseMs, signal, warn } = options;
  const cluster = await openCluster(env);
  // Without the key it would take jobs from the other workers, only to refuse them.
  await cluster.keys.current().catch(async (error) => {
    await cluster.close();
    throw error;
  });
  const attempts = new Set<Promise<OperationEntry>>();
  const worker = cluster.consume(processorFor(cluster, options, attempts), concurrency, leaseMs);
  worker.on("error", (error) => warn(`The cluster's server: ${messageOf(error)}`));
  await worker.waitUntilReady();
  const presence = await holdLease(cluster, ANY_WORKER, leaseMs);
  options.onReady();
  if (!signal.aborted) await once(signal, "abort");
  presence.release();
  const closed = worker.close().then(() => cluster.close());
  const patience = Promise.allSettled(attempts).then(() => setTimeout(CLOSE_MS));
  await Promise.race([closed, patience]);
}
