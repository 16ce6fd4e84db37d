import { dirname } from "node:path/posix";
import { errorCode } from "../../../core/errors.ts";
import type { JsonObject } from "../../../core/formats/json.ts";
import type { ByteRange, Entry, FileInfo, Pieces } from "../../../program/doors.ts";
import { piecesOf } from "../pieces.ts";
import type { RemoteContext } from "../remote/setup.ts";
import { FileError, isPathSegment } from "../resource.ts";
import { Bucket } from "./bucket.ts";
import { s3Config, segmentsOf } from "./config.ts";
import type { ListedObject } from "./listing.ts";

const PAGE_SIZE = 1000;
const MAX_FOLDER_ENTRIES = 1_000_000;

/** Undefined for the folder's own marker, and for a key that no path can name. */
function entryOf({ key, ...info }: ListedObject, prefix: string): Entry | undefined {
  const name = key.slice(prefix.length).replace(/\/$/, "");
  if (!key.startsWith(prefix) || !isPathSegment(name)) return undefined;
  return key.endsWith("/") ? { name, kind: "directory" } : { name, ...info };
}

function ignoreDenial(error: unknown): undefined {
  if (errorCode(error) !== "EACCES") throw error;
}

/**
 * A bucket's keys as files and folders. A folder exists while some key starts with its name and a slash; an empty
 * one is kept by a marker, an object with just that key. A folder hides an object of the same name.
 */
export class S3Files {
  readonly #bucket: Bucket;
  readonly #rootFolders: string[];

  constructor(given: JsonObject, { where, env }: RemoteContext) {
    const config = s3Config(given, where);
    this.#bucket = new Bucket(config, env);
    this.#rootFolders = segmentsOf(config.prefix);
  }

  async list(path: string, signal: AbortSignal): Promise<Entry[] | undefined> {
    const prefix = this.#prefixOf(path);
    const entries = new Map<string, Entry>();
    let count = 0;
    for await (const item of this.#bucket.list(prefix, PAGE_SIZE, { path, signal })) {
      if (++count > MAX_FOLDER_ENTRIES)
        throw new FileError("EFBIG", path, `the folder has over ${MAX_FOLDER_ENTRIES} entries`);
      const entry = entryOf(item, prefix);
      if (entry && entries.get(entry.name)?.kind !== "directory") entries.set(entry.name, entry);
    }
    return count > 0 || path === "/" ? [...entries.values()] : undefined;
  }

  async stat(path: string, signal: AbortSignal): Promise<FileInfo | undefined> {
    const [below, object] = await Promise.allSettled([
      this.#firstKeys(path, signal),
      this.#bucket.head(this.#keyOf(path), { path, signal }),
    ]);
    const file = object.status === "fulfilled" ? object.value?.info : undefined;
    if (below.status === "rejected") {
      // Keys may be allowed to read objects but not to list them.
      if (file && errorCode(below.reason) === "EACCES") return file;
      // This error comes first because a reply to HEAD has no body to give a reason in.
      throw below.reason;
    }
    if (below.value.length > 0) return { kind: "directory" };
    if (object.status === "rejected") throw object.reason;
    return file;
  }

  read(path: string, signal: AbortSignal): Promise<Uint8Array | undefined> {
    return this.#bucket.get(this.#keyOf(path), { path, signal });
  }

  readStream(path: string, range: ByteRange, signal: AbortSignal): Pieces {
    return this.#bucket.getRange(this.#keyOf(path), range, { path, signal });
  }

  async version(path: string, signal: AbortSignal): Promise<string | undefined> {
    return (await this.#bucket.head(this.#keyOf(path), { path, signal }))?.etag;
  }

  write(path: string, content: Uint8Array, signal: AbortSignal, ifVersion?: string): Promise<void> {
    return this.writeStream(path, piecesOf(content), signal, ifVersion);
  }

  /** As on a disk, new content leaves the rest of a file as it is. */
  async writeStream(path: string, pieces: Pieces, signal: AbortSignal, ifVersion?: string): Promise<void> {
    const [key, operation] = [this.#keyOf(path), { path, signal }];
    // Keys may be allowed to write objects but not to read them.
    const old = await this.#bucket.head(key, operation).catch(ignoreDenial);
    // The encoding alone describes the old bytes.
    const { "content-encoding": _encoding, ...headers } = old
      ? await this.#bucket.headersOf(old, operation)
      : {};
    await this.#bucket.put({ key, headers, condition: ifVersion }, pieces, operation);
  }

  append(path: string, content: Uint8Array, signal: AbortSignal): Promise<void> {
    return this.#bucket.append(this.#keyOf(path), content, { path, signal });
  }

  async copyFrom(source: S3Files, from: string, path: string, signal: AbortSignal, ifVersion?: string) {
    const object = await source.#bucket.head(source.#keyOf(from), { path, signal });
    if (!object) throw new FileError("ENOENT", path, "its source is gone");
    await this.#bucket.copy(source.#bucket, object, this.#keyOf(path), ifVersion, { path, signal });
  }

  mkdir(path: string, signal: AbortSignal): Promise<void> {
    return this.#bucket.putWhole({ key: this.#prefixOf(path), headers: {} }, new Uint8Array(), {
      path,
      signal,
    });
  }

  async remove(path: string, signal: AbortSignal, ifVersion?: string): Promise<void> {
    const marker = this.#prefixOf(path);
    const below = await this.#firstKeys(path, signal);
    if (below.some((key) => key !== marker))
      throw new FileError("ENOTEMPTY", path, "it holds keys that are new, or that no path can name");
    await this.#bucket.delete(below.length > 0 ? marker : this.#keyOf(path), { path, signal }, ifVersion);
    // Keys may be allowed to delete objects but not to make them.
    await this.#keepFolder(dirname(path), signal).catch(ignoreDenial);
  }

  /** A folder without a marker would vanish with its last key. */
  async #keepFolder(path: string, signal: AbortSignal): Promise<void> {
    if (path !== "/" && (await this.#firstKeys(path, signal)).length === 0) await this.mkdir(path, signal);
  }

  /** Two are enough to tell a missing folder, an empty one and a full one apart. */
  async #firstKeys(path: string, signal: AbortSignal): Promise<string[]> {
    const keys: string[] = [];
    for await (const { key } of this.#bucket.list(this.#prefixOf(path), 2, { path, signal }))
      if (keys.push(key) === 2) break;
    return keys;
  }

  #keyOf(path: string): string {
    const names = segmentsOf(path);
    // A URL would resolve a `..`, and so reach outside the prefix.
    if (!names.every(isPathSegment)) throw new FileError("EINVAL", path, "no key has this path");
    return [...this.#rootFolders, ...names].join("/");
  }

  #prefixOf(path: string): string {
    const key = this.#keyOf(path);
    return key && `${key}/`;
  }
}
