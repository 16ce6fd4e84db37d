// What Belay and a script's process say to each other: one job, then file requests, each with its reply.

import { serialize } from "node:v8";
import type { ScriptJob } from "./runtime.ts";

/** A two-way pipe beside the standard three. */
export const CHANNEL_FD = 3;

/** How a script's process ends itself at its memory limit. No exit status is free to mean that. */
export const OUT_OF_MEMORY = "SIGUSR2";

export interface GuestJob extends Pick<ScriptJob, "source" | "head" | "args" | "stdin" | "env" | "cwd"> {
  memoryBytes: number;
  /** Belay's process id. A script must not outlive it. */
  parent: number;
  /** The URL of the interpreter's module, if that is an add-on. */
  addon?: string;
}

export const FILE_OPERATIONS = [
  "stat",
  "lstat",
  "realPath",
  "list",
  "read",
  "write",
  "append",
  "mkdir",
  "remove",
  "rename",
  "link",
  "setInfo",
] as const;

export type GuestFileOperation = (typeof FILE_OPERATIONS)[number];

export interface FileRequest {
  operation: GuestFileOperation;
  args: unknown[];
}

export type FileReply = { value: unknown } | { code: string | undefined; message: string };

export const HEADER_BYTES = 4;

/** A message after its length. */
export function toFrame(message: GuestJob | FileRequest | FileReply): Buffer {
  const body = serialize(message);
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32BE(body.length);
  return Buffer.concat([header, body]);
}
