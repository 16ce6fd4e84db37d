// Keeps one writer from undoing another's work.

import { errorCode } from "../../core/errors.ts";
import { createQueue, type Queue } from "../../core/queue.ts";
import { appendIn, readStreamIn, statIn } from "../resources/defaults.ts";
import { digestOf } from "../resources/pieces.ts";
import { changedMeanwhile, type Resource } from "../resources/resource.ts";

const queues = new WeakMap<Resource, Map<string, { queue: Queue; waiting: number }>>();

/** Runs `work` while nothing else in this process runs any for the same file. */
export async function inTurn<Result>(resource: Resource, path: string, work: () => Promise<Result>) {
  const byPath = queues.get(resource) ?? new Map<string, { queue: Queue; waiting: number }>();
  const turns = byPath.get(path) ?? { queue: createQueue(), waiting: 0 };
  queues.set(resource, byPath.set(path, turns));
  turns.waiting++;
  try {
    return await turns.queue(work);
  } finally {
    if (--turns.waiting === 0) byPath.delete(path);
  }
}

/** Adds to a file, or makes it. With `seemsMissing`, another writer may have made it since the caller looked. */
export function appendOrCreate(
  resource: Resource,
  path: string,
  content: Uint8Array,
  seemsMissing: boolean,
  signal: AbortSignal,
) {
  return inTurn(resource, path, async () => {
    const mustCreate = seemsMissing && !resource.appendCreates && !(await statIn(resource, path, signal));
    await (mustCreate ? resource.write?.(path, content, signal) : appendIn(resource, path, content, signal));
  });
}

/** Throws unless a file's content has this hash. Gives the version that has it, where the resource keeps versions. */
export async function versionHolding(resource: Resource, path: string, hash: string, signal: AbortSignal) {
  const version = await resource.version?.(path, signal);
  const found = await digestOf(readStreamIn(resource, path, {}, signal)).catch((error) => {
    if (errorCode(error) !== "ENOENT") throw error;
  });
  if (found !== hash) throw changedMeanwhile(path);
  return version;
}

/** Tells whether a file has changed between two moments, without reading it. */
export async function stampOf(
  resource: Resource,
  path: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (resource.version) return resource.version(path, signal);
  const info = await statIn(resource, path, signal);
  return info && `${info.size} bytes at ${info.modifiedMs}`;
}
