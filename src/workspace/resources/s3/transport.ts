import { AwsV4Signer } from "aws4fetch";
import { digest } from "../../../core/digest.ts";
import type { Env } from "../../../core/host.ts";
import type { HttpResponse } from "../../../core/http/request.ts";
import { serviceUrl } from "../../../models/clouds/aws.ts";
import { sendWithRetries, shortText, succeeded } from "../remote/requests.ts";
import { changedMeanwhile, FileError } from "../resource.ts";
import { type Identity, identitySource } from "./identity.ts";
import { explainRefusal, parseRefusal, type S3Refusal } from "./refusal.ts";
import type { S3Config } from "./types.ts";

/** The first byte of the reply comes only after the whole upload or copy. */
const UPLOAD_TIMEOUT_MS = 600_000;

const RANGE_NOT_SATISFIABLE = 416;
const NOT_IMPLEMENTED = 501;

/** The file operation that a request serves. */
export interface BucketOperation {
  path: string;
  signal: AbortSignal;
}

/** What must be at a key for a request to act: an object with this ETag, or with null, none. */
export type Condition = string | null | undefined;

export type S3Headers = Record<string, string>;

export interface S3Request {
  method: "GET" | "HEAD" | "PUT" | "POST" | "DELETE";
  /** Absent in a request about the bucket itself. */
  key?: string;
  query?: Record<string, string>;
  headers?: S3Headers;
  body?: Uint8Array;
  condition?: Condition;
}

/** As the signature spells it, since some stores check it against the URL as it was sent. */
export function encode(text: string): string {
  return encodeURIComponent(text.toWellFormed()).replace(
    /[!'()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

export const encodeKey = (key: string): string => key.split("/").map(encode).join("/");

/** With no final slash. */
function bucketAddress({ bucket, endpoint, pathStyle }: S3Config, region: string): string {
  const { protocol, host, pathname } = new URL(endpoint ?? serviceUrl("s3", region));
  const base = pathname.replace(/\/$/, "");
  // AWS's certificate does not cover a host name with more dots, and a host name has no capitals.
  const inPath = pathStyle ?? (endpoint !== undefined || /[^a-z\d-]/.test(bucket));
  return inPath ? `${protocol}//${host}${base}/${bucket}` : `${protocol}//${bucket}.${host}${base}`;
}

function conditionHeaders(condition: Condition): S3Headers {
  if (condition === undefined) return {};
  return condition === null ? { "if-none-match": "*" } : { "if-match": condition };
}

function lostRace({ status, code }: S3Refusal, { condition }: S3Request): boolean {
  if (status === 412 || code === "ConditionalRequestConflict") return true;
  return typeof condition === "string" && code === "NoSuchKey";
}

/** Signs and sends a bucket's requests, and explains its refusals. */
export class Transport {
  readonly #env: Env;
  readonly #identity: ReturnType<typeof identitySource>;
  readonly #signingKeys = new Map<string, ArrayBuffer>();

  constructor(
    readonly config: S3Config,
    env: Env,
  ) {
    this.#env = env;
    this.#identity = identitySource(config, env);
  }

  /** Undefined if the key is missing, where that is an answer. Throws `ESTALE` if a condition does not hold. */
  async send(request: S3Request, operation: BucketOperation): Promise<HttpResponse | undefined> {
    const { method, key, body, condition } = request;
    const { path, signal } = operation;
    const identity = await this.#identity(path, signal);
    const url = this.#urlOf(request, identity);
    const headers = await this.#signedHeaders(url, request, identity);
    const stores = method === "PUT" || method === "POST";
    const isSlow = body?.length || request.headers?.["x-amz-copy-source"];
    const firstByteTimeoutMs = isSlow ? UPLOAD_TIMEOUT_MS : undefined;
    let mayHaveLanded = false;
    const response = await sendWithRetries(
      { method, url, headers, body, env: this.#env, signal, firstByteTimeoutMs },
      path,
      () => {
        mayHaveLanded = stores;
      },
    );
    if (succeeded(response) || response.status === RANGE_NOT_SATISFIABLE) return response;
    const refusal = parseRefusal(response, await shortText(response, signal));
    if (refusal.status === NOT_IMPLEMENTED && condition !== undefined)
      return this.#checkThenSend(request, operation);
    // The write that now stands in the way may be this one's own first attempt.
    if (lostRace(refusal, request) && mayHaveLanded)
      throw new FileError(
        "EIO",
        path,
        "the store's answer was lost, so this write may have landed. Check the file",
      );
    if (lostRace(refusal, request)) throw changedMeanwhile(path);
    if (key !== undefined && !stores && refusal.status === 404 && refusal.code !== "NoSuchBucket")
      return undefined;
    throw explainRefusal(refusal, this.config.bucket, identity, path);
  }

  /** The text of a short reply. A copy or an upload may report its failure there, after a status of 200. */
  async exchange(request: S3Request, operation: BucketOperation): Promise<{ text: string; etag?: string }> {
    const { path, signal } = operation;
    const response = await this.send(request, operation);
    if (!response) return { text: "" };
    const text = await shortText(response, signal);
    const refusal = parseRefusal(response, text);
    if (!refusal.code) return { text, etag: response.headers.etag };
    if (refusal.code === "PreconditionFailed" || lostRace(refusal, request)) throw changedMeanwhile(path);
    throw explainRefusal(refusal, this.config.bucket, await this.#identity(path, signal), path);
  }

  /** The nearest that a store without conditional requests allows. */
  async #checkThenSend({ condition, ...request }: S3Request, operation: BucketOperation) {
    const { etag = null } = await this.exchange({ method: "HEAD", key: request.key }, operation);
    if (etag !== condition) throw changedMeanwhile(operation.path);
    return this.send(request, operation);
  }

  #urlOf({ key, query = {} }: S3Request, { region }: Identity): URL {
    const path = key === undefined ? "" : `/${encodeKey(key)}`;
    const pairs = Object.entries(query).map(([name, value]) => `${name}=${encode(value)}`);
    return Object.assign(new URL(bucketAddress(this.config, region) + path), { search: pairs.join("&") });
  }

  async #signedHeaders(url: URL, request: S3Request, { keys, region }: Identity): Promise<S3Headers> {
    const headers = { ...request.headers, ...conditionHeaders(request.condition) };
    if (!keys) return headers;
    const signer = new AwsV4Signer({
      method: request.method,
      url: url.href,
      // With the body's hash signed, the store refuses an upload that was damaged on the way.
      headers: { ...headers, "x-amz-content-sha256": digest(request.body ?? "") },
      service: "s3",
      region,
      ...keys,
      cache: this.#signingKeys,
    });
    return Object.fromEntries((await signer.sign()).headers);
  }
}
