import { resolve } from "node:path";
import type { ByteRange, Pieces } from "../../../program/doors.ts";
import { clients, RemoteResource } from "../remote/resource.ts";
import { passwordsIn, remoteContext } from "../remote/setup.ts";
import type { Resource, ResourceContext } from "../resource.ts";
import type { Database } from "./database.ts";
import type { DatabaseFiles } from "./files.ts";
import type { PostgresConfig, SQLiteConfig } from "./types.ts";

/** A database's schemas, tables and rows, as files that can only be read. The `sql` program queries and changes it. */
export abstract class DatabaseResource extends RemoteResource<DatabaseFiles> {
  /** SQLite's file is this machine's, and PostgreSQL's driver reads its password file and certificates. */
  readonly usesHost = true;
  abstract readonly config: { production?: boolean };

  async *readStream(path: string, range: ByteRange, signal: AbortSignal): Pieces {
    yield* (await this.client()).readStream(path, range, signal);
  }

  async database(): Promise<Database> {
    return (await this.client()).database;
  }
}

/** The config is checked at first use. */
export class PostgresResource extends DatabaseResource implements Resource {
  readonly kind = "postgres";
  readonly secretKeys: readonly string[];
  readonly secretValues: readonly string[];

  constructor(
    readonly config: PostgresConfig,
    context: Partial<ResourceContext> = {},
  ) {
    const { where, env } = remoteContext("PostgresResource", context);
    super(async () => {
      const { DatabaseFiles, Postgres, postgresConfig } = await clients();
      const { url, pageSize } = postgresConfig(config, where);
      return new DatabaseFiles(new Postgres(url, env), pageSize);
    });
    this.secretValues = passwordsIn(config.url);
    this.secretKeys = this.secretValues.length > 0 ? ["url"] : [];
  }
}

/** The config is checked at first use. */
export class SQLiteResource extends DatabaseResource implements Resource {
  readonly kind = "sqlite";

  constructor(
    readonly config: SQLiteConfig,
    context: Partial<ResourceContext> = {},
  ) {
    const { where, env } = remoteContext("SQLiteResource", context);
    const folder = resolve(context.folder ?? ".");
    super(async () => {
      const { DatabaseFiles, SQLite, sqliteConfig, hostPath } = await clients();
      const { path, pageSize } = sqliteConfig(config, where);
      return new DatabaseFiles(new SQLite(hostPath(path, { folder, env }), env), pageSize);
    });
  }
}
