import { existsSync, renameSync, rmdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { nameForPath } from "../../core/checkouts/records.ts";
import { makeFolder } from "../../core/files.ts";
import { asFirstSeen, checkoutOf, isInside } from "../../core/folders.ts";
import { shortHash } from "../../core/text.ts";
import type { Manifest } from "../manifest.ts";
import type { TrustedContext } from "../project.ts";

type Place = Pick<TrustedContext, "root" | "env">;

/** The version of the layout below. Each record in it has one of its own too. */
const LAYOUT = "v1";

/** For a `belay.yaml` below the root. Earlier releases kept its workspace as that of a project of its own. */
function nestedFolder(folder: string, place: Place): string {
  const checkout = checkoutOf(place);
  const nested = join(checkout.folder, "workspaces", nameFor(relative(place.root, folder)));
  const earlier = checkout.records.read(nameForPath(asFirstSeen(folder, place)));
  const legacy = join(checkout.records.folder(earlier.name), "workspace");
  const isTheirs = earlier.record || checkout.name !== nameForPath(asFirstSeen(place.root, place));
  if (isTheirs || existsSync(nested) || !existsSync(legacy)) return nested;
  try {
    makeFolder(dirname(nested), 0o700);
    renameSync(legacy, nested);
    rmdirSync(dirname(legacy));
  } catch {
    // Another process has moved it, its folder holds more, or the data folder is read-only.
  }
  return existsSync(nested) ? nested : legacy;
}

/** The checkout that a workspace belongs to. A `belay.yaml` above the project is one by itself. */
export function workspacePlace(manifest: Manifest | undefined, { root, env }: Place): Place {
  const folder = manifest ? dirname(manifest.path) : root;
  return { root: isInside(folder, root) ? root : folder, env };
}

/** Where a checkout's workspace is kept from one command to the next. There is one for each `belay.yaml`. */
export function workspaceFolder(manifest: Manifest | undefined, given: Place): string {
  const place = workspacePlace(manifest, given);
  const folder = manifest ? dirname(manifest.path) : place.root;
  const kept =
    folder === place.root ? join(checkoutOf(place).folder, "workspace") : nestedFolder(folder, place);
  return join(kept, LAYOUT);
}

/** What a session's agent sees as `/tmp`. */
export function scratchFolder(manifest: Manifest | undefined, place: Place, session: string): string {
  return join(workspaceFolder(manifest, place), "tmp", nameFor(session));
}

/** A file name that a person can recognise, and that no other name shares. */
export function nameFor(name: string, ...alsoDistinctBy: string[]): string {
  const slug = name.replace(/[^A-Za-z0-9]+/g, "-").replace(/^-|-$/g, "");
  return `${slug.slice(-60) || "root"}-${shortHash(JSON.stringify([name, ...alsoDistinctBy]))}`;
}
