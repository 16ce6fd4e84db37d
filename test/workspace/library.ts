// For test/integration, whose own package.json keeps it from importing the library by name.

export { CLISpec, DiskResource, RedisResource, S3Resource, Workspace } from "belay";
