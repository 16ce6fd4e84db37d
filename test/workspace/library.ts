// For test/integration, whose own package.json keeps it from importing the library by name.

export {
  CLISpec,
  DiskResource,
  longRunning,
  OverlayResource,
  PostgresResource,
  RAMResource,
  RedisResource,
  S3Resource,
  SQLiteResource,
  SSHResource,
  Workspace,
} from "belay";
