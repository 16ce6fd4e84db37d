import type { JsonObject } from "../core/formats/json.ts";
import type { Job } from "../operations/job.ts";
import type { JobOutcome } from "../operations/operation.ts";
import { followUp, type StepInput, stepJob } from "./job.ts";
import { Release, type Rollout } from "./release.ts";
import { originOf } from "./repository.ts";
import type { Build, ProductStore } from "./store.ts";

export interface DeployInput extends StepInput {
  build: Build;
  rollout: Rollout;
}

/** Goes through the environments in order, and stops at the first failure. */
async function inEach(
  job: Job<StepInput>,
  { environments }: Rollout,
  version: string | undefined,
  work: (environment: string) => Promise<JsonObject>,
): Promise<void> {
  const deployments: JsonObject[] = [];
  for (const environment of environments) {
    const result = await work(environment).catch(async (error) => {
      await job.report({ deployments: [...deployments, { environment, version, status: "failed" }] });
      throw error;
    });
    deployments.push({ environment, version, ...result });
    await job.report({ deployments: [...deployments] });
  }
}

const PLANNED = "Nothing was deployed. The log has the whole plan.";

const optionsFor = ({ environments }: Rollout) => environments.flatMap((id) => ["-e", id]);

/** Without a cluster, only a backend can tell that another machine has replaced the version that is being promoted. */
async function checkPromotion(job: Job<StepInput>, store: ProductStore, build: Build, rollout: Rollout) {
  const { promotedFrom, deploy } = rollout;
  if (promotedFrom === undefined || job.keys.isCluster || deploy.run) return;
  const { serial, version } = await store.deployment(promotedFrom, job.input.service);
  if (serial === undefined || version !== build.version) return;
  const look = { environments: [promotedFrom], deploy, planOnly: true, replaces: version };
  await new Release(job, store, build, look, promotedFrom).checkUnchanged();
}

export async function deployBuild(
  job: Job<StepInput>,
  store: ProductStore,
  build: Build,
  rollout: Rollout,
): Promise<JobOutcome> {
  const { service } = job.input;
  const { version } = build;
  await inEach(job, rollout, version, (environment) => {
    const release = new Release(job, store, build, rollout, environment);
    return rollout.planOnly ? release.plan() : release.apply();
  });
  const options = [...(rollout.purpose ? ["--rollback"] : []), "--version", version, ...optionsFor(rollout)];
  if (rollout.planOnly) return { message: PLANNED, next: followUp(job.input, "deploy", service, ...options) };
  return {
    message: `Deployed ${service} version ${version} (${originOf(build)}).`,
    next: followUp(job.input, "service", "view", service),
  };
}

/** Plans a build that is not stored, and whose artifact is in `folder`. */
export async function previewBuild(
  job: Job<StepInput>,
  store: ProductStore,
  build: Build,
  rollout: Rollout,
  folder: string,
): Promise<JobOutcome> {
  await inEach(job, rollout, undefined, (id) => new Release(job, store, build, rollout, id, folder).plan());
  const revision = [...(build.branch ? ["--branch", build.branch] : []), "--commit", build.commit];
  const next = followUp(
    job.input,
    "build",
    job.input.service,
    ...revision,
    "--deploy",
    ...optionsFor(rollout),
  );
  return { message: "Nothing was deployed, and no version was stored. The log has the whole plan.", next };
}

export const deployJob = stepJob<DeployInput>("deploy", async (job, store) => {
  const { build, rollout } = job.input;
  await job.report({ version: build.version });
  await checkPromotion(job, store, build, rollout);
  return deployBuild(job, store, build, rollout);
});

export const teardownJob = stepJob<DeployInput>("deploy", async (job, store) => {
  const { service, build, rollout } = job.input;
  await inEach(job, rollout, build.version, (environment) => {
    const release = new Release(job, store, build, rollout, environment);
    return rollout.planOnly ? release.plan() : release.tearDown();
  });
  if (!rollout.planOnly) return { message: `Tore down ${service}. Its builds and variables are kept.` };
  const next = followUp(job.input, "teardown", service, ...optionsFor(rollout));
  return { message: "Nothing was removed. The log has the whole plan.", next };
});
