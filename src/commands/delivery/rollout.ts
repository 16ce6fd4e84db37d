// From a build and its environments to the job that deploys it.

import { CLIError } from "../../core/errors.ts";
import type { Service } from "../../delivery/context.ts";
import type { DeployInput, Rollout } from "../../delivery/deploy-job.ts";
import { shortCommit } from "../../delivery/repository.ts";
import type { Build, ProductStore } from "../../delivery/store.ts";
import { operationResult, runJob, type Waiter } from "../../operations/handlers.ts";
import type { JobRequest } from "../../operations/job.ts";
import { completeDemotion, type DeliveryProject, describeEnvironment, type Guarded } from "./open.ts";

export type RolloutFlags = Waiter["flags"] & { environment: readonly string[]; planOnly: boolean };

/** Where a build is to go, and what the gate must know of that. */
class Destination {
  readonly rollout: Rollout;
  readonly hasProduction: boolean;

  constructor(
    private readonly site: DeliveryProject,
    service: Service,
    readonly environments: Guarded[],
    planOnly: boolean,
  ) {
    const { deploy } = service.config;
    if (!deploy) {
      const message = `Nothing says how to deploy ${service.id}. Give it "deploy: { tofu: FOLDER }" or "deploy: { run: COMMAND }" in belay.yaml.`;
      throw new CLIError("NOT_CONFIGURED", message, { retry: "belay docs dbd" });
    }
    this.rollout = { environments: environments.map(({ id }) => id), deploy, planOnly };
    this.hasProduction = environments.some(({ production }) => production);
  }

  get needsConfirmation(): boolean {
    return this.hasProduction && !this.rollout.planOnly;
  }

  get lanes(): string[] {
    return this.environments.map(({ id }) => this.site.lane("environments", id));
  }

  get names(): string {
    return this.environments.map(describeEnvironment).join(", then ");
  }
}

export async function destinationOf(
  site: DeliveryProject,
  store: ProductStore,
  service: Service,
  flags: RolloutFlags,
) {
  const environments = await site.guardedEnvironments(store, flags.environment);
  return new Destination(site, service, environments, flags.planOnly);
}

/** Queues a job that the gate has allowed. */
export function queue(
  site: DeliveryProject,
  inv: Waiter,
  request: JobRequest,
  destination: Destination | undefined,
) {
  return site.withStore(async (store, operations) => {
    const changed = destination?.rollout.planOnly ? [] : (destination?.environments ?? []);
    for (const environment of changed) await completeDemotion(store, environment);
    const lanes = [...(request.lanes ?? []), ...(destination?.lanes ?? [])];
    const consent = destination?.needsConfirmation ? "production" : undefined;
    // A deploy forbids its own repetition as it begins, so until then another worker may take over.
    return operationResult(
      await runJob(inv, operations, { ...request, lanes, consent, repeatable: true }),
      inv,
    );
  });
}

export async function buildOf(
  store: ProductStore,
  { id }: Service,
  version: string | undefined,
): Promise<Build> {
  const [found, latest] = [await store.version("builds", id, version), await store.version("builds", id)];
  if (found) return found;
  if (!latest)
    throw new CLIError("NOT_FOUND", `${id} has not been built yet.`, { retry: `belay build ${id}` });
  const mayHaveExpired = Number(version) < Number(latest.version);
  const why = mayHaveExpired ? " A build that was never deployed expires after 30 days." : "";
  throw new CLIError("NOT_FOUND", `${id} has no build '${version}'. Its latest is ${latest.version}.${why}`, {
    retry: `belay service view ${id}`,
  });
}

export async function deploymentOf(
  site: DeliveryProject,
  inv: Waiter,
  service: Service,
  build: Build,
  to: Destination,
) {
  const { rollout } = to;
  const { version, commit, path, sha256 } = build;
  const source = await site.source(site.repository(), commit, path);
  const request: JobRequest<DeployInput> = {
    kind: "deploy",
    title: `${rollout.planOnly ? "plan" : "deploy"} ${service.id} ${version} to ${rollout.environments.join(", ")}`,
    input: { ...site.stepInput(service, source), build, rollout },
  };
  const what = `${service.id} version ${version} (commit ${shortCommit(commit)}, sha256 ${sha256.slice(0, 12)})`;
  return { source, preview: `Deploy ${what} to ${to.names}.`, run: () => queue(site, inv, request, to) };
}

/** The deploy that follows a change of variables: the version that is there now, again. */
export async function redeployment(
  site: DeliveryProject,
  inv: Waiter,
  service: Service,
  environment: Guarded,
) {
  site.requireTrust(service);
  const destination = new Destination(site, service, [environment], false);
  const build = await site.withStore(async (store) => {
    const { version, attempt } = await store.deployment(environment.id, service.id);
    // A first deploy that failed may have failed for the want of this variable.
    const current = version ?? attempt?.version;
    if (current) return buildOf(store, service, current);
    const message = `${service.id} has not been deployed to ${environment.id}, so there is nothing to redeploy. Nothing was changed.`;
    throw new CLIError("NOT_FOUND", message, { retry: `belay deploy ${service.id} -e ${environment.id}` });
  });
  return deploymentOf(site, inv, service, build, destination);
}
