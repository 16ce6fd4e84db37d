import type { JsonObject } from "../../core/formats/json.ts";
import type { Env } from "../../core/host.ts";
import type { ByteRange, Entry, FileInfo, Pieces } from "../../program/doors.ts";

export interface ListedEntry extends Entry {
  /** A file's bytes, where the listing brought them anyway. They go to the cache, which spares a request. */
  content?: Uint8Array;
}

/**
 * What a mount shows. `kind`, `list` and `read` make a read-only one; `write`, `mkdir` and `remove` make it writable.
 *
 * A path is absolute within the resource, with no `.`, `..`, link or final slash. Before a change, the workspace has
 * checked the mount's mode, that the folder above exists, and that the path is of the right kind.
 */
export interface Resource {
  /** The name that it is registered under. */
  readonly kind: string;
  /** Its content lives in another service: it is cached, shared by copies, and left out of snapshots. */
  readonly remote?: boolean;
  /** A remote one that uses this machine's files or logins all the same, so a snapshot may not open it unasked. */
  readonly usesHost?: boolean;
  /** What its kind's factory needs to make it again. A snapshot stores it. */
  readonly config?: JsonObject;
  /** The keys of `config` that hold secrets. Their values stay out of output and snapshots. */
  readonly secretKeys?: readonly string[];
  /** What stays out of output, where that is not just those values: the password within a URL, say. */
  readonly secretValues?: readonly string[];

  /** In any order. Undefined if there is no such folder. */
  list(path: string, signal: AbortSignal): Promise<ListedEntry[] | undefined>;
  /** Undefined if there is no such file. */
  read(path: string, signal: AbortSignal): Promise<Uint8Array | undefined>;
  /** For files of any size. It is never asked for an empty range. Throws `ENOENT` if there is no such file. Default: a `read`. */
  readStream?(path: string, range: ByteRange, signal: AbortSignal): Pieces;
  /** Never asked about `/`, but may be about a path below a file. Default: looked up in the folder's listing. */
  stat?(path: string, signal: AbortSignal): Promise<FileInfo | undefined>;

  /**
   * A token that changes whenever the file does. It may come back as `ifVersion`: the change is then made only if
   * the file still has that token, in one step, and throws `ESTALE` otherwise.
   */
  version?(path: string, signal: AbortSignal): Promise<string | undefined>;

  write?(path: string, content: Uint8Array, signal: AbortSignal, ifVersion?: string): Promise<void>;
  mkdir?(path: string, signal: AbortSignal): Promise<void>;
  /** A file, a link or an empty folder. */
  remove?(path: string, signal: AbortSignal, ifVersion?: string): Promise<void>;

  /** For files of any size. If `pieces` throws, the file stays as it was. Default: a `write` of them all. */
  writeStream?(path: string, pieces: Pieces, signal: AbortSignal, ifVersion?: string): Promise<void>;
  /** To a file that exists. Default: a read, then a write. */
  append?(path: string, content: Uint8Array, signal: AbortSignal): Promise<void>;
  /** `append` also makes a file that is missing, in the same step, so that of two first appends neither is lost. */
  readonly appendCreates?: boolean;
  /** Copies a file with all that the store keeps about it. False if it has no way to do so from that source. */
  copyFrom?(
    source: Resource,
    from: string,
    to: string,
    signal: AbortSignal,
    ifVersion?: string,
  ): Promise<boolean>;
  /** Nothing is at `to`, or a file that a file replaces. Default: a copy, then a removal. */
  rename?(from: string, to: string, signal: AbortSignal): Promise<void>;
  /** Makes a link. The workspace follows links itself, and looks for them only in a resource that has this. */
  link?(path: string, target: string, signal: AbortSignal): Promise<void>;
  setInfo?(path: string, info: Pick<FileInfo, "mode" | "modifiedMs">, signal: AbortSignal): Promise<void>;
  /** Lets go of connections. A later call opens them again, since another workspace may share them. */
  close?(): Promise<void>;
}

/** Where a mount's config came from. */
export interface ResourceContext {
  /** Names the mount in errors. */
  where: string;
  /** Relative paths in the config start here. */
  folder: string;
  /** Where proxy variables are read. */
  env: Env;
}

/** Checks a config, and makes a resource of it. It should not connect yet. */
export type ResourceFactory = (config: JsonObject, context: ResourceContext) => Resource | Promise<Resource>;

/** The largest file that is held whole. A larger one can only be streamed. */
export const MAX_FILE_BYTES = 64 * 2 ** 20;

/** That limit, for a message. */
export const MAX_FILE_SIZE = `${MAX_FILE_BYTES / 2 ** 20} MiB`;

/** The longest name that a disk takes. */
export const MAX_NAME_BYTES = 255;

/** How many links one path may lead through. */
export const MAX_LINKS = 40;

/** Whether a path can hold `name` as one of its parts. */
export const isPathSegment = (name: string): boolean => !/^\.{0,2}$|[/\0]/.test(name);

export function checkSize(size: number, path: string): void {
  if (size > MAX_FILE_BYTES)
    throw new FileError("EFBIG", path, `the limit for a file that is held whole is ${MAX_FILE_SIZE}`);
}

const PROBLEMS = {
  EACCES: "Permission denied",
  EEXIST: "File exists",
  EFBIG: "File too large",
  EINVAL: "Invalid argument",
  EISDIR: "Is a directory",
  ELOOP: "Too many levels of symbolic links",
  ENOENT: "No such file or directory",
  ENOSPC: "No space left on device",
  ENOTDIR: "Not a directory",
  ENOTEMPTY: "Directory not empty",
  ENOTSUP: "Operation not supported",
  EROFS: "Read-only file system",
  ESTALE: "Changed by another writer",
  EIO: "Input/output error",
};

export type FileErrorCode = keyof typeof PROBLEMS;

export const isFileErrorCode = (code: string): code is FileErrorCode => Object.hasOwn(PROBLEMS, code);

/** A failed file operation. The workspace replaces a resource's own `path` with the one that the caller knows. */
export class FileError extends Error {
  /** The message without its code and path. */
  readonly problem: string;

  constructor(
    readonly code: FileErrorCode,
    readonly path: string,
    readonly detail?: string,
  ) {
    const problem = detail ? `${PROBLEMS[code]} (${detail})` : PROBLEMS[code];
    super(`${code}: ${problem}, '${path}'`);
    this.problem = problem;
  }
}

export const changedMeanwhile = (path: string): FileError =>
  new FileError("ESTALE", path, "it is no longer what was read, so it is left as it is. Try again");

/** Why a link is not followed, or its target not told. */
export const LEADS_OUTSIDE = "it leads outside its mount";

/** Whether a failure only means that nothing is at the path. */
export const isMissingFile = (thrown: unknown): boolean =>
  thrown instanceof FileError && (thrown.code === "ENOENT" || thrown.code === "ENOTDIR");
