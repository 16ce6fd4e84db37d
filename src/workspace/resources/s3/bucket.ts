import { sleep } from "../../../core/abort.ts";
import { errorCode } from "../../../core/errors.ts";
import type { Env } from "../../../core/host.ts";
import type { HttpResponse } from "../../../core/http/request.ts";
import type { ByteRange, FileInfo, Pieces } from "../../../program/doors.ts";
import { inBatches, inGrowingPieces, within } from "../pieces.ts";
import { bodyPieces, shortText, wholeBody } from "../remote/requests.ts";
import { FileError } from "../resource.ts";
import { type ListedObject, objectInfo, parseListing } from "./listing.ts";
import { type Destination, PART_BYTES, type Part, partBytes, uploadInParts } from "./multipart.ts";
import {
  type BucketOperation,
  type Condition,
  encode,
  encodeKey,
  type S3Headers,
  Transport,
} from "./transport.ts";
import type { S3Config } from "./types.ts";
import { childrenNamed, rootNamed, textOf } from "./xml.ts";

/** The most that one request may copy. */
const MAX_COPY_BYTES = 5 * 2 ** 30;

const APPEND_ATTEMPTS = 30;
const MAX_APPEND_DELAY_MS = 1000;

/** The headers that are stored with an object, and sent to store them again. */
const METADATA =
  /^(content-(type|encoding|language|disposition)|cache-control|expires|x-amz-(meta-.*|storage-class|website-redirect-location|server-side-encryption(-aws-kms-key-id|-bucket-key-enabled)?))$/;

export interface StoredObject {
  key: string;
  info: FileInfo;
  etag?: string;
  metadata: S3Headers;
  hasTags: boolean;
}

function describe(key: string, { headers }: HttpResponse): StoredObject {
  const kept = Object.entries(headers).filter(([name]) => METADATA.test(name));
  return {
    key,
    info: objectInfo(headers["content-length"], headers["last-modified"]),
    etag: headers.etag,
    metadata: Object.fromEntries(kept.map(([name, value]) => [name, String(value)])),
    hasTags: Number(headers["x-amz-tagging-count"]) > 0,
  };
}

/** The objects of a bucket. It knows keys, and nothing of folders. */
export class Bucket {
  readonly #transport: Transport;

  constructor(config: S3Config, env: Env) {
    this.#transport = new Transport(config, env);
  }

  async head(key: string, operation: BucketOperation): Promise<StoredObject | undefined> {
    const response = await this.#transport.send({ method: "HEAD", key }, operation);
    if (!response) return undefined;
    // A reply that is read to its end frees its connection for the next request.
    await shortText(response, operation.signal);
    return describe(key, response);
  }

  async get(key: string, operation: BucketOperation): Promise<Uint8Array | undefined> {
    const response = await this.#transport.send({ method: "GET", key }, operation);
    return response && wholeBody(response, operation.path);
  }

  /** Each piece is a request of its own, so that a slow reader holds no connection. All are of one version. */
  async *getRange(key: string, range: ByteRange, operation: BucketOperation, version?: string): Pieces {
    const { path, signal } = operation;
    let etag = version;
    let unranged: HttpResponse | undefined;
    let reached = 0;
    yield* inGrowingPieces(range, PART_BYTES, async (offset, length) => {
      const headers = { range: `bytes=${offset}-${offset + length - 1}` };
      const response = await this.#transport.send(
        { method: "GET", key, headers, condition: etag },
        operation,
      );
      if (!response) throw new FileError("ENOENT", path);
      etag ??= response.headers.etag;
      reached = offset;
      if (response.status === 206) return wholeBody(response, path);
      if (response.status === 200) unranged = response;
      else await shortText(response, signal);
      return new Uint8Array();
    });
    // A store may answer with the whole object.
    if (unranged) yield* within(bodyPieces(unranged, path), { ...range, start: reached });
  }

  async put(destination: Destination, pieces: Pieces, operation: BucketOperation): Promise<void> {
    const batches = inBatches(pieces, partBytes)[Symbol.asyncIterator]();
    try {
      const body: Uint8Array = (await batches.next()).value ?? new Uint8Array();
      if (body.length < PART_BYTES) return await this.putWhole(destination, body, operation);
      async function* parts(): AsyncGenerator<Part> {
        yield { body };
        for (let next = await batches.next(); !next.done; next = await batches.next())
          yield { body: next.value };
      }
      await uploadInParts(this.#transport, destination, parts(), operation);
    } finally {
      await batches.return?.();
    }
  }

  async putWhole(destination: Destination, body: Uint8Array, operation: BucketOperation): Promise<void> {
    await this.#transport.exchange({ method: "PUT", ...destination, body }, operation);
  }

  /** S3 cannot add to an object, so it is written anew, and again for as long as another writer comes first. */
  async append(key: string, content: Uint8Array, operation: BucketOperation): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#appendOnce(key, content, operation);
      } catch (error) {
        if (errorCode(error) !== "ESTALE" || attempt === APPEND_ATTEMPTS) throw error;
      }
      await sleep(Math.random() * Math.min(10 * 2 ** attempt, MAX_APPEND_DELAY_MS), operation.signal);
    }
  }

  /** The bytes stay in the store if both buckets are reached in the same way, and pass through here otherwise. */
  async copy(
    source: Bucket,
    object: StoredObject,
    key: string,
    condition: Condition,
    operation: BucketOperation,
  ) {
    const { size = 0 } = object.info;
    if (this.#sharesStoreWith(source) && size <= MAX_COPY_BYTES) {
      // The store copies the rest of the metadata, and the tags, by itself.
      const storage = Object.entries(object.metadata).filter(([name]) => /^x-amz-(?!meta-)/.test(name));
      const headers = { ...Object.fromEntries(storage), "x-amz-copy-source": source.#nameOf(object) };
      const { text } = await this.#transport.exchange({ method: "PUT", key, headers, condition }, operation);
      if (rootNamed("CopyObjectResult", text)) return;
      throw new FileError("EIO", operation.path, "the store did not confirm the copy");
    }
    const destination = { key, condition, headers: await source.headersOf(object, operation) };
    if (this.#sharesStoreWith(source))
      return uploadInParts(this.#transport, destination, source.#asParts(object), operation);
    // Another store has other classes of storage, and other keys to encrypt with.
    const portable = Object.entries(destination.headers).filter(([name]) => !/^x-amz-s/.test(name));
    const pieces = source.getRange(object.key, {}, operation, object.etag);
    await this.put({ ...destination, headers: Object.fromEntries(portable) }, pieces, operation);
  }

  async delete(key: string, operation: BucketOperation, condition?: string): Promise<void> {
    await this.#transport.exchange({ method: "DELETE", key, condition }, operation);
  }

  /** The headers that give a new object the metadata and tags of this one. */
  async headersOf({ key, metadata, hasTags }: StoredObject, operation: BucketOperation): Promise<S3Headers> {
    if (!hasTags) return metadata;
    const { text } = await this.#transport.exchange(
      { method: "GET", key, query: { tagging: "" } },
      operation,
    );
    const tags = childrenNamed("Tag", childrenNamed("TagSet", rootNamed("Tagging", text))[0]);
    const pairs = tags.map((tag) =>
      ["Key", "Value"].map((name) => encode(textOf(name, tag) ?? "")).join("="),
    );
    return { ...metadata, "x-amz-tagging": pairs.join("&") };
  }

  /** What is directly below a prefix. Each page is fetched when it is reached. */
  async *list(prefix: string, pageSize: number, operation: BucketOperation): AsyncGenerator<ListedObject> {
    const query: Record<string, string> = {
      "list-type": "2",
      // XML cannot hold every character that a key can.
      "encoding-type": "url",
      "max-keys": String(pageSize),
      delimiter: "/",
      prefix,
    };
    const fault = (problem: string) =>
      new FileError("EIO", operation.path, `bucket '${this.#transport.config.bucket}' ${problem}`);
    const tokens = new Set<string>();
    while (true) {
      const response = await this.#transport.send({ method: "GET", query }, operation);
      const page = response && parseListing(String(await wholeBody(response, operation.path)));
      if (!page) throw fault('did not answer with an S3 listing. Check "endpoint" and "pathStyle"');
      yield* page.items;
      if (!page.truncated) return;
      if (!page.nextToken || tokens.has(page.nextToken))
        throw fault("cut a listing short, and gave no new token to go on with");
      tokens.add(page.nextToken);
      query["continuation-token"] = page.nextToken;
    }
  }

  async #appendOnce(key: string, content: Uint8Array, operation: BucketOperation): Promise<void> {
    const response = await this.#transport.send({ method: "GET", key }, operation);
    if (!response) return this.putWhole({ key, headers: {}, condition: null }, content, operation);
    const object = describe(key, response);
    const isLarge = (object.info.size ?? 0) > PART_BYTES;
    if (isLarge) response.discard();
    const before = isLarge ? undefined : await wholeBody(response, operation.path);
    const destination = { key, headers: await this.headersOf(object, operation), condition: object.etag };
    if (before) return this.putWhole(destination, Buffer.concat([before, content]), operation);
    await uploadInParts(
      this.#transport,
      destination,
      [...this.#asParts(object), { body: content }],
      operation,
    );
  }

  #sharesStoreWith(other: Bucket): boolean {
    const [mine, theirs] = [this.#transport.config, other.#transport.config];
    const fields = ["endpoint", "accessKeyId", "profile", "credentials", "roleArn"] as const;
    return fields.every((field) => mine[field] === theirs[field]);
  }

  #nameOf({ key }: StoredObject): string {
    return `/${this.#transport.config.bucket}/${encodeKey(key)}`;
  }

  /** Of about one size, since a part that is not the last may not be small. */
  #asParts(object: StoredObject): Part[] {
    const { size = 0 } = object.info;
    const count = Math.ceil(size / MAX_COPY_BYTES);
    const sameVersion = object.etag ? { "x-amz-copy-source-if-match": object.etag } : undefined;
    const step = Math.ceil(size / count);
    return Array.from({ length: count }, (_, index) => {
      const range = `bytes=${index * step}-${Math.min(size, (index + 1) * step) - 1}`;
      return {
        headers: {
          "x-amz-copy-source": this.#nameOf(object),
          ...sameVersion,
          "x-amz-copy-source-range": range,
        },
      };
    });
  }
}
