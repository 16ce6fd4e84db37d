import { checkAtLeast } from "../../core/limits.ts";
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
  return site.lookInStore((store, operations) =>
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
    built: built && {
      version: built.version,
      branch: built.branch,
      commit: built.commit,
      sha256: built.sha256,
    },
  };
}

export function viewService(inv: DeliveryInvocation, typed: string | undefined): Promise<object> {
  return atSite(inv, async (site) => {
    const service = chooseService(site.context, typed);
    return site.lookInStore(async (store, operations) => {
      const environments = site.context.environments.map(async ({ id }) => {
        const deployment = await store.deployment(id, service.id);
        const { version, deployedAt, attempt, outputs } = deployment;
        const { production } = await site.environment(store, id);
        const status = await statusOf(deployment, operations);
        return { id, production, status, version, deployedAt, outputs, operation: attempt?.operation };
      });
      const [deployed, versions] = await Promise.all([Promise.all(environments), versionsOf(store, service)]);
      const next = versions.built ? undefined : site.command("build", service.id);
      return { ...serviceFields(site, service), ...versions, environments: deployed, next };
    });
  });
}

/** A service's builds, newest first, and the environments that have each. */
async function buildsOf(site: DeliveryProject, store: ProductStore, { id }: Service, limit: number) {
  const deployed = await Promise.all(
    site.context.environments.map(async (each) => ({
      ...(await store.deployment(each.id, id)),
      id: each.id,
    })),
  );
  const items = [];
  for await (const { version, branch, commit, sha256, createdAt } of store.builds(id)) {
    const environments = deployed.filter((each) => each.version === version).map((each) => each.id);
    if (items.push({ version, environments, branch, commit, createdAt, sha256 }) > limit) break;
  }
  return items;
}

async function definitionsOf(store: ProductStore, { id }: Service) {
  const all = await store.definitions(id);
  return all.map(({ version, packageId, commit, createdAt }) => ({ version, packageId, commit, createdAt }));
}

export function listVersions(
  inv: DeliveryInvocation<{ limit: number; definitions: boolean }>,
  typed: string | undefined,
): Promise<object> {
  const { definitions } = inv.flags;
  checkAtLeast("--limit", inv.flags.limit, 0);
  const limit = inv.flags.limit || Infinity;
  return atSite(inv, async (site) => {
    const service = chooseService(site.context, typed);
    const found = await site.lookInStore<object[]>((store) =>
      definitions ? definitionsOf(store, service) : buildsOf(site, store, service, limit),
    );
    const items = found.slice(0, limit);
    if (items.length === 0) {
      const message = `${service.id} has not been ${definitions ? "defined" : "built"} yet.`;
      return { count: 0, items, message, next: site.command(definitions ? "define" : "build", service.id) };
    }
    const message = found.length > limit ? `The newest ${limit}. --limit 0 shows all.` : undefined;
    return { count: items.length, items, message };
  });
}
