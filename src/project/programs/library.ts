// What a program file gets from `belay`: all of it but `loadWorkspace`, which loads such files.

export { CLIError, type ErrorEnvelope, type ErrorExtras, UsageError } from "../../core/errors.ts";
export { secret } from "../../program/config.ts";
export type {
  ByteRange,
  Doors,
  Entry,
  FileInfo,
  Files,
  MountInfo,
  MountMode,
  Pieces,
  UserFiles,
} from "../../program/doors.ts";
export type { ClientContext, ClientDeclaration } from "../../program/handler/client.ts";
export type { ArgsOf, FlagsOf } from "../../program/infer.ts";
export { type CLIInvocation, type Globals, IOResult, type IOResultFields } from "../../program/invocation.ts";
export type { LongRunningOptions } from "../../program/long-running.ts";
export type { Limit, UsageStyle } from "../../program/node.ts";
export { Operand, Option } from "../../program/option.ts";
export { CLISpec, type SpecConstructor } from "../../program/spec.ts";
export { longRunning } from "../../serve/long-running.ts";
export { type RunOptions, runCli } from "../../serve/run-cli.ts";
export { DiskResource } from "../../workspace/resources/disk.ts";
export { HTTPResource } from "../../workspace/resources/http/resource.ts";
export type {
  HTTPCollection,
  HTTPConfig,
  HTTPPagination,
} from "../../workspace/resources/http/types.ts";
export { type OverlayOptions, OverlayResource } from "../../workspace/resources/overlay/overlay.ts";
export type { OverlayChange, OverlayDiff } from "../../workspace/resources/overlay/types.ts";
export { RAMResource } from "../../workspace/resources/ram.ts";
export { RedisResource } from "../../workspace/resources/redis/resource.ts";
export type { RedisConfig } from "../../workspace/resources/redis/types.ts";
export { registerResource } from "../../workspace/resources/registry.ts";
export {
  FileError,
  type ListedEntry,
  type Resource,
  type ResourceContext,
  type ResourceFactory,
} from "../../workspace/resources/resource.ts";
export { S3Resource } from "../../workspace/resources/s3/resource.ts";
export type { S3Config } from "../../workspace/resources/s3/types.ts";
export { PostgresResource, SQLiteResource } from "../../workspace/resources/sql/resource.ts";
export type { PostgresConfig, SQLiteConfig } from "../../workspace/resources/sql/types.ts";
export { SSHResource } from "../../workspace/resources/ssh/resource.ts";
export type { SSHConfig } from "../../workspace/resources/ssh/types.ts";
export type { Drift } from "../../workspace/snapshot/drift.ts";
export type { LoadOptions } from "../../workspace/snapshot/load.ts";
export type { SnapshotOptions, SnapshotReport } from "../../workspace/snapshot/save.ts";
export type { Ask, WorkspaceLimits } from "../../workspace/virtual/core.ts";
export type { ExecuteOptions, ExecuteResult } from "../../workspace/virtual/execute.ts";
export { registerCliSpec } from "../../workspace/virtual/installs.ts";
export type { MountOptions } from "../../workspace/virtual/mounts.ts";
export type { WorkspaceOptions } from "../../workspace/virtual/options.ts";
export type {
  CommandEvent,
  FileEvent,
  Refusal,
  VariableEvent,
  WorkspacePolicy,
} from "../../workspace/virtual/policies.ts";
export type { WorkspaceTool, WorkspaceToolOptions } from "../../workspace/virtual/tool.ts";
export { Workspace } from "../../workspace/virtual/workspace.ts";
