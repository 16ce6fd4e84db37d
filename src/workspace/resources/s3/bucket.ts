import { AwsV4Signer } from "aws4fetch";
import { digest } from "../../../core/digest.ts";
import type { Env } from "../../../core/host.ts";
import type { HttpResponse } from "../../../core/http/request.ts";
import type { FileInfo } from "../../../program/doors.ts";
import { sendWithRetries, shortText, succeeded, wholeBody } from "../remote/requests.ts";
import { FileError } from "../resource.ts";
import { type ListedObject, objectInfo, parseListing } from "./listing.ts";
import { DEFAULT_REGION, explainRefusal, parseRefusal } from "./refusal.ts";
import type { S3Config } from "./types.ts";

/** The first byte of the reply comes only after the whole upload. */
const UPLOAD_TIMEOUT_MS = 600_000;

/** The file operation that a request serves. */
export interface BucketOperation {
  path: string;
  signal: AbortSignal;
}

interface S3Request {
  method: "GET" | "HEAD" | "PUT" | "DELETE";
  /** Absent in a request about the bucket itself. */
  key?: string;
  query?: Record<string, string>;
  body?: Uint8Array;
}

/** As the signature spells it, since some stores check it against the URL as it was sent. */
function encode(text: string): string {
  return encodeURIComponent(text.toWellFormed()).replace(
    /[!'()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

/** With no final slash. */
function bucketAddress({ bucket, endpoint, region = DEFAULT_REGION, pathStyle }: S3Config): string {
  const domain = region.startsWith("cn-") ? "amazonaws.com.cn" : "amazonaws.com";
  const { protocol, host, pathname } = new URL(endpoint ?? `https://s3.${region}.${domain}`);
  const base = pathname.replace(/\/$/, "");
  // AWS's certificate does not cover a host name with more dots, and a host name has no capitals.
  const inPath = pathStyle ?? (endpoint !== undefined || /[^a-z\d-]/.test(bucket));
  return inPath ? `${protocol}//${host}${base}/${bucket}` : `${protocol}//${bucket}.${host}${base}`;
}

/** The five calls of the S3 API that a mount needs. It knows keys, and nothing of folders. */
export class Bucket {
  readonly #config: S3Config;
  readonly #env: Env;
  readonly #signingKeys = new Map<string, ArrayBuffer>();

  constructor(config: S3Config, env: Env) {
    this.#config = config;
    this.#env = env;
  }

  async head(key: string, operation: BucketOperation): Promise<FileInfo | undefined> {
    const response = await this.#send({ method: "HEAD", key }, operation);
    if (!response) return undefined;
    await finish(response, operation);
    return objectInfo(response.headers["content-length"], response.headers["last-modified"]);
  }

  async get(key: string, operation: BucketOperation): Promise<Uint8Array | undefined> {
    const response = await this.#send({ method: "GET", key }, operation);
    return response && wholeBody(response, operation.path);
  }

  async put(key: string, body: Uint8Array, operation: BucketOperation): Promise<void> {
    await finish(await this.#send({ method: "PUT", key, body }, operation), operation);
  }

  async delete(key: string, operation: BucketOperation): Promise<void> {
    await finish(await this.#send({ method: "DELETE", key }, operation), operation);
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
      new FileError("EIO", operation.path, `bucket '${this.#config.bucket}' ${problem}`);
    const tokens = new Set<string>();
    while (true) {
      const response = await this.#send({ method: "GET", query }, operation);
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

  /** Undefined if the key is missing, where that is an answer. */
  async #send(request: S3Request, { path, signal }: BucketOperation): Promise<HttpResponse | undefined> {
    const { method, key, body } = request;
    const url = this.#urlOf(request);
    const headers = await this.#signedHeaders(url, request);
    const firstByteTimeoutMs = body?.length ? UPLOAD_TIMEOUT_MS : undefined;
    const env = this.#env;
    const response = await sendWithRetries(
      { method, url, headers, body, env, signal, firstByteTimeoutMs },
      path,
    );
    if (succeeded(response)) return response;
    const refusal = parseRefusal(response, await shortText(response, signal));
    const mayBeMissing = key !== undefined && method !== "PUT";
    if (mayBeMissing && refusal.status === 404 && refusal.code !== "NoSuchBucket") return undefined;
    throw explainRefusal(refusal, this.#config, path);
  }

  #urlOf({ key, query = {} }: S3Request): URL {
    const path = key === undefined ? "" : `/${key.split("/").map(encode).join("/")}`;
    const pairs = Object.entries(query).map(([name, value]) => `${name}=${encode(value)}`);
    return Object.assign(new URL(bucketAddress(this.#config) + path), { search: pairs.join("&") });
  }

  async #signedHeaders(url: URL, { method, body }: S3Request): Promise<Record<string, string>> {
    const { accessKeyId, secretAccessKey, sessionToken, region = DEFAULT_REGION } = this.#config;
    if (!accessKeyId || !secretAccessKey) return {};
    const signer = new AwsV4Signer({
      method,
      url: url.href,
      // With the body's hash signed, the store refuses an upload that was damaged on the way.
      headers: { "x-amz-content-sha256": digest(body ?? "") },
      service: "s3",
      region,
      accessKeyId,
      secretAccessKey,
      sessionToken,
      cache: this.#signingKeys,
    });
    return Object.fromEntries((await signer.sign()).headers);
  }
}

/** Reads a reply to its end, which frees its connection for the next request. */
async function finish(response: HttpResponse | undefined, { signal }: BucketOperation): Promise<void> {
  if (response) await shortText(response, signal);
}
