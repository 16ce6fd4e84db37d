import { fstatSync, readSync } from "node:fs";
import { errorCode, UsageError } from "./errors.ts";
import type { PipedInput } from "./host.ts";

const MAX_STDIN_MIB = 64;
const POLL_MS = 2;

/** The bytes available now: empty at the end of input, undefined when the writer has yet to send more. */
function readAvailable(buffer: Buffer): Buffer | undefined {
  try {
    return Buffer.from(buffer.subarray(0, readSync(0, buffer)));
  } catch (error) {
    if (errorCode(error) === "EAGAIN") return undefined;
    throw error;
  }
}

/**
 * Synchronous, so that `inv.stdin` can be a plain value which is read only if a handler looks at it.
 * A command that ignores its input then neither waits for it nor takes it from a `while read` loop.
 */
export function readStandardInput(patienceMs: number): PipedInput {
  const stats = fstatSync(0);
  if (stats.isCharacterDevice() || stats.isDirectory()) return "none";
  // Opening the stream makes a pipe non-blocking, which is what lets the wait have a limit.
  if (!stats.isFile()) process.stdin.pause();

  const deadline = Date.now() + patienceMs;
  const buffer = Buffer.allocUnsafe(65_536);
  const sleeper = new Int32Array(new SharedArrayBuffer(4));
  const chunks: Buffer[] = [];
  let size = 0;
  for (let chunk = readAvailable(buffer); chunk?.length !== 0; chunk = readAvailable(buffer)) {
    if (chunk) {
      chunks.push(chunk);
      size += chunk.length;
    } else if (size === 0 && Date.now() >= deadline) {
      return "silent";
    } else {
      Atomics.wait(sleeper, 0, 0, POLL_MS);
    }
    if (size > MAX_STDIN_MIB * 2 ** 20) {
      throw new UsageError(`Standard input is over the limit of ${MAX_STDIN_MIB} MiB. Pass a file instead.`);
    }
  }
  return size === 0 ? "none" : Buffer.concat(chunks);
}

export const hasPipe = (): boolean => fstatSync(0).isFIFO();
