import { existsSync, readdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { CLIError } from "../core/errors.ts";
import { makeFolder } from "../core/files.ts";
import type { JsonObject } from "../core/formats/json.ts";
import type { Job } from "../operations/job.ts";
import type { JobOutcome } from "../operations/operation.ts";
import { fetchFolder, hashFolder } from "./archive.ts";
import { checkOut, folderIn } from "./checkout.ts";
import type { DeployConfig } from "./config.ts";
import { followUp, type StepInput, stepJob } from "./job.ts";
import type { Build, ProductStore } from "./store.ts";
import { DeployTarget } from "./target.ts";
import { runInfrastructure } from "./tofu.ts";
import { runLogged, tailOf } from "./tools.ts";

/** How much of the plans a result shows, in all. The log has the rest. */
const PLANS_LENGTH = 280;

/** Where a build goes, and how. */
export interface Rollout {
  environments: string[];
  deploy: DeployConfig;
  planOnly: boolean;
}

export interface DeployInput extends StepInput {
  build: Build;
  rollout: Rollout;
}

/** One build, on its way to one environment. */
class Release {
  readonly #target: DeployTarget;

  constructor(
    private readonly job: Job<StepInput>,
    private readonly store: ProductStore,
    private readonly build: Build,
    private readonly rollout: Rollout,
    environment: string,
  ) {
    this.#target = new DeployTarget(job.input, environment, job.env);
  }

  /** What is running may use the artifact's folder, so one that is intact stays, and a plan never replaces it. */
  async #placeArtifact(): Promise<void> {
    const { job, build, rollout } = this;
    const folder = this.#target.artifact(build);
    if (existsSync(folder) && (rollout.planOnly || (await hashFolder(folder)) === build.sha256)) return;
    await fetchFolder(build.archive, job.artifacts, folder);
  }

  /** Gives the service's folder at the build's commit. */
  async #prepare(sourceFolder: string): Promise<string> {
    makeFolder(this.#target.data, 0o700);
    await this.#placeArtifact();
    return checkOut(this.job.input.source, sourceFolder, this.job);
  }

  async #run(folder: string): Promise<string> {
    const { job, store, build, rollout } = this;
    const { deploy, planOnly } = rollout;
    const target = this.#target;
    const stored = await store.environment(target.environment);
    if (stored.production && !planOnly && job.consent !== "production") {
      const message = `${target.environment} has become a production environment, and nobody has confirmed this deploy.`;
      throw new CLIError("PRODUCTION_CONFIRMATION_REQUIRED", message);
    }
    target.mask(stored, job.secrets);
    const variables = target.variables(build, stored.variables);
    const infra = deploy.tofu ?? deploy.terraform;
    if (infra) {
      const tool = deploy.tofu ? "tofu" : "terraform";
      const infraFolder = folderIn(folder, infra, build.commit);
      return runInfrastructure(job, store, { tool, folder: infraFolder, target, variables, planOnly });
    }
    const run = planOnly ? deploy.plan : deploy.run;
    if (!run) {
      const plan = `There is no "plan" command. A deploy would run: ${deploy.run}`;
      job.log(plan);
      return plan;
    }
    const command = { run, cwd: folder, variables, leavesRunning: !planOnly };
    return runLogged(planOnly ? "PLAN_FAILED" : "DEPLOY_FAILED", command, job);
  }

  async plan(): Promise<JsonObject> {
    const { job, build, rollout } = this;
    job.progress(`Planning version ${build.version} for ${this.#target.environment}`);
    const output = await this.#run(await this.#prepare(join(job.folder(), "plan")));
    return { status: "planned", plan: tailOf(output, Math.ceil(PLANS_LENGTH / rollout.environments.length)) };
  }

  async apply(): Promise<JsonObject> {
    const { job, store } = this;
    const { version } = this.build;
    const { service } = job.input;
    const { environment, releases } = this.#target;
    job.progress(`Deploying version ${version} to ${environment}`);
    // The checkout stays, since it may be the working directory of what the deploy starts.
    const folder = await this.#prepare(join(releases, version, "source"));
    const previous = (await store.deployment(environment, service)).version;
    await job.forbidRepeat();
    await store.markDeployed(service, this.build);
    await store.changeDeployment(environment, service, { attempt: { version, operation: job.name } });
    await this.#run(folder);
    const deployedAt = new Date().toISOString();
    await store.changeDeployment(environment, service, { version, deployedAt, attempt: undefined });
    for (const old of readdirSync(releases).filter((name) => name !== version && name !== previous))
      await rm(join(releases, old), { recursive: true, force: true }).catch(() => {});
    return { status: "deployed" };
  }
}

/** Goes through the environments in order, and stops at the first failure. */
export async function deployBuild(job: Job<StepInput>, store: ProductStore, build: Build, rollout: Rollout) {
  const { service } = job.input;
  const { version } = build;
  const { environments, planOnly } = rollout;
  const deployments: JsonObject[] = [];
  for (const environment of environments) {
    const release = new Release(job, store, build, rollout, environment);
    const result = await (planOnly ? release.plan() : release.apply()).catch(async (error) => {
      await job.report({ deployments: [...deployments, { environment, version, status: "failed" }] });
      throw error;
    });
    deployments.push({ environment, version, ...result });
    await job.report({ deployments: [...deployments] });
  }
  const options = ["--version", version, ...environments.flatMap((id) => ["-e", id])];
  const planned: JobOutcome = {
    message: "Nothing was deployed. The log has the whole plan.",
    next: followUp(job.input, "deploy", service, ...options),
  };
  const deployed: JobOutcome = {
    message: `Deployed ${service} version ${version}.`,
    next: followUp(job.input, "service", "view", service),
  };
  return planOnly ? planned : deployed;
}

export const deployJob = stepJob<DeployInput>("deploy", async (job, store) => {
  const { build, rollout } = job.input;
  await job.report({ version: build.version });
  return deployBuild(job, store, build, rollout);
});
