import { randomUUID } from "node:crypto";
import { basename, dirname, join } from "node:path/posix";
import { RESP_TYPES, WatchError } from "@redis/client";
import { isObject, type JsonObject, parseJson } from "../../../core/formats/json.ts";
import { createQueue } from "../../../core/queue.ts";
import type { ByteRange, Entry, FileInfo, Pieces } from "../../../program/doors.ts";
import { NEVER } from "../bulk.ts";
import { inBatches, inGrowingPieces } from "../pieces.ts";
import { changedMeanwhile, checkSize, FileError, isPathSegment } from "../resource.ts";
import { redisConfig } from "./config.ts";
import { type Client, RedisConnection } from "./connection.ts";

// The stored layout, after the prefix:
//   version      a string, LAYOUT_VERSION
//   file:PATH    a string, the file's bytes
//   folder:PATH  a hash, from each name in the folder to JSON with its `kind`, `modifiedMs` and an `id` of its last change
//   draft:ID     a string, the start of a file that is being written
const LAYOUT_VERSION = "1";
const DEFAULT_PREFIX = "belay:";
const PIECE_BYTES = 4 * 2 ** 20;
const DRAFT_SECONDS = 3600;

type Kind = "file" | "directory";

const encodeInfo = (kind: Kind) => JSON.stringify({ kind, modifiedMs: Date.now(), id: randomUUID() });

function decodeInfo(text: string, path: string): FileInfo {
  const info = parseJson(text);
  if (!isObject(info) || (info.kind !== "file" && info.kind !== "directory"))
    throw new FileError("EIO", path, 'its entry in Redis is not one that Belay writes. Check "prefix"');
  return { kind: info.kind, modifiedMs: typeof info.modifiedMs === "number" ? info.modifiedMs : undefined };
}

/** Files and folders as Redis keys. Each change is one transaction. */
export class RedisFiles {
  readonly #prefix: string;
  readonly #queue = createQueue();
  readonly #connection: RedisConnection;

  constructor(given: JsonObject, where: string) {
    const { url, prefix = DEFAULT_PREFIX } = redisConfig(given, where);
    this.#prefix = prefix;
    this.#connection = new RedisConnection(url, (client) => this.#checkVersion(client));
  }

  list(path: string, signal: AbortSignal): Promise<Entry[] | undefined> {
    return this.#connection.use(path, signal, async (client) => {
      if (path !== "/" && (await this.#find(client, path))?.kind !== "directory") return undefined;
      // As a Map, because an object would lose a file named `__proto__`.
      const fields = await client.withTypeMapping({ [RESP_TYPES.MAP]: Map }).hGetAll(this.#folderKey(path));
      const entries = [...fields]
        .filter(([name]) => isPathSegment(name))
        .map(async ([name, text]) => ({ name, ...(await this.#describe(client, join(path, name), text)) }));
      return Promise.all(entries);
    });
  }

  stat(path: string, signal: AbortSignal): Promise<FileInfo | undefined> {
    return this.#connection.use(path, signal, (client) => this.#find(client, path));
  }

  read(path: string, signal: AbortSignal): Promise<Uint8Array | undefined> {
    return this.#connection.use(path, signal, async (client) => {
      const key = this.#fileKey(path);
      checkSize(await client.strLen(key), path);
      return (await client.withTypeMapping({ [RESP_TYPES.BLOB_STRING]: Buffer }).get(key)) ?? undefined;
    });
  }

  /** It fails if the file changes between two pieces. */
  readStream(path: string, range: ByteRange, signal: AbortSignal): Pieces {
    let first: unknown;
    return inGrowingPieces(range, PIECE_BYTES, (offset, length) =>
      this.#connection.use(path, signal, async (client) => {
        const bytes = client.withTypeMapping({ [RESP_TYPES.BLOB_STRING]: Buffer });
        const [before, piece, after] = await Promise.all([
          this.#entry(client, path),
          bytes.getRange(this.#fileKey(path), offset, offset + length - 1),
          this.#entry(client, path),
        ]);
        first ??= before;
        if (first === null) throw new FileError("ENOENT", path);
        if (after !== first) throw changedMeanwhile(path);
        return piece ?? new Uint8Array();
      }),
    );
  }

  version(path: string, signal: AbortSignal): Promise<string | undefined> {
    return this.#connection.use(
      path,
      signal,
      async (client) => (await this.#entry(client, path)) ?? undefined,
    );
  }

  write(path: string, content: Uint8Array, signal: AbortSignal, ifVersion?: string): Promise<void> {
    return this.#change(path, signal, ifVersion, async (client) => {
      const key = this.#fileKey(path);
      // This fails at another client's value of another type, which SET would destroy.
      await client.strLen(key);
      await this.#enter(client, path, "file").set(key, Buffer.from(content)).exec();
    });
  }

  /** A long file gathers under a key of its own, which expires if this process dies. */
  async writeStream(path: string, pieces: Pieces, signal: AbortSignal, ifVersion?: string): Promise<void> {
    const [key, draft] = [this.#fileKey(path), `${this.#prefix}draft:${randomUUID()}`];
    let size = 0;
    try {
      for await (const batch of inBatches(pieces, () => PIECE_BYTES)) {
        if (size === 0 && batch.length < PIECE_BYTES) return await this.write(path, batch, signal, ifVersion);
        size += batch.length;
        await this.#change(path, signal, undefined, async (client) => {
          const [stored] = await client
            .multi()
            .append(draft, Buffer.from(batch))
            .expire(draft, DRAFT_SECONDS)
            .exec();
          if (Number(stored) !== size) throw new FileError("EIO", path, "Redis dropped the start of it");
        });
      }
      if (size === 0) return await this.write(path, new Uint8Array(), signal, ifVersion);
      await this.#change(path, signal, ifVersion, async (client) => {
        await client.strLen(key);
        await this.#enter(client, path, "file").rename(draft, key).persist(key).exec();
      });
    } catch (error) {
      if (size > 0) await this.#connection.use(path, NEVER, (client) => client.del(draft)).catch(() => {});
      throw error;
    }
  }

  append(path: string, content: Uint8Array, signal: AbortSignal): Promise<void> {
    return this.#change(path, signal, undefined, async (client) => {
      const key = this.#fileKey(path);
      await client.strLen(key);
      await this.#enter(client, path, "file").append(key, Buffer.from(content)).exec();
    });
  }

  mkdir(path: string, signal: AbortSignal): Promise<void> {
    return this.#change(path, signal, undefined, async (client) => {
      // This fails at a value of another type, which would make a folder that cannot be listed or removed.
      await client.hLen(this.#folderKey(path));
      await this.#enter(client, path, "directory").exec();
    });
  }

  remove(path: string, signal: AbortSignal, ifVersion?: string): Promise<void> {
    return this.#change(path, signal, ifVersion, async (client) => {
      // The caller may have judged by a cached listing.
      if (await client.exists(this.#folderKey(path)))
        throw new FileError("ENOTEMPTY", path, "another client has written to it");
      await client
        .multi()
        .hDel(this.#folderKey(dirname(path)), basename(path))
        .del(this.#fileKey(path))
        .exec();
    });
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  /** Runs a transaction. They take turns, because each ends the watch of every other on the connection. */
  #change(
    path: string,
    signal: AbortSignal,
    ifVersion: string | undefined,
    work: (client: Client) => Promise<void>,
  ) {
    const checked = async (client: Client) => {
      await client.watch(this.#fileKey(path));
      try {
        if ((await this.#entry(client, path)) !== ifVersion) throw changedMeanwhile(path);
        await work(client);
      } catch (error) {
        await client.unwatch();
        throw error instanceof WatchError ? changedMeanwhile(path) : error;
      }
    };
    return this.#queue(
      () => this.#connection.use(path, signal, ifVersion === undefined ? work : checked),
      signal,
    );
  }

  #entry(client: Client, path: string): Promise<string | null> {
    return client.hGet(this.#folderKey(dirname(path)), basename(path));
  }

  /** Begins a transaction that enters `path` in its folder. */
  #enter(client: Client, path: string, kind: Kind) {
    const transaction = client.multi().setNX(this.#versionKey(), LAYOUT_VERSION);
    // If another client has just removed a folder above, nothing would lead to the new entry.
    for (let folder = dirname(path); folder !== dirname(folder); folder = dirname(folder))
      transaction.hSetNX(this.#folderKey(dirname(folder)), basename(folder), encodeInfo("directory"));
    return transaction.hSet(this.#folderKey(dirname(path)), basename(path), encodeInfo(kind));
  }

  async #find(client: Client, path: string): Promise<FileInfo | undefined> {
    const text = await this.#entry(client, path);
    return text === null ? undefined : this.#describe(client, path, text);
  }

  /** The size is asked for and not stored, so that appends by several clients cannot make it wrong. */
  async #describe(client: Client, path: string, text: string): Promise<FileInfo> {
    const info = decodeInfo(text, path);
    return info.kind === "file" ? { ...info, size: await client.strLen(this.#fileKey(path)) } : info;
  }

  async #checkVersion(client: Client): Promise<void> {
    const version = await client.get(this.#versionKey());
    if (version !== null && version !== LAYOUT_VERSION)
      throw new Error(
        `the key ${this.#versionKey()} names a layout that this version cannot read. Update Belay, or change "prefix"`,
      );
  }

  #versionKey(): string {
    return `${this.#prefix}version`;
  }

  #fileKey(path: string): string {
    return `${this.#prefix}file:${path}`;
  }

  #folderKey(path: string): string {
    return `${this.#prefix}folder:${path}`;
  }
}
