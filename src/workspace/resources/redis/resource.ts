import { unescape as percentDecode } from "node:querystring";
import { WritableRemoteResource } from "../remote/resource.ts";
import type { Resource, ResourceContext } from "../resource.ts";
import type { RedisFiles } from "./files.ts";
import type { RedisConfig } from "./types.ts";

/** A URL that cannot be parsed may hold a password anywhere. */
function secretsIn(url: string): string[] {
  if (!URL.canParse(url)) return [url];
  const { password } = new URL(url);
  return password ? [password, percentDecode(password)] : [];
}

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
    this.secretValues = secretsIn(config.url);
    this.secretKeys = this.secretValues.length > 0 ? ["url"] : [];
  }

  async version(path: string, signal: AbortSignal): Promise<string | undefined> {
    return (await this.client()).version(path, signal);
  }
}
