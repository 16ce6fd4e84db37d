import type { JsonObject } from "../../../core/json.ts";
import type { Entry, FileInfo } from "../../../program/doors.ts";
import { keysAmong, type RemoteContext, remoteContext } from "../remote/setup.ts";
import type { Resource, ResourceContext } from "../resource.ts";
import type { S3Files } from "./files.ts";

export type S3Config = {
  bucket: string;
  /** The folder of the bucket that the mount shows. Default: all of it. */
  prefix?: string;
  /** Default `us-east-1`. */
  region?: string;
  /** The URL of a store other than AWS. */
  endpoint?: string;
  /** Puts the bucket in the URL's path, not its host. Default: with an `endpoint`, or a dot in the bucket's name. */
  pathStyle?: boolean;
  /** Without keys, requests are unsigned. None is ever taken from the environment. */
  accessKeyId?: string;
  secretAccessKey?: string;
  sessionToken?: string;
};

/** A bucket of any S3-compatible store. The config is checked at first use. */
export class S3Resource implements Resource {
  readonly kind = "s3";
  readonly remote = true;
  readonly secretKeys: readonly string[];
  readonly #context: RemoteContext;
  #files?: Promise<S3Files>;

  constructor(
    readonly config: S3Config,
    context: Partial<ResourceContext> = {},
  ) {
    this.secretKeys = keysAmong(config, ["accessKeyId", "secretAccessKey", "sessionToken"]);
    this.#context = remoteContext("S3Resource", context);
  }

  async list(path: string, signal: AbortSignal): Promise<Entry[] | undefined> {
    return (await this.#load()).list(path, signal);
  }

  async stat(path: string, signal: AbortSignal): Promise<FileInfo | undefined> {
    return (await this.#load()).stat(path, signal);
  }

  async read(path: string, signal: AbortSignal): Promise<Uint8Array | undefined> {
    return (await this.#load()).read(path, signal);
  }

  async write(path: string, content: Uint8Array, signal: AbortSignal): Promise<void> {
    return (await this.#load()).write(path, content, signal);
  }

  async mkdir(path: string, signal: AbortSignal): Promise<void> {
    return (await this.#load()).mkdir(path, signal);
  }

  async remove(path: string, signal: AbortSignal): Promise<void> {
    return (await this.#load()).remove(path, signal);
  }

  #load(): Promise<S3Files> {
    this.#files ??= import("./files.ts").then(({ S3Files }) => new S3Files(this.config, this.#context));
    return this.#files;
  }
}

export async function s3FromConfig(config: JsonObject, context: ResourceContext): Promise<S3Resource> {
  return new S3Resource((await import("./config.ts")).s3Config(config, context.where), context);
}
