import { clients, WritableRemoteResource } from "../remote/resource.ts";
import { keysAmong, remoteContext } from "../remote/setup.ts";
import type { Resource, ResourceContext } from "../resource.ts";
import type { S3Files } from "./files.ts";
import type { S3Config } from "./types.ts";

/** A bucket of any S3-compatible store. The config is checked at first use. */
export class S3Resource extends WritableRemoteResource<S3Files> implements Resource {
  readonly kind = "s3";
  readonly usesHost: boolean;
  readonly secretKeys: readonly string[];

  constructor(
    readonly config: S3Config,
    context: Partial<ResourceContext> = {},
  ) {
    const remote = remoteContext("S3Resource", context);
    super(() => clients().then(({ S3Files }) => new S3Files(config, remote)));
    this.secretKeys = keysAmong(config, ["accessKeyId", "secretAccessKey", "sessionToken"]);
    this.usesHost = keysAmong(config, ["profile", "credentials"]).length > 0;
  }

  async version(path: string, signal: AbortSignal): Promise<string | undefined> {
    return (await this.client()).version(path, signal);
  }

  async copyFrom(source: Resource, from: string, to: string, signal: AbortSignal, ifVersion?: string) {
    if (!(source instanceof S3Resource)) return false;
    await (await this.client()).copyFrom(await source.client(), from, to, signal, ifVersion);
    return true;
  }
}
