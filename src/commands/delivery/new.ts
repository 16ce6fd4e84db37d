import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { CLIError, UsageError } from "../../core/errors.ts";
import { realPath } from "../../core/files.ts";
import { isInside } from "../../core/folders.ts";
import { changeFile } from "../../core/storage/change-file.ts";
import { writeWhole } from "../../core/write-file.ts";
import { withEntry } from "../../delivery/add-entry.ts";
import { checkId } from "../../delivery/config.ts";
import { isNamedLikeProduction, protoFilesIn, qualifiedName, toService } from "../../delivery/context.ts";
import { STARTER_CONFIG, STARTER_SCRIPTS, starterProto } from "../../delivery/starter.ts";
import { readManifestFile } from "../../project/manifest.ts";
import { contextOf } from "../../project/service-trust.ts";
import type { DeliveryInvocation } from "./open.ts";
import { atSite } from "./site.ts";

/** Ids name folders, and a Mac does not tell `Live` from `live`. */
function checkFree(id: string, taken: { id: string }[], retry: string): void {
  const twin = taken.find((each) => each.id.toLowerCase() === id.toLowerCase());
  if (twin) throw new CLIError("ALREADY_EXISTS", `belay.yaml has '${twin.id}' already.`, { retry });
}

/** What the file declares now. Another command may have added to it since this one began. */
const declaredIn = async (file: string) => contextOf(dirname(file), await readManifestFile(file));

export function newService(
  inv: DeliveryInvocation,
  id: string,
  typedFolder: string | undefined,
): Promise<object> {
  return atSite(inv, async (site) => {
    const { context, file } = site;
    checkId(id);
    const base = dirname(file);
    const fromPath = context.service?.id === id ? context.service.folder : undefined;
    const folder = realPath(typedFolder ?? fromPath ?? join(base, "services", id));
    if (!isInside(folder, base))
      throw new UsageError(`A service must be inside ${base}, and ${folder} is not.`);

    const service = toService(id, { path: relative(base, folder) || ".", ...STARTER_CONFIG }, base);
    const { defineFolder } = service;
    await changeFile(file, inv, async (text = "") => {
      checkFree(id, (await declaredIn(file)).services, site.command("service", "view", id));
      if (protoFilesIn(defineFolder).length === 0) {
        const proto = starterProto(qualifiedName(context, service), id);
        writeWhole(join(defineFolder, proto.path), proto.text);
      }
      for (const [name, script] of Object.entries(STARTER_SCRIPTS))
        if (!existsSync(join(folder, name))) writeWhole(join(folder, name), script, 0o755);
      return withEntry(text, "services", id, service.config);
    });
    const message = `Added ${id} to ${file}. Edit its files, commit them, and trust its commands.`;
    return { message, service: id, serviceFolder: folder, defineFolder, next: site.command("trust") };
  });
}

export function newEnvironment(
  inv: DeliveryInvocation,
  id: string,
  flags: { production: boolean; notProduction: boolean; displayName?: string },
): Promise<object> {
  const { notProduction, displayName } = flags;
  if (flags.production && notProduction)
    throw new UsageError("Give --production or --not-production, not both.");
  const isByName = !flags.production && !notProduction && isNamedLikeProduction(id, displayName);
  const production = flags.production || isByName;
  return atSite(inv, async (site) => {
    checkId(id);
    const { file } = site;
    await changeFile(file, inv, async (text = "") => {
      checkFree(id, (await declaredIn(file)).environments, site.command("environment", "list"));
      if (production) await site.withStore((store) => store.markProduction(id, true));
      return withEntry(text, "environments", id, {
        ...(displayName && { displayName }),
        ...((production || notProduction) && { production }),
      });
    });
    const next = site.command("environment", "variables", "-e", id);
    const why = isByName ? " By its name it is production, as with --production." : "";
    return { message: `Added ${id} to ${file}.${why}`, id, displayName: displayName || id, production, next };
  });
}
