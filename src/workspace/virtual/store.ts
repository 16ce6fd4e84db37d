import { basename, dirname } from "node:path";
import type { FileInfo } from "../../program/doors.ts";
import { FileError, type ListedEntry, type Resource } from "../resources/resource.ts";
import { CachedStore } from "./cache.ts";
import type { Mount } from "./mounts.ts";

export interface Store {
  list(path: string, signal: AbortSignal): Promise<ListedEntry[] | undefined>;
  read(path: string, signal: AbortSignal): Promise<Uint8Array | undefined>;
  stat?(path: string, signal: AbortSignal): Promise<FileInfo | undefined>;
}

const caches = new WeakMap<Resource, CachedStore>();

/** There is one for each remote resource, so every mount that shares it sees the others' changes. */
export function cacheOf({ resource, cache }: Mount): CachedStore | undefined {
  if (!resource.remote) return undefined;
  const store = caches.get(resource) ?? new CachedStore(resource, cache);
  caches.set(resource, store);
  return store;
}

/** Where a mount's reads go. */
export function storeOf(mount: Mount): Store {
  const cache = cacheOf(mount);
  if (!cache || mount.mode === "read") return cache ?? mount.resource;
  return {
    list: (path, signal) => cache.list(path, signal),
    read: (path, signal) => cache.read(path, signal),
    stat: (path, signal) => cache.statBeforeWriting(path, signal),
  };
}

export async function statIn(store: Store, path: string, signal: AbortSignal): Promise<FileInfo | undefined> {
  if (path === "/") return { kind: "directory" };
  if (store.stat) return store.stat(path, signal);
  return (await store.list(dirname(path), signal))?.find(({ name }) => name === basename(path));
}

/** It reads past the cache, since adding to a stale copy would undo someone else's change. */
export async function appendIn(resource: Resource, path: string, content: Uint8Array, signal: AbortSignal) {
  if (resource.append) return resource.append(path, content, signal);
  const before = await resource.read(path, signal);
  if (!before) throw new FileError("ENOENT", path);
  await resource.write?.(path, Buffer.concat([before, content]), signal);
}
