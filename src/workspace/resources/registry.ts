import { configError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import { didYouMean } from "../../core/text.ts";
import type { Resource, ResourceContext, ResourceFactory } from "./resource.ts";

const BUILT_IN = ["ram", "disk", "overlay", "s3", "redis", "http"] as const;

/** The built-in ones check their config with zod, which a program that mounts nothing should not load. */
const KINDS = new Map<string, ResourceFactory>(
  BUILT_IN.map((kind) => [
    kind,
    async (config, context) => (await import("./builtin.ts")).FACTORIES[kind](config, context),
  ]),
);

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
