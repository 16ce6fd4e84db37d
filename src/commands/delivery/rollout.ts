// From a build and its environments to the job that deploys it.

import { CLIError } from "../../core/errors.ts";
import type { CodeSource } from "../../delivery/checkout.ts";
import type { Service } from "../../delivery/context.ts";
import type { DeployInput } from "../../delivery/deploy-job.ts";
import type { StepInput } from "../../delivery/job.ts";
import { type Rollout, versionThere } from "../../delivery/release.ts";
import { DEPLOYED_FILE, originOf } from "../../delivery/repository.ts";
import type { ProductStore } from "../../delivery/store.ts";
import { operationResult, runJob, type Waiter } from "../../operations/handlers.ts";
import type { JobRequest } from "../../operations/job.ts";
import type { Operation } from "../../operations/operation.ts";
import { buildOf, type ChosenBuild, checkExpected } from "./choose-build.ts";
import { compareWithLive } from "./comparison.ts";
import { completeDemotion, type DeliveryProject, describeEnvironment, type Guarded } from "./open.ts";
import { COMMIT_IT, Whereabouts } from "./whereabouts.ts";

export type RolloutFlags = Waiter["flags"] & { environment: readonly string[]; planOnly: boolean };

/** Where a build is to go, and what the gate must know of that. */
export class RolloutDestination {
  readonly rollout: Rollout;
  readonly hasProduction: boolean;
  readonly #places: Whereabouts[];

  constructor(
    private readonly site: DeliveryProject,
    private readonly service: Service,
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
    this.#places = environments.map((environment) => new Whereabouts(site, service.id, environment));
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

  /** For whatever rests on the version that an environment is thought to have. */
  get caveats(): string[] {
    const caveat = "This machine knows only of its own deploys, and another may have deployed since.";
    return this.#places.some(({ isSharedUnseen }) => isSharedUnseen) ? [caveat] : [];
  }

  /** Throws if an environment's state is not to be had from here. */
  checkState(source: CodeSource): Promise<void> {
    return this.site.withStore(async (store, operations) => {
      for (const place of this.#places) await place.check(store, operations, this.rollout.deploy, source);
      const existing = this.#places.filter(({ isFromElsewhere }) => isFromElsewhere);
      this.rollout.existing = existing.map(({ environment }) => environment.id);
    });
  }

  /** The question: `summary`, and for production what is there now, the commits between, and the warnings. */
  async question(summary: string, commit: string, warnings: readonly string[] = []): Promise<string> {
    if (!this.needsConfirmation) return summary;
    const lines = [summary];
    await this.site.withStore(async (store) => {
      for (const { id } of this.environments.filter(({ production }) => production)) {
        const subject = { service: this.service.id, environment: id, commit };
        lines.push(...(await compareWithLive(this.site.repository(), store, subject)));
      }
    });
    return [...lines, ...new Set([...warnings, ...this.caveats])].join("\n");
  }

  /** What comes before the job, once the gate has allowed it. Gives warnings. */
  async begin(store: ProductStore): Promise<string[]> {
    if (this.rollout.planOnly) return [];
    for (const environment of this.environments) await completeDemotion(store, environment);
    if (this.rollout.purpose === "teardown") return [];
    const changed = [];
    for (const place of this.#places) changed.push(await place.record(store));
    return changed.includes(true) ? [COMMIT_IT] : [];
  }

  /** What comes after it, for a caller that has waited. */
  async end(store: ProductStore, { done, status }: Operation): Promise<void> {
    if (this.rollout.planOnly) return;
    if (!done && this.rollout.purpose === "teardown")
      this.site.inv.warn(`Once it has succeeded, run it again with --forget, to update ${DEPLOYED_FILE}.`);
    if (!done) return;
    for (const place of this.#places) {
      if (this.rollout.purpose !== "teardown") await place.settle(store);
      else if (status === "succeeded" && (await place.erase()))
        this.site.inv.warn(`Commit ${DEPLOYED_FILE}.`);
    }
  }
}

export async function destinationOf(
  site: DeliveryProject,
  store: ProductStore,
  service: Service,
  flags: RolloutFlags,
) {
  const environments = await site.guardedEnvironments(store, flags.environment);
  return new RolloutDestination(site, service, environments, flags.planOnly);
}

/** So that `logs build --follow` after `--async` finds this one, though no worker has begun it. */
export async function noteQueued(
  store: ProductStore,
  { kind, input }: JobRequest<StepInput>,
  { name }: Operation,
  deploys = false,
) {
  if (kind === "define" || kind === "build") await store.noteOperation(kind, input.service, name);
  if (deploys) await store.noteOperation("deploy", input.service, name);
}

/** Queues a job that the gate has allowed. */
export function queue(
  site: DeliveryProject,
  inv: Waiter,
  request: JobRequest<StepInput>,
  destination: RolloutDestination | undefined,
) {
  return site.withStore(async (store, operations) => {
    const warnings = [...(request.warnings ?? []), ...((await destination?.begin(store)) ?? [])];
    const lanes = [...(request.lanes ?? []), ...(destination?.lanes ?? [])];
    const consent = destination?.needsConfirmation ? "production" : undefined;
    // A deploy forbids its own repetition as it begins, so until then another worker may take over.
    const operation = await runJob(inv, operations, {
      ...request,
      lanes,
      consent,
      warnings,
      repeatable: true,
    });
    if (!operation.done) await noteQueued(store, request, operation, destination !== undefined);
    await destination?.end(store, operation);
    return operationResult(operation, inv);
  });
}

const VERBS = { deploy: "Deploy", rollback: "Roll back to", teardown: "Tear down" };

export async function deploymentOf(
  site: DeliveryProject,
  inv: Waiter,
  service: Service,
  { build, replaces, promotedFrom, warnings: notes = [] }: ChosenBuild,
  to: RolloutDestination,
) {
  const { version, commit, path, sha256 } = build;
  const source = await site.source(site.repository(), commit, path);
  await to.checkState(source);
  const warnings = [...notes, ...((promotedFrom ?? replaces) !== undefined ? to.caveats : [])];
  const rollout = { ...to.rollout, replaces, promotedFrom };
  const { purpose = "deploy", planOnly, environments } = rollout;
  const place = purpose === "deploy" ? "to" : "in";
  const verb =
    planOnly && purpose === "deploy" ? "plan" : `${planOnly ? "plan: " : ""}${VERBS[purpose].toLowerCase()}`;
  const request: JobRequest<DeployInput> = {
    kind: purpose === "teardown" ? "teardown" : "deploy",
    title: `${verb} ${service.id} ${version} ${place} ${environments.join(", ")}`,
    input: { ...site.stepInput(service, source), build, rollout },
    warnings,
  };
  const what = `${service.id} version ${version} (${originOf(build)}, sha256 ${sha256.slice(0, 12)})`;
  const summary = `${VERBS[purpose]} ${what} ${place} ${to.names}.`;
  const preview = purpose === "teardown" ? summary : await to.question(summary, commit, warnings);
  return { source, version, preview, run: () => queue(site, inv, request, to) };
}

/** The build that an environment has now. `expected` is the version that the line names, if it names one. */
export function buildThere(
  site: DeliveryProject,
  service: Service,
  { id }: Guarded,
  expected: string | undefined,
) {
  return site.withStore(async (store): Promise<ChosenBuild | undefined> => {
    const current = versionThere(await store.deployment(id, service.id));
    if (current === undefined) return undefined;
    checkExpected(expected, current, `What ${id} has now`, service);
    return { build: await buildOf(store, service, current), replaces: current };
  });
}

/** The deploy that follows a change of variables: the version that is there now, again. */
export async function redeployment(
  site: DeliveryProject,
  inv: Waiter & { flags: { version?: string } },
  service: Service,
  environment: Guarded,
) {
  site.requireTrust(service);
  const destination = new RolloutDestination(site, service, [environment], false);
  // A first deploy that failed counts, since it may have failed for the want of this variable.
  const chosen = await buildThere(site, service, environment, inv.flags.version);
  if (chosen) return deploymentOf(site, inv, service, chosen, destination);
  const message = `${service.id} has not been deployed to ${environment.id}, so there is nothing to redeploy. Nothing was changed.`;
  throw new CLIError("NOT_FOUND", message, { retry: `belay deploy ${service.id} -e ${environment.id}` });
}
