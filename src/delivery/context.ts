import { dirname, join, relative, resolve } from "node:path";
import { CLIError, UsageError } from "../core/errors.ts";
import { ifExists, realPath, spelledOnDisk } from "../core/files.ts";
import { ancestors, isInside } from "../core/folders.ts";
import { didYouMean, kebabCase } from "../core/text.ts";
import type { DeliveryConfig, ServiceConfig } from "./config.ts";
import { filesIn } from "./files-in.ts";

export interface Service {
  id: string;
  folder: string;
  defineFolder: string;
  config: ServiceConfig;
}

export interface Environment {
  id: string;
  displayName: string;
  production: boolean;
}

/** What a working directory means. */
export interface DeliveryScope {
  /** The nearest `belay.yaml`. */
  file?: string;
  config: DeliveryConfig;
  organisation?: string;
  product?: string;
  services: Service[];
  /** The one that holds the working directory. */
  service?: Service;
  environments: Environment[];
}

export const definePathOf = ({ define }: ServiceConfig): string => define?.proto ?? "proto";

export function toService(id: string, config: ServiceConfig, base: string): Service {
  const folder = realPath(resolve(base, spelledOnDisk(base, config.path ?? ".")));
  return { id, folder, defineFolder: resolve(folder, spelledOnDisk(folder, definePathOf(config))), config };
}

/** Reads `<org>/build/<product>/<service>`. The first `build` counts, since a service may have one of its own. */
function namesIn(folder: string): { organisation?: string; product?: string; service?: Service } {
  const [, above, organisation, product, id] =
    /^(.*?\/([^/]+)\/build\/([^/]+))(?:\/([^/]+))?/.exec(folder) ?? [];
  return { organisation, product, service: above && id ? toService(id, { path: id }, above) : undefined };
}

function innermost(services: Service[], cwd: string): Service | undefined {
  const [first, second] = services
    .filter(({ folder }) => isInside(cwd, folder))
    .sort((a, b) => b.folder.length - a.folder.length);
  // Two services in one folder must be told apart by id.
  return first?.folder === second?.folder ? undefined : first;
}

/** `prod-eu` and `Production2` are, and `pre-prod` and `product-demo` are not. */
export function isNamedLikeProduction(id: string, displayName = ""): boolean {
  const word = /(?<![a-z]|\b(?:pre|non|not)-)(?:prod|production|prd|live)(?![a-z])/;
  return [id, displayName].some((name) => word.test(kebabCase(name)));
}

/** `cwd` has had its links followed. */
export function resolveContext(cwd: string, file: string | undefined, config: DeliveryConfig): DeliveryScope {
  const base = file ? dirname(file) : cwd;
  const services = Object.entries(config.services ?? {}).map(([id, each]) => toService(id, each ?? {}, base));
  const service = innermost(services, cwd);
  const fromPath = namesIn(service?.folder ?? cwd);
  return {
    file,
    config,
    organisation: config.organisation ?? fromPath.organisation,
    product: config.product ?? fromPath.product,
    services,
    service: services.length ? service : fromPath.service,
    environments: Object.entries(config.environments ?? {}).map(([id, each]) => ({
      id,
      displayName: each?.displayName ?? id,
      production: each?.production ?? isNamedLikeProduction(id, each?.displayName),
    })),
  };
}

/** A package id, without its version. */
export const qualifiedName = ({ organisation, product }: DeliveryScope, { id }: Service): string =>
  [organisation, product, id].filter(Boolean).join(".");

/** Where npm puts the tools of the service and of the project around it. */
export function toolFolders({ folder }: Service, root: string): string[] {
  const folders = ancestors(folder).filter((each) => isInside(each, root));
  return folders.map((each) => join(each, "node_modules", ".bin"));
}

export function protoFilesIn(folder: string): string[] {
  const files = ifExists(() => filesIn(folder, /^(\.|node_modules$)/)) ?? [];
  return files.filter((path) => path.endsWith(".proto")).map((path) => relative(folder, path));
}

/** The highest `vN` folder among these paths. */
export function majorOf(protoPaths: string[]): number {
  const folders = protoPaths.flatMap((path) => path.split("/").slice(0, -1));
  return Math.max(1, ...folders.map((name) => Number(/^v(\d{1,6})$/.exec(name)?.[1] ?? 0)));
}

const idsOf = (things: { id: string }[]) => things.map(({ id }) => id);

function noneDeclared(noun: "service" | "environment", example: string, { file }: DeliveryScope): CLIError {
  const problem = file ? `${file} has no ${noun}.` : "There is no belay.yaml here or above.";
  return new CLIError("NOT_FOUND", `${problem} Add the first ${noun}, with an id of your choice.`, {
    retry: `belay ${noun} new ${example}`,
  });
}

function unknown(noun: string, typed: string, ids: string[], retry: string): CLIError {
  const message = `There is no ${noun} '${typed}'.${didYouMean(typed, ids)} belay.yaml has: ${ids.join(", ")}.`;
  return new CLIError("NOT_FOUND", message, { retry, details: { known: ids } });
}

/** The service that an id or a package id names, else the one here, else the only one. */
export function chooseService(context: DeliveryScope, typed: string | undefined): Service {
  const { services } = context;
  const retry = "belay context view";
  if (services.length === 0) throw noneDeclared("service", context.service?.id ?? "api", context);
  if (typed === undefined) {
    const service = context.service ?? (services.length === 1 ? services[0] : undefined);
    if (service) return service;
    const message = `Name the service, or run this in its folder. belay.yaml has: ${idsOf(services).join(", ")}.`;
    throw new UsageError(message, { retry });
  }
  const name = typed.replace(/\.v\d+$/, "");
  const service = services.find((each) => each.id === typed || qualifiedName(context, each) === name);
  if (!service) throw unknown("service", typed, idsOf(services), retry);
  return service;
}

/** The environment that an id names, else the only one. */
export function chooseEnvironment(context: DeliveryScope, typed: string | undefined): Environment {
  const { environments } = context;
  const [first, ...others] = environments;
  const retry = "belay environment list";
  if (!first) throw noneDeclared("environment", "staging", context);
  if (typed === undefined && others.length === 0) return first;
  if (typed === undefined)
    throw new UsageError(`Choose an environment with -e: ${idsOf(environments).join(", ")}.`, { retry });
  const environment = environments.find(({ id }) => id === typed);
  if (!environment) throw unknown("environment", typed, idsOf(environments), retry);
  return environment;
}
