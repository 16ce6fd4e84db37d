// For test/integration, whose own package.json keeps it from importing the library by name.

export { CLISpec, RedisResource, S3Resource } from "belay";
