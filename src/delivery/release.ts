import { existsSync, readdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { CLIError, errorCode } from "../core/errors.ts";
import { makeFolder } from "../core/files.ts";
import type { JsonObject } from "../core/formats/json.ts";
import type { Job } from "../operations/job.ts";
import { fetchFolder, hashFolder } from "./archive.ts";
import { checkOut, folderIn } from "./checkout.ts";
import { type DeployConfig, infraPathOf } from "./config.ts";
import { holding } from "./hold.ts";
import { followUp, type StepInput } from "./job.ts";
import { shortCommit } from "./repository.ts";
import { type Build, type Deployment, NOT_DEPLOYED, type ProductStore } from "./store.ts";
import { DeployTarget } from "./target.ts";
import { type Applied, runInfrastructure } from "./tofu.ts";
import { runLogged, tailOf } from "./tools.ts";
import type { EnvironmentValues } from "./values.ts";

/** How much of the plans a result shows, in all. The log has the rest. */
const PLANS_LENGTH = 280;
const MAX_EARLIER = 100;

/** The errors that come before anything is applied. */
const REFUSALS = ["STATE_MISSING", "VERSION_CHANGED", "WORKSPACE_SHARED"];

/** Where a build goes, and how. */
export interface Rollout {
  environments: string[];
  deploy: DeployConfig;
  planOnly: boolean;
  /** Those of the environments that the repository says were deployed from elsewhere. */
  existing?: string[];
  /** The version that the one environment had when the build was chosen by it. With another, the choice is stale. */
  replaces?: string;
  /** The environment whose version this is. */
  promotedFrom?: string;
  purpose?: "rollback" | "teardown";
}

/** The version that an environment has, or that a first deploy which failed has left there. */
export const versionThere = ({ version, attempt }: Deployment): string | undefined =>
  version ?? attempt?.version;

/** A roll-back drops the version that it leaves, so that the next goes further back. */
function earlierAfter({ version, earlier = [] }: Deployment, next: string, { purpose }: Rollout): string[] {
  if (version === undefined || version === next) return earlier;
  return purpose === "rollback" ? earlier.slice(0, -1) : [...earlier, version].slice(-MAX_EARLIER);
}

/** One build, on its way to one environment or out of it. */
export class Release {
  readonly #target: DeployTarget;

  /** `unstored` is the folder of a preview's artifact. */
  constructor(
    private readonly job: Job<StepInput>,
    private readonly store: ProductStore,
    private readonly build: Build,
    private readonly rollout: Rollout,
    environment: string,
    private readonly unstored?: string,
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
    if (!this.unstored) await this.#placeArtifact();
    return checkOut(this.job.input.source, sourceFolder, this.job);
  }

  /** Reads what is stored, and throws if it is no longer what the gate was told. */
  async #look(): Promise<{ deployment: Deployment; values: EnvironmentValues }> {
    const { job, store, rollout } = this;
    const { environment } = this.#target;
    if (
      (await store.environment(environment)).production &&
      !rollout.planOnly &&
      job.consent !== "production"
    ) {
      const message = `${environment} has become a production environment, and nobody has confirmed this deploy.`;
      throw new CLIError("PRODUCTION_CONFIRMATION_REQUIRED", message);
    }
    const deployment = await store.deployment(environment, job.input.service);
    if (rollout.replaces !== undefined && rollout.replaces !== versionThere(deployment)) {
      const message = `${environment} no longer has version ${rollout.replaces}: another deploy came first. Nothing was applied.`;
      throw new CLIError("VERSION_CHANGED", message, {
        retry: followUp(job.input, "service", "view", job.input.service),
      });
    }
    const values = await store.values(environment);
    this.#target.mask(values, job.secrets);
    return { deployment, values };
  }

  async #runScript(folder: string, variables: Record<string, string>): Promise<Applied> {
    const { deploy, planOnly, purpose } = this.rollout;
    const [noun, script] = purpose === "teardown" ? ["teardown", deploy.destroy] : ["deploy", deploy.run];
    const plan = purpose === "teardown" ? undefined : deploy.plan;
    const run = planOnly ? plan : script;
    if (!run) {
      const summary = `There is no "plan" command. A ${noun} would run: ${script}`;
      this.job.log(summary);
      return { summary };
    }
    const command = { run, cwd: folder, variables, leavesRunning: !planOnly };
    return { summary: await runLogged(planOnly ? "PLAN_FAILED" : "DEPLOY_FAILED", command, this.job) };
  }

  #run(
    folder: string,
    deployment: Deployment,
    values: EnvironmentValues,
    onlyChecks = false,
  ): Promise<Applied> {
    const { deploy, planOnly, purpose, replaces, existing = [] } = this.rollout;
    const target = this.#target;
    const variables = target.variables(this.build, values);
    if (this.unstored) variables.BELAY_ARTIFACT = this.unstored;
    const infra = infraPathOf(deploy);
    if (!infra) return this.#runScript(folder, variables);
    return runInfrastructure(this.job, {
      target,
      variables,
      planOnly,
      deployment,
      onlyChecks,
      tool: deploy.tofu ? "tofu" : "terraform",
      folder: folderIn(folder, infra, this.build.commit),
      isTeardown: purpose === "teardown",
      exists: deployment.version !== undefined || existing.includes(target.environment),
      restsOnLastDeploy: replaces !== undefined && purpose !== "teardown" && !this.job.keys.isCluster,
      save: (changes) => this.#save(changes),
    });
  }

  /** A worker that wakes after a person has unlocked the environment must not overwrite what came after it. */
  async #save(changes: Deployment): Promise<void> {
    const { job, store } = this;
    const { environment } = this.#target;
    if ((await store.hold(environment))?.operation === job.name)
      await store.changeDeployment(environment, job.input.service, changes);
  }

  /** Throws if the backend's state has changed since this machine's last deploy. */
  async checkUnchanged(): Promise<void> {
    const { deployment, values } = await this.#look();
    await this.#run(await this.#prepare(join(this.job.folder(), "tested")), deployment, values, true);
  }

  async plan(): Promise<JsonObject> {
    const { job, build, rollout } = this;
    const what = this.unstored ? shortCommit(build.commit) : `version ${build.version}`;
    job.progress(`Planning ${what} for ${this.#target.environment}`);
    const { deployment, values } = await this.#look();
    const { summary } = await this.#run(await this.#prepare(join(job.folder(), "plan")), deployment, values);
    return {
      status: "planned",
      plan: tailOf(summary, Math.ceil(PLANS_LENGTH / rollout.environments.length)),
    };
  }

  /** Runs the change with the environment held. `after` gives what to store once it has succeeded. */
  #change(after: (before: Deployment, applied: Applied) => Deployment): Promise<Deployment> {
    const { job, store, build } = this;
    const { version } = build;
    const { environment, releases } = this.#target;
    return holding(job, store, environment, async () => {
      const { deployment, values } = await this.#look();
      // The checkout stays, since it may be the working directory of what the deploy starts.
      const folder = await this.#prepare(join(releases, version, "source"));
      await job.forbidRepeat();
      await store.markDeployed(job.input.service, build);
      const isRollback = this.rollout.purpose === "rollback" || undefined;
      await this.#save({ attempt: { version, operation: job.name, isRollback } });
      const applied = await this.#run(folder, deployment, values).catch(async (error) => {
        if (REFUSALS.includes(errorCode(error) ?? "")) await this.#save({ attempt: deployment.attempt });
        throw error;
      });
      const changes = after(deployment, applied);
      await this.#save({ ...changes, attempt: undefined });
      const kept = changes.version ? [version, deployment.version] : [];
      for (const old of readdirSync(releases).filter((name) => !kept.includes(name)))
        await rm(join(releases, old), { recursive: true, force: true }).catch(() => {});
      return changes;
    });
  }

  async apply(): Promise<JsonObject> {
    const { version } = this.build;
    this.job.progress(`Deploying version ${version} to ${this.#target.environment}`);
    const { outputs } = await this.#change((before, applied) => ({
      version,
      deployedAt: new Date().toISOString(),
      earlier: earlierAfter(before, version, this.rollout),
      outputs: applied.outputs,
      serial: applied.serial,
    }));
    return { status: "deployed", outputs };
  }

  async tearDown(): Promise<JsonObject> {
    this.job.progress(`Tearing down version ${this.build.version} in ${this.#target.environment}`);
    await this.#change(() => NOT_DEPLOYED);
    return { status: "removed" };
  }
}
