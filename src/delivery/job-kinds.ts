import type { JobKinds } from "../operations/job.ts";
import { buildJob } from "./build-job.ts";
import { defineJob } from "./define-job.ts";
import { deployJob, teardownJob } from "./deploy-job.ts";

/** What Belay's workers can do. A key is stored with each job, so a released one stays. */
export const JOB_KINDS: JobKinds = {
  define: async () => defineJob,
  build: async () => buildJob,
  deploy: async () => deployJob,
  teardown: async () => teardownJob,
};
