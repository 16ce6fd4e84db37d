import { configError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import { didYouMean } from "../../core/text.ts";
import type { Resource, ResourceContext, ResourceFactory } from "./resource.ts";

const BUILT_IN = ["ram", "disk", "overlay", "s3", "redis", "http", "postgres", "sqlite", "ssh"] as const;

/** A program's own resource may take the name of any other. */
const FIXED = ["ram", "disk", "overlay", "s3", "redis", "http"];

/** It starts empty, since filling it here would put every resource's code in the bundle of a program that uses none. */
const REGISTERED = new Map<string, ResourceFactory>();

/** The built-in ones check their config with zod, which a program that mounts nothing should not load. */
function factoryOf(kind: string): ResourceFactory | undefined {
  const builtIn = BUILT_IN.find((each) => each === kind);
  if (!builtIn || REGISTERED.has(kind)) return REGISTERED.get(kind);
  return async (config, context) => (await import("./builtin.ts")).FACTORIES[builtIn](config, context);
}

export function isResourceKind(kind: string): boolean {
  return BUILT_IN.some((each) => each === kind) || REGISTERED.has(kind);
}

/** Lets `belay.yaml` and `serves` name a kind of resource. Throws if the name is taken. */
export function registerResource(kind: string, factory: ResourceFactory): void {
  if (REGISTERED.has(kind) || FIXED.includes(kind))
    throw configError("registerResource", `the kind '${kind}' is already registered.`);
  REGISTERED.set(kind, factory);
}

export function resourceFactory(kind: string, where: string): ResourceFactory {
  const factory = factoryOf(kind);
  if (factory) return factory;
  const kinds = [...new Set([...BUILT_IN, ...REGISTERED.keys()])];
  const advice = didYouMean(kind, kinds) || ` Use one of: ${kinds.join(", ")}.`;
  throw configError(where, `no resource kind '${kind}' is registered.${advice}`);
}

export async function createResource(
  kind: string,
  config: JsonObject,
  context: ResourceContext,
): Promise<Resource> {
  return resourceFactory(kind, context.where)(config, context);
}
