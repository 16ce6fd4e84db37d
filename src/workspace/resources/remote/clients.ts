// These load at first use, so that they stay out of the bundle of a program that mounts none.

export { hostPath } from "../config.ts";
export { HTTPFiles } from "../http/files.ts";
export { S3Files } from "../s3/files.ts";
export { postgresConfig, sqliteConfig } from "../sql/config.ts";
export { DatabaseFiles } from "../sql/files.ts";
export { Postgres } from "../sql/postgres.ts";
export { sqlSpec } from "../sql/program.ts";
export { SQLite } from "../sql/sqlite.ts";
export { SSHFiles } from "../ssh/files.ts";
