// `build` and `deploy`. All that a chain will do is settled here, so that one question covers it before it starts.

import { UsageError } from "../../core/errors.ts";
import type { BuildInput } from "../../delivery/build-job.ts";
import { chooseService } from "../../delivery/context.ts";
import { originOf, type Revision } from "../../delivery/repository.ts";
import type { JobRequest } from "../../operations/job.ts";
import type { Resolved } from "../../program/node.ts";
import { type BuildChoice, chooseBuild } from "./choose-build.ts";
import type { DeliveryInvocation } from "./open.ts";
import { requirePlanTrust } from "./plan-trust.ts";
import { deploymentOf, destinationOf, queue, type RolloutFlags } from "./rollout.ts";
import { atSite, pin } from "./site.ts";

export function deploy(
  inv: DeliveryInvocation<RolloutFlags & BuildChoice>,
  typed: string | undefined,
): Promise<Resolved> {
  const { flags } = inv;
  return atSite(inv, async (site) => {
    const service = chooseService(site.context, typed);
    const [destination, chosen] = await site.withStore(async (store) => {
      const to = await destinationOf(site, store, service, flags);
      site.requireTrust(service);
      return [to, await chooseBuild(site, store, service, flags, to.rollout.environments)] as const;
    });
    if (flags.rollback) destination.rollout.purpose = "rollback";
    const { source, version, preview, run } = await deploymentOf(site, inv, service, chosen, destination);
    const pins = [
      ...pin(typed, service.id),
      ...pin(flags.version, version, "--version"),
      ...pin(flags.environment[0], destination.rollout.environments[0], "-e"),
    ];
    if (flags.planOnly && destination.hasProduction)
      await requirePlanTrust(site, source, destination.rollout.deploy, pins);
    return {
      pins,
      preview,
      run,
      production: destination.needsConfirmation,
      openEnded: flags.version !== version,
    };
  });
}

export function build(
  inv: DeliveryInvocation<RolloutFlags & Revision & { deploy: boolean }>,
  typed: string | undefined,
): Promise<Resolved> {
  const { flags } = inv;
  if (!flags.deploy && (flags.planOnly || flags.environment.length))
    throw new UsageError(
      `${flags.planOnly ? "--plan-only" : "-e"} needs --deploy. A build is the same for every environment.`,
    );
  return atSite(inv, async (site) => {
    const service = chooseService(site.context, typed);
    const to = flags.deploy
      ? await site.withStore((store) => destinationOf(site, store, service, flags))
      : undefined;
    site.requireTrust(service);
    const { source, branch, leftOut } = await site.chooseSource(service, flags);
    await to?.checkState(source);
    const pins = [
      ...pin(typed, service.id),
      ...pin(flags.commit, source.commit, "--commit"),
      ...pin(flags.environment[0], to?.rollout.environments[0], "-e"),
    ];
    if (flags.planOnly && to?.hasProduction) await requirePlanTrust(site, source, to.rollout.deploy, pins);
    const firstEnvironment = site.context.environments.find(({ production }) => !production)?.id;
    const then = to ? ` and ${flags.planOnly ? "plan" : "deploy"}` : "";
    const request: JobRequest<BuildInput> = {
      kind: "build",
      title: `build${then} ${service.id}`,
      input: { ...site.stepInput(service, source), branch, rollout: to?.rollout, firstEnvironment },
      warnings: leftOut,
      lanes: [site.lane("services", service.id)],
    };
    const built = `Build ${service.id} from ${originOf({ branch, commit: source.commit })}`;
    return {
      pins,
      production: to?.needsConfirmation,
      openEnded: !flags.commit || !source.commit.startsWith(flags.commit),
      preview: to
        ? await to.question(`${built},${then} it to ${to.names}.`, source.commit, leftOut)
        : `${built}.`,
      run: () => queue(site, inv, request, to),
    };
  });
}
