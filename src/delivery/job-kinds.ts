import type { JobKinds } from "../operations/job.ts";

/** What Belay's workers can do. A key is stored with each job, so a released one stays. */
export const JOB_KINDS: JobKinds = {
  define: async () => (await import("./define-job.ts")).defineJob,
  build: async () => (await import("./build-job.ts")).buildJob,
  deploy: async () => (await import("./deploy-job.ts")).deployJob,
};
