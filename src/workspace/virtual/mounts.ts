import { resolve } from "node:path";
import { configError } from "../../core/errors.ts";
import { isInside } from "../../core/folders.ts";
import { MOUNT_MODES, type MountInfo, type MountMode } from "../../program/doors.ts";
import type { Limit } from "../../program/node.ts";
import { checkLimit } from "../../program/validate.ts";
import { RAMResource } from "../resources/ram.ts";
import type { Resource } from "../resources/resource.ts";
import { DatabaseResource } from "../resources/sql/resource.ts";

export interface CacheOptions {
  /** For listings and bodies together. Default 64 MiB. */
  maxBytes?: number;
  /** Default 600. Zero keeps nothing. */
  seconds?: number;
}

export interface MountOptions {
  resource: Resource;
  /** Default: the workspace's `mode`, or else `write` for RAM and `read` for every other kind. */
  mode?: MountMode;
  /** By a command's name, its bounds once it touches this mount. */
  limits?: Readonly<Record<string, Limit>>;
  /** For a remote resource. */
  cache?: CacheOptions;
}

export interface Mount extends Readonly<MountOptions> {
  readonly path: string;
  readonly mode: MountMode;
}

export const SCRATCH_FOLDER = "/tmp";
export const START_FOLDER = "/workspace";

/** The shell's own files are here. */
const RESERVED = ["/bin", "/usr/bin", "/dev"];

function checkPath(typed: string, where: string): string {
  const path = resolve("/", typed);
  if (!typed.startsWith("/") || typed.split("/").includes(".."))
    throw configError(where, `a mount's path is absolute and has no '..', like ${path}.`);
  if (RESERVED.some((folder) => isInside(path, folder)))
    throw configError(where, `${RESERVED.join(", ")} belong to the shell. Choose another path.`);
  return path;
}

export function checkMode(typed: unknown, where: string): MountMode {
  const mode = MOUNT_MODES.find((each) => each === String(typed).toLowerCase());
  if (!mode) throw configError(where, `"mode" is '${typed}'. Use one of: ${MOUNT_MODES.join(", ")}.`);
  return mode;
}

function modeOf({ resource, mode }: MountOptions, fallback: MountMode | undefined, where: string): MountMode {
  const isWritable = Boolean(resource.write && resource.mkdir && resource.remove);
  if (mode === undefined) {
    const usual = checkMode(fallback ?? (resource.kind === "ram" ? "write" : "read"), where);
    return isWritable ? usual : "read";
  }
  const checked = checkMode(mode, where);
  if (checked !== "read" && !isWritable && !(resource instanceof DatabaseResource))
    throw configError(where, `a resource of the kind '${resource.kind}' can only be read. Remove "mode".`);
  return checked;
}

function checkCache(cache: CacheOptions, where: string): void {
  for (const [name, value = 0] of Object.entries(cache))
    if (!["maxBytes", "seconds"].includes(name) || !Number.isFinite(value) || value < 0)
      throw configError(
        where,
        `cache.${name}: "cache" takes "maxBytes" and "seconds", each a number from zero up.`,
      );
}

export function toMount(
  typed: string,
  given: Resource | MountOptions,
  defaultMode?: MountMode,
  where = `Mount ${typed}`,
): Mount {
  const options = given && "resource" in given ? given : { resource: given };
  if (typeof options.resource?.list !== "function")
    throw configError(where, "give it a resource, such as new RAMResource(), or { resource, mode }.");
  for (const [name, limit] of Object.entries(options.limits ?? {})) {
    const [problem] = checkLimit(limit);
    if (problem) throw configError(where, `limits.${name}: ${problem}`);
  }
  checkCache(options.cache ?? {}, where);
  return { ...options, path: checkPath(typed, where), mode: modeOf(options, defaultMode, where) };
}

/** Deepest first, so that the first that fits a path is its mount. Scratch space is added unless a mount gives it. */
export function arrangeMounts(mounts: readonly Mount[]): Mount[] {
  const twice = mounts.find((mount, index) => mounts.findIndex(({ path }) => path === mount.path) < index);
  if (twice) throw configError(`Mount ${twice.path}`, "it is given twice. Keep one.");
  const hasScratch = mounts.some(({ path }) => path === SCRATCH_FOLDER);
  const scratch = hasScratch ? [] : [toMount(SCRATCH_FOLDER, new RAMResource())];
  return [...mounts, ...scratch].sort((a, b) => b.path.length - a.path.length);
}

export const mountOf = (mounts: readonly Mount[], path: string): Mount | undefined =>
  mounts.find((mount) => isInside(path, mount.path));

/** Whether the mode of a path's mount lets it be changed. A path in no mount cannot be. */
export const mayChange = (mounts: readonly Mount[], path: string): boolean =>
  (mountOf(mounts, path)?.mode ?? "read") !== "read";

/** A workspace's path as the mount's resource knows it. */
export const innerPath = (mount: Mount, path: string): string =>
  mount.path === "/" ? path : path.slice(mount.path.length) || "/";

export const describeMount = ({ path, resource, mode }: Mount): MountInfo => ({
  path,
  kind: resource.kind,
  mode,
});

/** Whether a write here changes something beyond the workspace. */
export function isShared(mounts: readonly Mount[], path: string): boolean {
  const kind = mountOf(mounts, path)?.resource.kind;
  return kind !== undefined && kind !== "ram" && kind !== "overlay";
}
