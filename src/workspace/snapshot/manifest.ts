// What `manifest.json` holds. Whatever a release has stored must open in every later one.

import * as z from "zod/mini";
import { MOUNT_MODES } from "../../program/doors.ts";
import { isPathSegment } from "../resources/resource.ts";

export const FORMAT = "belay-snapshot";
/** An archive that leaves nothing out is still of version 1. A reader of that version would delete what one lacks. */
export const SNAPSHOT_VERSION = 2;

/** Absolute, with no `.`, `..` or empty part. */
export const isCleanPath = (path: string): boolean =>
  path.startsWith("/") && path.slice(1).split("/").every(isPathSegment);

const TEXTS = z.record(z.string(), z.string());
const WORDS = z.array(z.string());
const CONFIG = z.nullable(z.record(z.string(), z.unknown()));
const AMOUNT = z.optional(z.number().check(z.nonnegative()));

const LIMIT = z.object({
  maxLines: AMOUNT,
  maxBytes: AMOUNT,
  timeoutSeconds: AMOUNT,
  onExceed: z.optional(z.enum(["truncate", "error"])),
});

const MOUNT = z.object({
  path: z.string().check(z.refine((path) => path === "/" || isCleanPath(path), "leaves the workspace")),
  kind: z.string(),
  mode: z.enum(MOUNT_MODES),
  remote: z.boolean(),
  config: CONFIG,
  limits: z.optional(z.record(z.string(), LIMIT)),
  cache: z.optional(z.object({ maxBytes: AMOUNT, seconds: AMOUNT })),
  /** Of its entries in the archive, since tar checks only its headers. Absent if its content is not there. */
  checksum: z.optional(z.string()),
  /** The hash of each remote file that was read, by its path within the mount. */
  fingerprints: z.optional(z.record(z.string().check(z.refine(isCleanPath)), z.string())),
});

/** `CLISpec` checks the grammar further. */
export const SCRIPT = z.object({
  script: z.string(),
  runtime: z.optional(z.string()),
  description: z.optional(z.string()),
  epilog: z.optional(z.string()),
  version: z.optional(z.string()),
  docs: z.optional(TEXTS),
  usageStyle: z.optional(z.enum(["argparse", "git", "clap"])),
  write: z.optional(z.boolean()),
  destructive: z.optional(z.boolean()),
  production: z.optional(z.boolean()),
  serves: z.optional(WORDS),
  limit: z.optional(LIMIT),
  options: z.array(z.looseObject({})),
  positional: z.array(z.looseObject({})),
  rest: z.optional(z.looseObject({})),
  ignoreTokens: z.optional(WORDS),
  oldOptionStyle: z.optional(z.boolean()),
  operandBase: z.optional(z.string()),
});

const INSTALL = z.object({
  head: z.string(),
  /** The name of its tree. Null for what a connector made, which has none to be found by. */
  spec: z.nullable(z.string()),
  script: z.optional(SCRIPT),
  config: CONFIG,
});

const SESSION = z.object({
  name: z.string(),
  cwd: z.string().check(z.startsWith("/")),
  status: z.int(),
  variables: TEXTS,
  arrays: z.record(z.string(), TEXTS),
  attributes: z.record(z.string(), WORDS),
  functions: TEXTS,
  options: WORDS,
  folderStack: WORDS,
});

export const MANIFEST = z.object({
  format: z.literal(FORMAT),
  version: z.literal([1, SNAPSHOT_VERSION]),
  omissions: z.optional(z.object({ exclude: WORDS.check(z.maxLength(1000)), secretFiles: z.boolean() })),
  createdAt: z.string(),
  cwd: z.string(),
  env: TEXTS,
  mounts: z.array(MOUNT).check(z.maxLength(1000)),
  installs: z.array(INSTALL),
  sessions: z.array(SESSION),
  history: z.array(
    z.object({ line: z.string(), session: z.nullable(z.string()), exitCode: z.int(), at: z.string() }),
  ),
});

export type SnapshotManifest = z.output<typeof MANIFEST>;
export type SavedMount = z.output<typeof MOUNT>;
export type SavedInstall = z.output<typeof INSTALL>;
