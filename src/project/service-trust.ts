// What a person trusts in a project's services and environments.

import { relative } from "node:path";
import { digest } from "../core/digest.ts";
import { parseConfig } from "../delivery/config.ts";
import { type DeliveryScope, resolveContext, type Service } from "../delivery/context.ts";
import { planCode, workingTree } from "../delivery/plan-code.ts";
import type { Manifest } from "./manifest.ts";
import type { TrustedContext } from "./project.ts";
import type { Trust } from "./trust.ts";

const STANDINGS = ["production", "demoted"] as const;

const entryName = ({ root }: Trust, { file = "" }: DeliveryScope, key: string) =>
  `${relative(root, file)}: ${key}`;

export function contextOf(cwd: string, manifest: Manifest | undefined): DeliveryScope {
  return resolveContext(cwd, manifest?.path, manifest ? parseConfig(manifest.fields, manifest.path) : {});
}

/** The names count too, since they decide whose variables the service's commands get. */
export function trustsService(trust: Trust, context: DeliveryScope, { id, config }: Service): boolean {
  const { organisation, product } = context.config;
  return trust.allows(
    entryName(trust, context, `services.${id}`),
    JSON.stringify([organisation, product, config]),
  );
}

/** What a person last trusted an environment to be. Undefined if they have never trusted it as production. */
export function trustedStanding(
  trust: Trust,
  context: DeliveryScope,
  id: string,
): (typeof STANDINGS)[number] | undefined {
  const grant = trust.grantFor(entryName(trust, context, `environments.${id}`));
  return STANDINGS.find((standing) => digest(standing) === grant);
}

/** The files, of those that a plan runs, that are not as a person trusted them. */
export function untrustedFiles(trust: Trust, code: Map<string, string>): string[] {
  const named = [...code].map(([path, text]) => ({ name: relative(trust.root, path), text }));
  return named.filter(({ name, text }) => !trust.allows(`${name} (plan code)`, text)).map(({ name }) => name);
}

/** Puts to `trust` all that define, build and deploy would ask it about. */
export async function surveyServices(
  manifest: Manifest,
  { cwd, root, trust }: TrustedContext,
): Promise<void> {
  const context = contextOf(cwd, manifest);
  for (const { id, production } of context.environments) {
    if (production || trustedStanding(trust, context, id))
      trust.allows(entryName(trust, context, `environments.${id}`), production ? "production" : "demoted");
  }
  for (const service of context.services) {
    const { deploy } = service.config;
    trustsService(trust, context, service);
    if (deploy && context.environments.some(({ production }) => production))
      untrustedFiles(trust, await planCode(service.folder, deploy, workingTree(root)));
  }
}
