import { unescape as percentDecode } from "node:querystring";
import type { JsonObject } from "../../../core/json.ts";
import type { Entry, FileInfo } from "../../../program/doors.ts";
import type { Resource, ResourceContext } from "../resource.ts";
import type { RedisFiles } from "./files.ts";

export type RedisConfig = {
  /** `redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]` */
  url: string;
  /** Starts every key, so that several mounts can share a database. Default `belay:`. */
  prefix?: string;
};

/** A URL that cannot be parsed may hold a password anywhere. */
function secretsIn(url: string): string[] {
  if (!URL.canParse(url)) return [url];
  const { password } = new URL(url);
  return password ? [password, percentDecode(password)] : [];
}

/** Files and folders kept in a Redis database. The config is checked at first use. */
export class RedisResource implements Resource {
  readonly kind = "redis";
  readonly remote = true;
  readonly secretKeys: readonly string[];
  readonly secretValues: readonly string[];
  readonly #where: string;
  #files?: Promise<RedisFiles>;

  constructor(
    readonly config: RedisConfig,
    context: Partial<ResourceContext> = {},
  ) {
    this.secretValues = secretsIn(config.url);
    this.secretKeys = this.secretValues.length > 0 ? ["url"] : [];
    this.#where = context.where ?? "RedisResource";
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

  async append(path: string, content: Uint8Array, signal: AbortSignal): Promise<void> {
    return (await this.#load()).append(path, content, signal);
  }

  async mkdir(path: string, signal: AbortSignal): Promise<void> {
    return (await this.#load()).mkdir(path, signal);
  }

  async remove(path: string, signal: AbortSignal): Promise<void> {
    return (await this.#load()).remove(path, signal);
  }

  async close(): Promise<void> {
    // A config that was refused opened nothing.
    const files = await this.#files?.catch(() => undefined);
    await files?.close();
  }

  #load(): Promise<RedisFiles> {
    this.#files ??= import("./files.ts").then(({ RedisFiles }) => new RedisFiles(this.config, this.#where));
    return this.#files;
  }
}

export async function redisFromConfig(config: JsonObject, context: ResourceContext): Promise<RedisResource> {
  return new RedisResource((await import("./config.ts")).redisConfig(config, context.where), context);
}
