import { configError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import { didYouMean } from "../../core/text.ts";
import type { Resource, ResourceContext, ResourceFactory } from "./resource.ts";

const KINDS = new Map<string, ResourceFactory>([
  ["ram", async (config, context) => (await import("./ram.ts")).ramFromConfig(config, context)],
  ["disk", async (config, context) => (await import("./disk.ts")).diskFromConfig(config, context)],
  [
    "overlay",
    async (config, context) => (await import("./overlay/overlay.ts")).overlayFromConfig(config, context),
  ],
  ["s3", async (config, context) => (await import("./s3/resource.ts")).s3FromConfig(config, context)],
  [
    "redis",
    async (config, context) => (await import("./redis/resource.ts")).redisFromConfig(config, context),
  ],
  ["http", async (config, context) => (await import("./http/resource.ts")).httpFromConfig(config, context)],
]);

/** Lets `belay.yaml` and `serves` name a kind of resource. Throws if the name is taken. */
export function registerResource(kind: string, factory: ResourceFactory): void {
  if (KINDS.has(kind)) throw configError("registerResource", `the kind '${kind}' is already registered.`);
  KINDS.set(kind, factory);
}

export const isResourceKind = (kind: string): boolean => KINDS.has(kind);

export function resourceFactory(kind: string, where: string): ResourceFactory {
  const factory = KINDS.get(kind);
  if (factory) return factory;
  const advice = didYouMean(kind, KINDS.keys()) || ` Use one of: ${[...KINDS.keys()].join(", ")}.`;
  throw configError(where, `no resource kind '${kind}' is registered.${advice}`);
}

export async function createResource(
  kind: string,
  config: JsonObject,
  context: ResourceContext,
): Promise<Resource> {
  return resourceFactory(kind, context.where)(config, context);
}
