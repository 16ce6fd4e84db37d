import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { CLIError, UsageError } from "../../core/errors.ts";
import { realPath } from "../../core/files.ts";
import { isInside } from "../../core/folders.ts";
import { writeWhole } from "../../core/write-file.ts";
import { addEntry } from "../../delivery/add-entry.ts";
import { checkId } from "../../delivery/config.ts";
import { protoFilesIn, qualifiedName, toService } from "../../delivery/context.ts";
import { STARTER_CONFIG, STARTER_SCRIPTS, starterProto } from "../../delivery/starter.ts";
import type { DeliveryInvocation } from "./open.ts";
import { atSite } from "./site.ts";

/** Ids name folders, and a Mac does not tell `Live` from `live`. */
function checkFree(id: string, taken: { id: string }[], retry: string): void {
  checkId(id);
  const twin = taken.find((each) => each.id.toLowerCase() === id.toLowerCase());
  if (twin) throw new CLIError("ALREADY_EXISTS", `belay.yaml has '${twin.id}' already.`, { retry });
}

export function newService(
  inv: DeliveryInvocation,
  id: string,
  typedFolder: string | undefined,
): Promise<object> {
  return atSite(inv, async (site) => {
    const { context, file } = site;
    checkFree(id, context.services, site.command("service", "view", id));
    const base = dirname(file);
    const fromPath = context.service?.id === id ? context.service.folder : undefined;
    const folder = realPath(typedFolder ?? fromPath ?? join(base, "services", id));
    if (!isInside(folder, base))
      throw new UsageError(`A service must be inside ${base}, and ${folder} is not.`);

    const service = toService(id, { path: relative(base, folder) || ".", ...STARTER_CONFIG }, base);
    const { defineFolder } = service;
    if (protoFilesIn(defineFolder).length === 0) {
      const { path, text } = starterProto(qualifiedName(context, service), id);
      writeWhole(join(defineFolder, path), text);
    }
    for (const [name, text] of Object.entries(STARTER_SCRIPTS))
      if (!existsSync(join(folder, name))) writeWhole(join(folder, name), text, 0o755);
    addEntry(file, "services", id, service.config);
    const message = `Added ${id} to ${file}. Edit its files, commit them, and trust its commands.`;
    return { message, service: id, serviceFolder: folder, defineFolder, next: site.command("trust") };
  });
}

export function newEnvironment(
  inv: DeliveryInvocation,
  id: string,
  { production, displayName }: { production: boolean; displayName?: string },
): Promise<object> {
  return atSite(inv, async (site) => {
    checkFree(id, site.context.environments, site.command("environment", "list"));
    const { file } = site;
    if (production) await site.withStore((store) => store.markProduction(id, true));
    addEntry(file, "environments", id, {
      ...(displayName && { displayName }),
      ...(production && { production }),
    });
    const next = site.command("environment", "variables", "-e", id);
    return { message: `Added ${id} to ${file}.`, id, displayName: displayName || id, production, next };
  });
}
