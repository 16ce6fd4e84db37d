// Interpreters expect their files to answer at once, so this process blocks until Belay has replied.

import { readSync, writeSync } from "node:fs";
import { deserialize } from "node:v8";
import type { Files } from "../../../program/doors.ts";
import { type FileErrorCode, isFileErrorCode } from "../../resources/resource.ts";
import { CHANNEL_FD, type FileReply, type GuestFileOperation, HEADER_BYTES, toFrame } from "../protocol.ts";

export const STDOUT = 1;
export const STDERR = 2;

export class FileFailure extends Error {
  constructor(
    readonly code: FileErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export function writeAll(fd: number, content: string | Uint8Array): void {
  const bytes = typeof content === "string" ? Buffer.from(content) : content;
  for (let done = 0; done < bytes.length; ) done += writeSync(fd, bytes, done);
}

function readExactly(length: number): Buffer {
  const bytes = Buffer.alloc(length);
  for (let done = 0; done < length; ) {
    const count = readSync(CHANNEL_FD, bytes, done, length - done, null);
    // Belay has gone, and nobody is left to tell.
    if (count === 0) process.exit(1);
    done += count;
  }
  return bytes;
}

export function receive(): unknown {
  return deserialize(readExactly(readExactly(HEADER_BYTES).readUInt32BE()));
}

/** One operation on the workspace's files. Throws a `FileFailure`. */
export function request<Name extends GuestFileOperation>(operation: Name, ...args: Parameters<Files[Name]>) {
  writeAll(CHANNEL_FD, toFrame({ operation, args }));
  const reply = receive() as FileReply;
  if ("value" in reply) return reply.value as Awaited<ReturnType<Files[Name]>>;
  const { code = "" } = reply;
  if (isFileErrorCode(code) && code !== "EIO") throw new FileFailure(code, reply.message);
  // A script learns only a number, which would not say that a store is down, or why.
  writeAll(STDERR, `${reply.message}\n`);
  throw new FileFailure("EIO", reply.message);
}
