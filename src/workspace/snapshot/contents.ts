import { join, relative } from "node:path";
import { CLIError, errorCode, messageOf } from "../../core/errors.ts";
import { isInside } from "../../core/folders.ts";
import { printable } from "../../core/text.ts";
import type { FileInfo } from "../../program/doors.ts";
import { NEVER, USUAL_MODES } from "../resources/bulk.ts";
import { statIn } from "../resources/defaults.ts";
import { DiskResource } from "../resources/disk.ts";
import { contentFile, pathKeptIn } from "../resources/overlay/marks.ts";
import { OverlayResource } from "../resources/overlay/overlay.ts";
import { checkSize, isPathSegment, MAX_FILE_SIZE, type Resource } from "../resources/resource.ts";
import type { Mount } from "../virtual/mounts.ts";
import type { Budget } from "./limits.ts";
import { NO_OMISSIONS, type OmissionReason, omissionTest } from "./omissions.ts";

/** A file, a folder or a link, by its path within a resource. */
export interface MountItem {
  path: string;
  kind: FileInfo["kind"];
  mode: number;
  modifiedMs?: number;
  content?: Uint8Array;
  target?: string;
}

export interface MountContents {
  /** Each folder comes before what it holds. */
  items: MountItem[];
  /** What is there but is not kept: links that lead out of a disk mount, and the archive itself. */
  skipped: string[];
  /** What was left out on purpose. `path` is as a shell sees it within the mount, and `place` is where it is stored. */
  omitted: { path: string; place: string; reason: OmissionReason }[];
}

export type ContentHolder = Pick<Mount, "path" | "resource">;

/** What holds a mount's own content. An overlay's folder is the host's, and only its changes are its own. */
export const holderOf = (resource: Resource): Resource =>
  resource instanceof OverlayResource ? resource.changes : resource;

function unreadable(path: string, error: unknown): CLIError {
  // The system's own message would give the host's path.
  const problem =
    errorCode(error) === "EFBIG"
      ? `it is over ${MAX_FILE_SIZE}. Exclude it`
      : (errorCode(error) ?? messageOf(error));
  return new CLIError("UNREADABLE_FILE", `Cannot read ${printable(path)}: ${problem}.`);
}

function pathWithin(resource: Resource, hostFile: string | undefined): string | undefined {
  if (!(resource instanceof DiskResource) || !hostFile) return undefined;
  const { root } = resource.config;
  return isInside(hostFile, root) ? `/${relative(root, hostFile)}` : undefined;
}

/** All that a local mount holds. `archive` is a real path on the host, which may be within a disk mount. */
export async function readContents(
  mount: ContentHolder,
  budget?: Budget,
  archive?: string,
  omissions = NO_OMISSIONS,
): Promise<MountContents> {
  const resource = holderOf(mount.resource);
  const archivePath = pathWithin(resource, archive);
  const contents: MountContents = { items: [], skipped: archivePath ? [archivePath] : [], omitted: [] };
  const reasonToOmit = omissionTest(omissions, mount);
  const failAt = (path: string) => (error: unknown) =>
    Promise.reject(unreadable(join(mount.path, path), error));

  async function readFile(path: string, size = 0) {
    checkSize(size, path);
    const content = await resource.read(path, NEVER);
    checkSize(content?.length ?? 0, path);
    return content;
  }
  async function add(path: string, { kind, size, mode = USUAL_MODES[kind], modifiedMs, target }: FileInfo) {
    if (kind === "link" && target === undefined) return void contents.skipped.push(path);
    const content = kind === "file" ? await readFile(path, size).catch(failAt(path)) : undefined;
    // Another process has removed it since the listing.
    if (kind === "file" && !content) return;
    budget?.spend(content?.length ?? 0);
    contents.items.push({ path, kind, mode: mode & 0o777, modifiedMs, content, target });
    if (kind === "directory") await walk(path);
  }
  async function omits(place: string, { kind }: FileInfo): Promise<boolean> {
    const isOverlay = resource !== mount.resource;
    const path = isOverlay ? pathKeptIn(place) : place;
    if (!path) return false;
    const isFile = isOverlay ? Boolean(await statIn(resource, contentFile(path), NEVER)) : kind === "file";
    const reason = reasonToOmit(path, isFile);
    if (reason) contents.omitted.push({ path, place, reason });
    return reason !== undefined;
  }
  async function walk(folder: string): Promise<void> {
    const entries = (await resource.list(folder, NEVER).catch(failAt(folder))) ?? [];
    for (const entry of entries.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = join(folder, entry.name);
      if (isPathSegment(entry.name) && path !== archivePath && !(await omits(path, entry)))
        await add(path, entry);
    }
  }
  await walk("/");
  return contents;
}

function isSame(a: MountItem, b: MountItem | undefined): boolean {
  if (a.kind !== b?.kind || a.target !== b.target) return false;
  return !a.content || !b.content || Buffer.compare(a.content, b.content) === 0;
}

async function make(resource: Resource, item: MountItem): Promise<void> {
  const { path, kind, mode, modifiedMs, content = new Uint8Array(), target = "" } = item;
  if (kind === "directory") await resource.mkdir?.(path, NEVER);
  else if (resource instanceof DiskResource)
    await resource.swap(path, kind === "link" ? { target } : { content, mode, modifiedMs });
  else if (kind === "link") await resource.link?.(path, target, NEVER);
  else await resource.write?.(path, content, NEVER);
}

/** Whether `make` puts the one in the other's place, so that there is no moment with neither. */
function isOverwritten(resource: Resource, old: MountItem, wanted: MountItem | undefined): boolean {
  const kinds = [old.kind, wanted?.kind];
  if (!(resource instanceof DiskResource)) return kinds.every((kind) => kind === "file");
  return kinds.every((kind) => kind === "file" || kind === "link");
}

async function removeItem(resource: Resource, { path }: MountItem): Promise<void> {
  await resource.remove?.(path, NEVER).catch((error) => {
    // The folder holds something that no snapshot could bring back, such as a socket.
    if (errorCode(error) !== "ENOTEMPTY") throw error;
  });
}

const byPath = (items: readonly MountItem[]) => new Map(items.map((item) => [item.path, item]));

/** Turns a resource that holds `present` into one that holds `wanted`. What is the same in both is not rewritten. */
export async function writeContents(
  resource: Resource,
  wanted: readonly MountItem[],
  present: readonly MountItem[] = [],
) {
  const [before, after] = [byPath(present), byPath(wanted)];
  const locked = new Set(
    present.filter(({ kind, mode }) => kind === "directory" && (mode & 0o700) !== 0o700),
  );
  for (const { path, mode } of locked) await resource.setInfo?.(path, { mode: mode | 0o700 }, NEVER);
  for (const item of present.toReversed()) {
    const next = after.get(item.path);
    if (!isSame(item, next) && !isOverwritten(resource, item, next)) await removeItem(resource, item);
  }
  const made = new Set(wanted.filter((item) => !isSame(item, before.get(item.path))));
  const ofKind = (wantedKind: MountItem["kind"]) => [...made].filter(({ kind }) => kind === wantedKind);
  const shrinks = ({ path, content }: MountItem) =>
    (content?.length ?? 0) < (before.get(path)?.content?.length ?? 0);
  // Files that shrink make room for the others. A link comes after all that it may lead to, so that a disk can tell
  // where it leads.
  const files = ofKind("file").sort((a, b) => Number(shrinks(b)) - Number(shrinks(a)));
  for (const item of [...ofKind("directory"), ...files, ...ofKind("link")]) await make(resource, item);
  // Last and deepest first, since a folder's mode may forbid the work above.
  for (const item of wanted.toReversed()) {
    const { path, kind, mode, modifiedMs } = item;
    const old = before.get(path);
    if (kind === "link") continue;
    if (made.has(item)) await resource.setInfo?.(path, { mode, modifiedMs }, NEVER);
    else if (old && (old.mode !== mode || locked.has(old))) await resource.setInfo?.(path, { mode }, NEVER);
  }
}
