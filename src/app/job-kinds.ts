import type { JobKinds } from "../operations/job.ts";

/** What Belay's workers can do. A key is stored with each job, so a released one stays. */
export const JOB_KINDS: JobKinds = {
  // build: async () => (await import("../delivery/build-job.ts")).buildJob,
};
