import { dirname, join, relative } from "node:path";
import * as z from "zod/mini";
import { realPath } from "../../core/files.ts";
import { asFirstSeen, belayFolders } from "../../core/folders.ts";
import { isObject, type JsonObject } from "../../core/formats/json.ts";
import { checkShape } from "../../core/formats/shape.ts";
import { holdingFile } from "../../core/storage/change-file.ts";
import { draftFolders } from "../../core/storage/swap.ts";
import { substitute, variablesIn } from "../../core/variables.ts";
import { rootOf } from "../../workspace/resources/builtin.ts";
import { DiskResource } from "../../workspace/resources/disk.ts";
import { OverlayResource } from "../../workspace/resources/overlay/overlay.ts";
import { RAMResource } from "../../workspace/resources/ram.ts";
import { resourceFactory } from "../../workspace/resources/registry.ts";
import type { Resource, ResourceContext, ResourceFactory } from "../../workspace/resources/resource.ts";
import { checkMode, type Mount, toMount } from "../../workspace/virtual/mounts.ts";
import { isReference, type Manifest, type ManifestMount } from "../manifest.ts";
import { ownerOfMount, trustedCopy } from "../programs/program-file.ts";
import type { TrustedContext } from "../project.ts";
import { nameFor, workspaceFolder, workspacePlace } from "./folders.ts";
import { KeptRAM } from "./kept-ram.ts";

/** A mount that `belay.yaml` declares and a person has trusted. Nothing of it has run yet. */
export interface TrustedMount {
  open(): Promise<Mount>;
}

const AMOUNT = z.optional(z.number().check(z.nonnegative()));

const FIELDS = z.object({
  config: z.nullish(z.record(z.string(), z.unknown())),
  cache: z.nullish(z.strictObject({ maxBytes: AMOUNT, seconds: AMOUNT })),
  limits: z.nullish(
    z.record(
      z.string(),
      z.strictObject({
        maxLines: AMOUNT,
        maxBytes: AMOUNT,
        timeoutSeconds: AMOUNT,
        onExceed: z.optional(z.enum(["truncate", "error"])),
      }),
    ),
  ),
});

const FACTORY = {
  fits: (value: unknown): value is ResourceFactory => typeof value === "function",
  noun: "resource factory",
  example: "a function from a config to a resource",
};

/** The folder that a mount shows is trusted with it, so that a changed link cannot put another in its place. */
async function folderShown({ fields }: ManifestMount, context: ResourceContext): Promise<string | null> {
  const { resource, config } = fields;
  const showsFolder = resource === "disk" || resource === "overlay";
  const isFixed = showsFolder && isObject(config) && variablesIn(config).length === 0;
  return isFixed ? realPath(await rootOf(config, context)) : null;
}

async function factoryOf(declared: ManifestMount, manifest: Manifest, site: TrustedContext) {
  const { fields, where } = declared;
  const typed = String(fields.resource);
  if (!isReference(typed)) return async () => resourceFactory(typed, where);
  const copy = await trustedCopy(
    typed,
    dirname(manifest.path),
    where,
    site,
    ownerOfMount(declared, manifest),
  );
  return copy && (() => copy.load(FACTORY));
}

/** Between commands, memory is a folder of Belay's. No mount may reach any of those folders. */
export function keptResource(
  made: Resource,
  path: string,
  manifest: Manifest | undefined,
  site: TrustedContext,
) {
  if (site.isEmbedded) return made;
  const hidden = Object.values(belayFolders(site.env));
  const drafts = draftFolders(site.env);
  const folderFor = (...distinctBy: string[]) =>
    join(workspaceFolder(manifest, site), made.kind, nameFor(path, ...distinctBy));
  if (made instanceof RAMResource) return new KeptRAM(folderFor(), site.env, made.config);
  if (made instanceof DiskResource) return new DiskResource({ ...made.config, hidden, drafts });
  if (!(made instanceof OverlayResource)) return made;
  // The changes stay with the project when its folder moves.
  const folder = folderFor(asFirstSeen(made.config.root, workspacePlace(manifest, site)));
  const changes = new KeptRAM(folder, site.env);
  return new OverlayResource({
    ...made.config,
    hidden,
    drafts,
    changes,
    alone: (work) => holdingFile(folder, site, work),
  });
}

/** Undefined while the mount, or the code behind it, is waiting for trust. */
export async function trustedMount(
  declared: ManifestMount,
  manifest: Manifest,
  site: TrustedContext,
): Promise<TrustedMount | undefined> {
  const { path, where } = declared;
  const { root, trust, env } = site;
  const context = { where, env, folder: dirname(manifest.path) };
  const subject = `${relative(root, manifest.path)}: mounts.${path}`;
  const shown = await folderShown(declared, context);
  const isListed = trust.allowsPlaced((place) => [
    subject,
    JSON.stringify([declared.fields, shown && place(shown)]),
  ]);
  const loadFactory = isListed ? await factoryOf(declared, manifest, site) : undefined;
  if (!loadFactory) return undefined;
  return {
    async open() {
      const fields = substitute(declared.fields, env, where);
      const { config, cache, limits } = checkShape(FIELDS, fields, where);
      const made = await (await loadFactory())((config ?? {}) as JsonObject, context);
      const modeIn = (typed: unknown, place: string) => (typed ? checkMode(typed, place) : undefined);
      const options = {
        resource: keptResource(made, path, manifest, site),
        mode: modeIn(fields.mode, where),
        cache: cache ?? undefined,
        limits: limits ?? undefined,
      };
      return toMount(path, options, modeIn(fields.defaultMode, manifest.path), where);
    },
  };
}
