import { delimiter } from "node:path";
import { amend, CLIError, toCLIError, UsageError } from "../../core/errors.ts";
import { chooseService, type Service, toolFolders } from "../../delivery/context.ts";
import type { DefineInput } from "../../delivery/define-job.ts";
import { installPackages } from "../../delivery/packages.ts";
import { shortCommit } from "../../delivery/repository.ts";
import type { PackageDefinition } from "../../delivery/store.ts";
import { operationResult, runJob, type Waiter } from "../../operations/handlers.ts";
import type { JobRequest } from "../../operations/job.ts";
import type { Operation } from "../../operations/operation.ts";
import type { Resolved } from "../../program/node.ts";
import type { DeliveryInvocation, DeliveryProject } from "./open.ts";
import { noteQueued } from "./rollout.ts";
import { atSite, pin } from "./site.ts";

type DefineFlags = Waiter["flags"] & { commit?: string; dryRun: boolean; install: boolean };

const AFTER_INSTALL = "Commit the changes, so that the next build has them.";

async function definitionOf(
  site: DeliveryProject,
  { id }: Service,
  version: string | undefined,
): Promise<PackageDefinition> {
  const definition = await site.withStore((store) => store.version("definitions", id, version));
  if (definition) return definition;
  if (version === undefined)
    throw new CLIError("NOT_FOUND", `${id} has not been defined yet.`, { retry: site.command("define", id) });
  throw new CLIError("NOT_FOUND", `${id} has no definition '${version}'.`, {
    retry: site.command("service", "versions", id),
  });
}

async function installInto(
  site: DeliveryProject,
  service: Service,
  definition: PackageDefinition,
  languages: string[],
) {
  const { env, signal, secrets, progress } = site.inv;
  progress(`Installing ${definition.packageId} ${definition.version}`);
  const places = { serviceFolder: service.folder, root: site.trust.root };
  return site.withStore(async (_store, operations) => {
    const { artifacts } = await operations.shared();
    return installPackages({ env, signal, secrets, artifacts, definition, languages, ...places });
  });
}

async function withInstall(site: DeliveryProject, service: Service, defined: Operation): Promise<Operation> {
  const definition = await definitionOf(site, service, defined.version);
  const installed = await installInto(site, service, definition, definition.languages).catch((thrown) => {
    const error = toCLIError(thrown);
    const message = `Version ${defined.version} is defined, but not installed. ${error.message}`;
    throw amend(error, { message, retry: site.command("packages", "install", service.id) });
  });
  const message = `${defined.message} Installed it. ${AFTER_INSTALL}`;
  return { ...defined, message, result: { ...defined.result, installed }, next: "git status" };
}

export function define(inv: DeliveryInvocation<DefineFlags>, typed: string | undefined): Promise<Resolved> {
  const { commit, dryRun, install } = inv.flags;
  if (install && (inv.flags.async || dryRun))
    throw new UsageError(
      `--install cannot go with ${dryRun ? "--dry-run" : "--async"}. Run 'belay packages install' afterwards.`,
    );
  return atSite(inv, async (site) => {
    const service = chooseService(site.context, typed);
    site.requireTrust(service);
    const { source, leftOut } = await site.chooseSource(service, { commit }, service.defineFolder);
    const others = site.context.services.filter(({ defineFolder }) => defineFolder !== service.defineFolder);
    const importable = [...new Set(others.map(({ defineFolder }) => site.repository().pathOf(defineFolder)))];
    const request: JobRequest<DefineInput> = {
      kind: "define",
      title: `define ${service.id}${dryRun ? " (dry run)" : ""}`,
      input: { ...site.stepInput(service, source), dryRun, leftOut, importable },
      warnings: leftOut,
      lanes: [site.lane("services", service.id)],
      repeatable: true,
      handoff: { toolPath: toolFolders(service, site.trust.root).join(delimiter) },
    };
    return {
      pins: [...pin(typed, service.id), ...pin(commit, source.commit, "--commit")],
      preview: `Define ${service.id} from commit ${shortCommit(source.commit)}${install ? ", and install it" : ""}.`,
      async run() {
        const defined = await site.withStore((_store, operations) => runJob(inv, operations, request));
        if (!defined.done) await site.withStore((store) => noteQueued(store, request, defined));
        const isInstalling = install && defined.status === "succeeded";
        return operationResult(isInstalling ? await withInstall(site, service, defined) : defined, inv);
      },
    };
  });
}

export function install(
  inv: DeliveryInvocation<{ language: readonly string[]; version?: string }>,
  typed: string | undefined,
): Promise<Resolved> {
  return atSite(inv, async (site) => {
    const service = chooseService(site.context, typed);
    site.requireTrust(service);
    const definition = await definitionOf(site, service, inv.flags.version);
    const { packageId, version } = definition;
    const languages = inv.flags.language.length ? [...new Set(inv.flags.language)] : definition.languages;
    const unknown = languages.find((language) => !definition.languages.includes(language));
    if (unknown !== undefined) {
      const message = `${packageId} ${version} has no '${unknown}' package, only: ${definition.languages.join(", ")}. Add a plugin for it to buf.gen.yaml, and define again.`;
      throw new CLIError("NOT_FOUND", message, { retry: site.command("packages", "install", service.id) });
    }
    return {
      pins: [...pin(typed, service.id), ...pin(inv.flags.version, version, "--version")],
      preview: `Install ${packageId} ${version} in ${service.folder}, for ${languages.join(", ")}.`,
      async run() {
        const items = await installInto(site, service, definition, languages);
        const message = `Installed ${packageId} ${version}. ${AFTER_INSTALL}`;
        return { message, count: items.length, items, packageId, version, next: "git status" };
      },
    };
  });
}
