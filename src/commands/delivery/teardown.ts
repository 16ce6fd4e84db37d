// `teardown`, and `environment unlock`: the ways out of a deployment.

import { randomUUID } from "node:crypto";
import { renameSync } from "node:fs";
import { dirname } from "node:path";
import { CLIError, UsageError } from "../../core/errors.ts";
import { ifExists } from "../../core/files.ts";
import { chooseService, qualifiedName, type Service, toService } from "../../delivery/context.ts";
import { readDeployed } from "../../delivery/deployed-file.ts";
import { describeHold } from "../../delivery/hold.ts";
import { DEPLOYED_FILE } from "../../delivery/repository.ts";
import { NOT_DEPLOYED, type ProductStore } from "../../delivery/store.ts";
import { DeployTarget } from "../../delivery/target.ts";
import type { Waiter } from "../../operations/handlers.ts";
import type { Resolved } from "../../program/node.ts";
import { type DeliveryInvocation, type DeliveryProject, describeEnvironment, type Guarded } from "./open.ts";
import { requirePlanTrust } from "./plan-trust.ts";
import { buildThere, deploymentOf, RolloutDestination } from "./rollout.ts";
import { atSite, pin } from "./site.ts";
import { Whereabouts } from "./whereabouts.ts";

type TeardownFlags = Waiter["flags"] & {
  environment?: string;
  version?: string;
  planOnly: boolean;
  forget: boolean;
};

async function forget(site: DeliveryProject, service: Service, environment: Guarded): Promise<object> {
  const place = new Whereabouts(site, service.id, environment);
  const forgottenId = await place.recordedId();
  await site.withStore(async (store, operations) => {
    const { state, formerState, attempt } = await store.deployment(environment.id, service.id);
    const last = attempt && (await operations.describe(attempt.operation).catch(() => undefined));
    if (last && !last.done)
      throw new CLIError("FAILED", `${last.name} is deploying there now.`, { retry: last.next });
    const changes = {
      id: randomUUID(),
      forgottenId,
      state: undefined,
      formerState: state ?? formerState,
      isMoved: undefined,
    };
    await store.changeDeployment(environment.id, service.id, { ...NOT_DEPLOYED, ...changes });
  });
  const names = { key: site.key, service: service.id, name: qualifiedName(site.context, service) };
  const { state } = new DeployTarget(names, environment.id, site.inv.env);
  ifExists(() => renameSync(state, `${state}.forgotten`));
  const hasChanged = await place.erase();
  const advice = hasChanged ? ` Commit ${DEPLOYED_FILE}.` : "";
  return { message: `Forgot ${service.id} in ${environment.id}. Nothing was destroyed.${advice}` };
}

/** What is to be forgotten. `belay.yaml` need no longer have its ids, if the repository or the store does. */
async function chooseForgotten(
  site: DeliveryProject,
  store: ProductStore,
  typed: string | undefined,
  where: string | undefined,
): Promise<[Service, Guarded]> {
  const { context } = site;
  const isRecorded =
    typed !== undefined &&
    where !== undefined &&
    (Object.hasOwn(readDeployed(site.deployedFile), `${where}/${typed}`) ||
      (await store.deployment(where, typed)).version !== undefined);
  if (!isRecorded) return [chooseService(context, typed), await site.guardedEnvironment(store, where)];
  const service = context.services.find(({ id }) => id === typed) ?? toService(typed, {}, dirname(site.file));
  if (context.environments.some(({ id }) => id === where))
    return [service, await site.guardedEnvironment(store, where)];
  // Nothing says any more that it was not production.
  return [service, { id: where, displayName: where, production: true, isDemoted: false }];
}

async function forgetting(
  site: DeliveryProject,
  typed: string | undefined,
  where: string | undefined,
): Promise<Resolved> {
  const [service, environment] = await site.withStore((store) => chooseForgotten(site, store, typed, where));
  return {
    pins: [...pin(typed, service.id), ...pin(where, environment.id, "-e")],
    preview: `Forget ${service.id} in ${describeEnvironment(environment)}, and its state. Whatever is there stays, and the next deploy creates it again.`,
    production: environment.production,
    run: () => forget(site, service, environment),
  };
}

export function teardown(
  inv: DeliveryInvocation<TeardownFlags>,
  typed: string | undefined,
): Promise<Resolved> {
  const { flags } = inv;
  if (flags.forget && (flags.planOnly || flags.version !== undefined))
    throw new UsageError("--forget runs nothing, so it takes neither --plan-only nor --version.");
  return atSite(inv, async (site) => {
    if (flags.forget) return forgetting(site, typed, flags.environment);
    const service = chooseService(site.context, typed);
    const environment = await site.withStore((store) => site.guardedEnvironment(store, flags.environment));
    const pins = [...pin(typed, service.id), ...pin(flags.environment, environment.id, "-e")];
    site.requireTrust(service);
    const destination = new RolloutDestination(site, service, [environment], flags.planOnly);
    const { rollout } = destination;
    rollout.purpose = "teardown";
    if (rollout.deploy.run && !rollout.deploy.destroy) {
      const message = `Nothing says how to tear ${service.id} down. Give its deploy a "destroy" command in belay.yaml, or remove it yourself and pass --forget.`;
      throw new CLIError("NOT_CONFIGURED", message, { retry: "belay docs dbd" });
    }
    const chosen = await buildThere(site, service, environment, flags.version);
    if (!chosen) {
      const message = `No version of ${service.id} in ${environment.id} is recorded here. Tear it down from where it was deployed.`;
      throw new CLIError("NOT_FOUND", message, { retry: site.command("service", "view", service.id) });
    }
    const { source, version, preview, run } = await deploymentOf(site, inv, service, chosen, destination);
    pins.push(...pin(flags.version, version, "--version"));
    if (flags.planOnly && environment.production) await requirePlanTrust(site, source, rollout.deploy, pins);
    return {
      pins,
      run,
      preview: `${preview} All that its deploys made is destroyed, data included.`,
      production: destination.needsConfirmation,
      openEnded: flags.version === undefined,
    };
  });
}

export function unlock(inv: DeliveryInvocation<{ environment?: string }>): Promise<Resolved> {
  return atSite(inv, async (site) => {
    const typed = inv.flags.environment;
    const [environment, hold] = await site.withStore(async (store, operations) => {
      const found = await site.guardedEnvironment(store, typed);
      const held = await store.hold(found.id);
      if (!held) throw new CLIError("NOT_FOUND", `${found.id} is not locked.`);
      const holder = await operations.describe(held.operation).catch(() => undefined);
      if (holder?.status === "running")
        throw new CLIError("FAILED", `${holder.name} is deploying there now.`, { retry: holder.next });
      return [found, held] as const;
    });
    return {
      pins: pin(typed, environment.id, "-e"),
      production: environment.production,
      preview: `Unlock ${describeEnvironment(environment)}, which is held by ${describeHold(hold)}. If its programs are still running, they will overlap the next deploy. Without a backend, only that machine has the state of what it made.`,
      async run() {
        await site.withStore((store) =>
          store.changeHold(environment.id, (now) => (now?.operation === hold.operation ? undefined : now)),
        );
        return { message: `Unlocked ${environment.id}. Read a plan before you deploy.` };
      },
    };
  });
}
