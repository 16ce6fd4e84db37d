// Puts an archive's content in resources that may hold something already.

import { basename, dirname, join } from "node:path";
import { CLIError, messageOf } from "../../core/errors.ts";
import { ancestors, isInside } from "../../core/folders.ts";
import { printable } from "../../core/text.ts";
import { markFile } from "../resources/overlay/marks.ts";
import { OverlayResource } from "../resources/overlay/overlay.ts";
import { checkRoom, RAMResource } from "../resources/ram.ts";
import { MAX_LINKS, MAX_NAME_BYTES, type Resource } from "../resources/resource.ts";
import {
  type ContentHolder,
  holderOf,
  type MountContents,
  type MountItem,
  readContents,
  writeContents,
} from "./contents.ts";
import { Budget } from "./limits.ts";
import type { Omissions } from "./omissions.ts";

export interface Replacement extends ContentHolder {
  items: readonly MountItem[];
}

/** A replacement that has been checked, with what it would replace. */
export interface PlannedReplacement extends Replacement {
  present: MountContents;
  omissions?: Omissions;
}

/** Whether a link leads out of its mount, by itself or through the archive's other links. */
function leadsOutside(link: MountItem, targets: ReadonlyMap<string, string | undefined>): boolean {
  const pending = [basename(link.path)];
  let here = dirname(link.path);
  let links = 0;
  for (let name = pending.shift(); name !== undefined; name = pending.shift()) {
    if (name === ".." && here === "/") return true;
    const target = targets.get(join(here, name));
    if (target === undefined) here = join(here, name);
    else if (target.startsWith("/")) return true;
    // A loop leads nowhere.
    else if (++links > MAX_LINKS) return false;
    else pending.unshift(...target.split("/"));
  }
  return false;
}

function obstacleTo(item: MountItem, holder: Resource, targets: ReadonlyMap<string, string | undefined>) {
  if (!(holder instanceof RAMResource) && Buffer.byteLength(basename(item.path)) > MAX_NAME_BYTES)
    return "has too long a name";
  if (item.kind !== "link") return undefined;
  if (!holder.link) return `is a link, and ${holder.kind} has none`;
  return holder.kind === "disk" && leadsOutside(item, targets)
    ? "is a link that leaves the mount"
    : undefined;
}

async function check({ resource, items, present }: PlannedReplacement): Promise<void> {
  const holder = holderOf(resource);
  if (!holder.write || !holder.mkdir || !holder.remove) throw new Error("its resource cannot be written");
  const size = items.reduce((sum, { content }) => sum + (content?.length ?? 0), 0);
  if (holder.kind === "ram") checkRoom("/", size, holder.config ?? {});
  const targets = new Map(items.map(({ path, target }) => [path, target]));
  const taken = present.skipped.find((path) => targets.has(path));
  if (taken) throw new Error(`${taken} is in the way, and no snapshot could bring it back`);
  const kinds = new Map(items.map(({ path, kind }) => [path, kind]));
  const isFolder = (path: string) => path === "/" || kinds.get(path) === "directory";
  const kept = present.omitted.find(
    ({ place }) => kinds.has(place) || !ancestors(dirname(place)).every(isFolder),
  );
  if (kept) throw new Error(`${kept.path} is in the way, and the snapshot leaves it out`);
  for (const item of items) {
    const obstacle = obstacleTo(item, holder, targets);
    if (obstacle) throw new Error(`${item.path} ${obstacle}`);
  }
  if (!(resource instanceof OverlayResource)) return;
  // A diff reads every record, so it finds one that is damaged or of a later version.
  const trial = new RAMResource();
  await writeContents(trial, items);
  await resource.withChanges(trial).diff();
}

/** The folders that the archive lacks, and that stay because something which it leaves out is in them. */
function heldUp({ resource, items }: Replacement, present: MountContents): MountItem[] {
  const needed = new Set(present.omitted.flatMap(({ place }) => ancestors(dirname(place))));
  if (resource instanceof OverlayResource)
    for (const { path } of present.omitted)
      for (const folder of ancestors(dirname(path))) needed.add(markFile(folder));
  for (const { path } of items) needed.delete(path);
  return present.items.filter(({ path }) => needed.has(path));
}

const reasonOf = (error: unknown) => printable(messageOf(error).replace(/\.$/, ""));

/** Throws unless every replacement can be made. It changes nothing. `archive` is the real path of its file. */
export async function planReplacements(
  replacements: readonly Replacement[],
  archive: string,
  omissions: Omissions | undefined,
): Promise<PlannedReplacement[]> {
  const budget = new Budget("What the mounts hold now");
  const plans: PlannedReplacement[] = [];
  for (const replacement of replacements) {
    const present = await readContents(replacement, budget, archive, omissions);
    const items = [...replacement.items, ...heldUp(replacement, present)];
    const plan = { ...replacement, items, present, omissions };
    await check(plan).catch((error) => {
      throw new CLIError(
        "RESTORE_BLOCKED",
        `Cannot restore ${plan.path}: ${reasonOf(error)}. Nothing was changed.`,
      );
    });
    plans.push(plan);
  }
  return plans;
}

async function putBack(plan: PlannedReplacement): Promise<void> {
  const { items } = await readContents(plan, undefined, undefined, plan.omissions);
  const isOurs = ({ path }: MountItem) => !plan.present.skipped.some((skipped) => isInside(path, skipped));
  await writeContents(holderOf(plan.resource), plan.present.items, items.filter(isOurs));
}

/** If a write fails all the same, as on a full disk, what the mounts held is put back. */
export async function carryOut(plans: readonly PlannedReplacement[]): Promise<void> {
  for (const [index, { path, resource, items, present }] of plans.entries()) {
    try {
      await writeContents(holderOf(resource), items, present.items);
    } catch (error) {
      const undone = await Promise.allSettled(plans.slice(0, index + 1).map(putBack));
      const isWhole = undone.every(({ status }) => status === "fulfilled");
      const outcome = isWhole ? "What the mounts held was put back." : "The mounts are partly restored.";
      throw new CLIError("RESTORE_FAILED", `Cannot restore ${path}: ${reasonOf(error)}. ${outcome}`);
    }
  }
}
