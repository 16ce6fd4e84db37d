import { configError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import { OverlayResource } from "../resources/overlay/overlay.ts";
import { RAMResource } from "../resources/ram.ts";
import { createResource, isResourceKind } from "../resources/registry.ts";
import type { Resource } from "../resources/resource.ts";
import type { Core } from "../virtual/core.ts";
import type { MountOptions } from "../virtual/mounts.ts";
import type { ArchivedMount } from "./archive.ts";
import { holderOf, type MountItem } from "./contents.ts";
import { freshConfigNeed, type LoadNeed, optionName } from "./needs.ts";
import { redactedFields } from "./redact.ts";

export interface MountOverride extends Partial<MountOptions> {
  /** In place of `resource`: a whole config for the saved kind. */
  config?: JsonObject;
  /** Replaces what the resource holds with the archive's content. Default: only for empty memory. */
  restore?: boolean;
}

export interface MountPlan {
  saved: ArchivedMount;
  options: MountOptions;
  /** What is to be written to it. */
  items?: MountItem[];
}

export function mountNeeds(saved: ArchivedMount, given: MountOverride): LoadNeed[] {
  const { path, kind, remote, config, items } = saved;
  const option = optionName("mounts", path);
  const giveResource = (why: string) => [
    { option, problem: `give its resource, or null to leave it out, since ${why}` },
  ];
  if (given.resource) return [];
  if ((remote || given.config) && !isResourceKind(kind))
    return giveResource(`no kind '${kind}' is registered`);
  if (given.config) return freshConfigNeed(option, redactedFields(given.config));
  if (remote)
    return config ? freshConfigNeed(option, redactedFields(config)) : giveResource("it has no config");
  if (kind === "overlay")
    return giveResource(`an overlay shows a folder of the host (it was ${config?.root})`);
  return items ? [] : giveResource("its content is not in the archive");
}

/** By itself an archive gets memory, or a remote service. It never gets anything of this machine's. */
async function resourceOf(saved: ArchivedMount, given: MountOverride, host: Core["host"]): Promise<Resource> {
  const { path, kind, remote, config } = saved;
  const context = { where: `Mount ${path}`, folder: host.cwd, env: host.env };
  if (given.resource) return given.resource;
  if (given.config) return createResource(kind, given.config, context);
  if (!remote) return createResource("ram", (kind === "ram" && config) || {}, context);
  const resource = await createResource(kind, config ?? {}, context);
  if (resource.usesHost)
    throw configError(
      context.where,
      `it uses this machine's files or logins, which an archive may not choose. Give its resource or config in ${optionName("mounts", path)}, or null to leave it out.`,
    );
  if (resource.remote) return resource;
  throw configError(
    context.where,
    `the archive calls it remote, which a resource of the kind '${kind}' is not.`,
  );
}

async function itemsFor(saved: ArchivedMount, resource: Resource, restore: boolean | undefined) {
  const holder = holderOf(resource);
  const isEmptyMemory = holder instanceof RAMResource && (await holder.list("/"))?.length === 0;
  if (restore && !saved.items)
    throw configError(
      `Mount ${saved.path}`,
      "its content is not in the archive, so there is none to restore.",
    );
  if (!(restore ?? isEmptyMemory) || !saved.items) return undefined;
  if ((saved.kind === "overlay") === resource instanceof OverlayResource) return saved.items;
  const advice =
    saved.kind === "overlay" ? "only an overlay can take its changes" : "an overlay cannot take its files";
  throw configError(
    `Mount ${saved.path}`,
    `it was saved as ${saved.kind}, and ${advice}. Set restore to false.`,
  );
}

export async function planMount(
  saved: ArchivedMount,
  given: MountOverride,
  host: Core["host"],
): Promise<MountPlan> {
  const resource = await resourceOf(saved, given, host);
  // Whether the host's own files may be written is not the archive's to say.
  const isHosts = !resource.remote && resource.kind !== "ram" && resource.kind !== "overlay";
  const { mode = isHosts ? undefined : saved.mode, limits = saved.limits, cache = saved.cache } = given;
  return {
    saved,
    options: { resource, mode, limits, cache },
    items: await itemsFor(saved, resource, given.restore),
  };
}
