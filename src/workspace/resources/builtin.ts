import type { JsonObject } from "../../core/formats/json.ts";
import { folderConfig, hostPath, ramConfig } from "./config.ts";
import { DiskResource } from "./disk.ts";
import { httpConfig } from "./http/config.ts";
import { HTTPResource } from "./http/resource.ts";
import { OverlayResource } from "./overlay/overlay.ts";
import { RAMResource } from "./ram.ts";
import { redisConfig } from "./redis/config.ts";
import { RedisResource } from "./redis/resource.ts";
import type { ResourceContext, ResourceFactory } from "./resource.ts";
import { s3Config } from "./s3/config.ts";
import { S3Resource } from "./s3/resource.ts";
import { postgresConfig, sqliteConfig } from "./sql/config.ts";
import { PostgresResource, SQLiteResource } from "./sql/resource.ts";
import { sshConfig } from "./ssh/config.ts";
import { SSHResource } from "./ssh/resource.ts";

/** The absolute folder that a config's `root` names. */
export const rootOf = (config: JsonObject, context: ResourceContext): string =>
  hostPath(folderConfig(config, context.where).root, context);

/** Makes each built-in kind of resource from its config. */
export const FACTORIES = {
  ram: (config, { where }) => new RAMResource(ramConfig(config, where)),
  disk: (config, context) => new DiskResource({ root: rootOf(config, context) }, context.where),
  overlay: (config, context) => new OverlayResource({ root: rootOf(config, context) }, context.where),
  s3: (config, context) => new S3Resource(s3Config(config, context.where), context),
  redis: (config, context) => new RedisResource(redisConfig(config, context.where), context),
  http: (config, context) => new HTTPResource(httpConfig(config, context.where), context),
  postgres: (config, context) => new PostgresResource(postgresConfig(config, context.where), context),
  sqlite: (config, context) => new SQLiteResource(sqliteConfig(config, context.where), context),
  ssh: (config, context) => new SSHResource(sshConfig(config, context.where), context),
} satisfies Record<string, ResourceFactory>;
