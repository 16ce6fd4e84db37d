// What stands in for the methods that a resource may leave out.

import { basename, dirname } from "node:path";
import type { ByteRange, FileInfo, Pieces } from "../../program/doors.ts";
import { gather, piecesOf } from "./pieces.ts";
import { checkSize, FileError, type Resource } from "./resource.ts";

export type ReadableResource = Pick<Resource, "list" | "read" | "readStream" | "stat">;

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
  checkSize(before.length + content.length, path);
  await resource.write?.(path, Buffer.concat([before, content]), signal);
}

export async function* readStreamIn(
  store: ReadableResource,
  path: string,
  range: ByteRange,
  signal: AbortSignal,
): Pieces {
  if (store.readStream) return yield* store.readStream(path, range, signal);
  const content = await store.read(path, signal);
  if (!content) throw new FileError("ENOENT", path);
  yield* piecesOf(content, range);
}

export async function writeStreamIn(
  resource: Resource,
  path: string,
  pieces: Pieces,
  signal: AbortSignal,
  ifVersion?: string,
) {
  if (resource.writeStream) return resource.writeStream(path, pieces, signal, ifVersion);
  await resource.write?.(path, await gather(pieces, path), signal, ifVersion);
}
