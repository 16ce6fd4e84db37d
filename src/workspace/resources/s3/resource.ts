import { WritableRemoteResource } from "../remote/resource.ts";
import { keysAmong, remoteContext } from "../remote/setup.ts";
import type { Resource, ResourceContext } from "../resource.ts";
import type { S3Files } from "./files.ts";
import type { S3Config } from "./types.ts";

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
