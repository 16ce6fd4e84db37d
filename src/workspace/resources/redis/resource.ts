import { WritableRemoteResource } from "../remote/resource.ts";
import { passwordsIn } from "../remote/setup.ts";
import type { Resource, ResourceContext } from "../resource.ts";
import type { RedisFiles } from "./files.ts";
import type { RedisConfig } from "./types.ts";

/** Files and folders kept in a Redis database. The config is checked at first use. */
export class RedisResource extends WritableRemoteResource<RedisFiles> implements Resource {
  readonly kind = "redis";
  readonly secretKeys: readonly string[];
  readonly secretValues: readonly string[];

  constructor(
    readonly config: RedisConfig,
    { where = "RedisResource" }: Partial<ResourceContext> = {},
  ) {
    super(() => import("./files.ts").then(({ RedisFiles }) => new RedisFiles(config, where)));
    this.secretValues = passwordsIn(config.url);
    this.secretKeys = this.secretValues.length > 0 ? ["url"] : [];
  }

  async version(path: string, signal: AbortSignal): Promise<string | undefined> {
    return (await this.client()).version(path, signal);
  }
}
