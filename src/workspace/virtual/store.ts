import type { ReadableResource } from "../resources/defaults.ts";
import type { Resource } from "../resources/resource.ts";
import { CachedStore, type ReadListener } from "./cache.ts";
import type { Mount } from "./mounts.ts";

const caches = new WeakMap<Resource, CachedStore>();

/** There is one for each remote resource, so every mount and copy that shares it sees the others' changes. */
export function cacheOf({ resource, cache }: Mount): CachedStore | undefined {
  if (!resource.remote) return undefined;
  const store = caches.get(resource) ?? new CachedStore(resource, cache);
  caches.set(resource, store);
  return store;
}

/** Where a mount's reads go. */
export function storeOf(mount: Mount, onRead?: ReadListener): ReadableResource {
  const cache = cacheOf(mount);
  if (!cache || mount.mode === "read") return cache ?? mount.resource;
  return {
    list: (path, signal) => cache.list(path, signal),
    read: (path, signal) => cache.read(path, signal, onRead),
    readStream: (path, range, signal) => cache.readStream(path, range, signal, onRead),
    stat: (path, signal) => cache.statBeforeWriting(path, signal),
  };
}
