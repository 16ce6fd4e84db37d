// The process that does one operation on this machine.

import { BELAY } from "./commands/belay.ts";
import { processHost } from "./core/process-host.ts";
import { JOB_KINDS } from "./delivery/job-kinds.ts";
import type { JobKinds } from "./operations/job.ts";
import { workLocally } from "./operations/local-worker.ts";
import { AGENT_KIND } from "./operations/options.ts";
import { personOnlyTest } from "./program/person-only.ts";
import { sweepIfDue } from "./run/storage/upkeep.ts";

/** These act on the caller's own files and credentials, so a cluster's workers do not have them. */
const LOCAL_KINDS: JobKinds = {
  [AGENT_KIND]: async () => {
    const { agentJob } = await import("./faces/background.ts");
    return (job) => agentJob(job, personOnlyTest(BELAY));
  },
  program: async () => (await import("./project/programs/program-job.ts")).programJob,
};

const host = processHost();
workLocally(host, { ...JOB_KINDS, ...LOCAL_KINDS })
  .then(() => sweepIfDue(host.env))
  .then(() => host.exit(0));
