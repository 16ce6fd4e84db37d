import { UsageError } from "../../core/errors.ts";
import { finishBeforeExit } from "../../core/process/last-work.ts";
import { plural } from "../../core/text.ts";
import { JOB_KINDS } from "../../delivery/job-kinds.ts";
import { serveCluster } from "../../operations/cluster/worker.ts";
import type { JobKinds } from "../../operations/job.ts";
import { CLUSTER_VARIABLE, hasCluster, hideClusterSecrets } from "../../operations/variables.ts";
import type { CLIInvocation } from "../../program/invocation.ts";

const MAX_CONCURRENCY = 100;
const MAX_LEASE_SECONDS = 3600;

type Invocation = CLIInvocation<{ concurrency: number; lease: number }>;

function checkFlags({ concurrency, lease }: Invocation["flags"]): void {
  if (concurrency < 1 || concurrency > MAX_CONCURRENCY)
    throw new UsageError(`--concurrency must be from 1 to ${MAX_CONCURRENCY}, not ${concurrency}.`);
  if (lease < 1 || lease > MAX_LEASE_SECONDS)
    throw new UsageError(`--lease must be from 1 to ${MAX_LEASE_SECONDS} seconds, not ${lease}.`);
}

export function runWorker(inv: Invocation, kinds: JobKinds = JOB_KINDS): Promise<void> {
  const { env, secrets, signal, flags, globals, warn } = inv;
  checkFlags(flags);
  if (!hasCluster(env)) {
    const advice = "Without one, each operation starts its own worker, and this command is not needed.";
    throw new UsageError(`Set ${CLUSTER_VARIABLE} to the cluster's Redis or PostgreSQL server. ${advice}`);
  }
  hideClusterSecrets(env, secrets);
  // A status line would leave nothing in a service's journal.
  const tell = (event: Record<string, string>, text: string) =>
    globals.json ? inv.progress(event) : warn(text);
  signal.addEventListener("abort", () =>
    tell({ state: "stopping" }, "Stopping, once nothing unrepeatable is running."),
  );
  const serving = serveCluster({
    kinds,
    env,
    signal,
    warn,
    concurrency: flags.concurrency,
    leaseMs: Math.round(flags.lease * 1000),
    onReady: () => tell({ state: "ready" }, `Ready for ${plural(flags.concurrency, "operation")} at a time.`),
    report: (event) => tell(event, `${event.operation} (${event.title}): ${event.state}`),
  });
  finishBeforeExit(serving);
  return serving;
}
