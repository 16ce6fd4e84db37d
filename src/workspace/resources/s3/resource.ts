import type { JsonObject } from "../../../core/formats/json.ts";
import { WritableRemoteResource } from "../remote/resource.ts";
import { keysAmong, remoteContext } from "../remote/setup.ts";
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
export class S3Resource extends WritableRemoteResource<S3Files> implements Resource {
  readonly kind = "s3";
  readonly secretKeys: readonly string[];

  constructor(
    readonly config: S3Config,
    context: Partial<ResourceContext> = {},
  ) {
    const remote = remoteContext("S3Resource", context);
    super(() => import("./files.ts").then(({ S3Files }) => new S3Files(config, remote)));
    this.secretKeys = keysAmong(config, ["accessKeyId", "secretAccessKey", "sessionToken"]);
  }
}

export async function s3FromConfig(config: JsonObject, context: ResourceContext): Promise<S3Resource> {
  return new S3Resource((await import("./config.ts")).s3Config(config, context.where), context);
}
