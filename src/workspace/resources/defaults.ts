// What stands in for the methods that a resource may leave out.

import { basename, dirname } from "node:path";
import type { FileInfo } from "../../program/doors.ts";
import type { Resource } from "./resource.ts";

export type ReadableResource = Pick<Resource, "list" | "read" | "stat">;

export async function statIn(
  store: ReadableResource,
  path: string,
  signal: AbortSignal,
): Promise<FileInfo | undefined> {
  if (path === "/") return { kind: "directory" };
  if (store.stat) return store.stat(path, signal);
  return (await store.list(dirname(path), signal))?.find(({ name }) => name === basename(path));
}

/** It reads past the cache, since adding to a stale copy would undo someone else's change. */
export async function appendIn(resource: Resource, path: string, content: Uint8Array, signal: AbortSignal) {
  if (resource.append) return resource.append(path, content, signal);
  // Someone else may have removed it since it was listed.
  const before = (await resource.read(path, signal)) ?? new Uint8Array();
  await resource.write?.(path, Buffer.concat([before, content]), signal);
}
