import { chooseService, majorOf, protoFilesIn, qualifiedName, type Service } from "../../delivery/context.ts";
import type { Deployment, ProductStore } from "../../delivery/store.ts";
import type { Operations } from "../../operations/operations.ts";
import type { DeliveryInvocation, DeliveryProject } from "./open.ts";
import { atSite } from "./site.ts";

/** Of an environment's services, the first of these that any has is the environment's. */
const STATUSES = ["deploying", "failed", "deployed"] as const;

async function statusOf({ version, attempt }: Deployment, operations: Operations) {
  if (!attempt) return version ? "deployed" : "empty";
  // An old operation may have been cleared away.
  const operation = await operations.describe(attempt.operation).catch(() => undefined);
  return operation && !operation.done ? "deploying" : "failed";
}

async function environmentsOf(site: DeliveryProject) {
  const { environments, services } = site.context;
  if (environments.length === 0 || site.isStoreHidden) return environments;
  return site.withStore((store, operations) =>
    Promise.all(
      environments.map(async ({ id, displayName }) => {
        const statuses = await Promise.all(
          services.map(async (service) => statusOf(await store.deployment(id, service.id), operations)),
        );
        const status = STATUSES.find((each) => statuses.includes(each)) ?? "empty";
        return { id, displayName, status, production: (await site.environment(store, id)).production };
      }),
    ),
  );
}

function serviceFields({ context }: DeliveryProject, service: Service) {
  const { id, folder, defineFolder } = service;
  const packageId = `${qualifiedName(context, service)}.v${majorOf(protoFilesIn(defineFolder))}`;
  return { service: id, packageId, serviceFolder: folder, defineFolder };
}

export function viewContext(inv: DeliveryInvocation): Promise<object> {
  return atSite(inv, async (site) => {
    const { file, organisation, product, service, services } = site.context;
    return {
      message: file ? undefined : "There is no belay.yaml here or above.",
      organisation,
      product,
      ...(service && serviceFields(site, service)),
      services: services.map(({ id }) => id),
      environments: await environmentsOf(site),
      next: services.length ? undefined : site.command("service", "new", service?.id ?? "api"),
    };
  });
}

export function listEnvironments(inv: DeliveryInvocation): Promise<object> {
  return atSite(inv, async (site) => {
    const items = await environmentsOf(site);
    if (items.length) return { count: items.length, items };
    return {
      count: 0,
      items,
      message: "There is no environment yet.",
      next: site.command("environment", "new", "staging"),
    };
  });
}

async function versionsOf(store: ProductStore, { id }: Service) {
  const [defined, built] = [await store.version("definitions", id), await store.version("builds", id)];
  return {
    defined: defined && { version: defined.version, commit: defined.commit },
    built: built && { version: built.version, commit: built.commit, sha256: built.sha256 },
  };
}

export function viewService(inv: DeliveryInvocation, typed: string | undefined): Promise<object> {
  return atSite(inv, async (site) => {
    const service = chooseService(site.context, typed);
    return site.withStore(async (store, operations) => {
      const environments = site.context.environments.map(async ({ id }) => {
        const deployment = await store.deployment(id, service.id);
        const { version, deployedAt, attempt } = deployment;
        const { production } = await site.environment(store, id);
        const status = await statusOf(deployment, operations);
        return { id, production, status, version, deployedAt, operation: attempt?.operation };
      });
      const [deployed, versions] = await Promise.all([Promise.all(environments), versionsOf(store, service)]);
      const next = versions.built ? undefined : site.command("build", service.id);
      return { ...serviceFields(site, service), ...versions, environments: deployed, next };
    });
  });
}
