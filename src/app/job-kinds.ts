import type { JobKinds } from "../operations/job.ts";

/** What Belay's workers can do. A key is stored with each job, so a released one stays. */
export const JOB_KINDS: JobKinds = {
  define: async () => (await import("../delivery/define-job.ts")).defineJob,
  build: async () => (await import("../delivery/build-job.ts")).buildJob,
  deploy: async () => (await import("../delivery/deploy-job.ts")).deployJob,
};
