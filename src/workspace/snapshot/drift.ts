import { setMaxListeners } from "node:events";
import { join } from "node:path";
import { CLIError, type ErrorExtras, errorCode, messageOf } from "../../core/errors.ts";
import type { Secrets } from "../../core/secrets.ts";
import { nameSome } from "../resources/bulk.ts";
import { digestOf } from "../resources/pieces.ts";
import { FileError } from "../resources/resource.ts";
import { CachedStore } from "../virtual/cache.ts";
import type { Mount } from "../virtual/mounts.ts";
import { cacheOf } from "../virtual/store.ts";
import type { SavedMount } from "./manifest.ts";

/** A remote file that is no longer what the workspace read. */
export interface Drift {
  path: string;
  /** An `unreadable` file ends the check of its mount, whose service may be down. */
  change: "changed" | "removed" | "unreadable";
  reason?: string;
}

export interface Pair {
  saved: SavedMount;
  mount: Mount;
}

const READS_AT_ONCE = 8;

async function driftOf(store: CachedStore, path: string, hash: string, signal: AbortSignal) {
  try {
    // As in the shell, this comes first: a listing may bring the files of a whole folder.
    const info = await store.stat(path, signal);
    if (info?.kind !== "file") return { change: "removed" } as const;
    const isSame = (await digestOf(store.readStream(path, {}, signal))) === hash;
    return isSame ? undefined : ({ change: "changed" } as const);
  } catch (error) {
    signal.throwIfAborted();
    if (errorCode(error) === "ENOENT") return { change: "removed" } as const;
    return {
      change: "unreadable",
      reason: error instanceof FileError ? error.problem : messageOf(error),
    } as const;
  }
}

async function driftIn({ saved, mount }: Pair, outer: AbortSignal): Promise<Drift[]> {
  // Each read listens to it.
  const signal = AbortSignal.any([outer]);
  setMaxListeners(0, signal);
  // The mount's own cache may be shared with the workspace that made the snapshot, and would agree with it.
  const store = new CachedStore(mount.resource);
  const pending = Object.entries(saved.fingerprints ?? {});
  const drift: Drift[] = [];
  async function work(): Promise<void> {
    for (let next = pending.pop(); next; next = pending.pop()) {
      const found = await driftOf(store, ...next, signal);
      if (found) drift.push({ path: join(mount.path, next[0]), ...found });
      if (found?.change === "unreadable") pending.length = 0;
    }
  }
  await Promise.all(Array.from({ length: READS_AT_ONCE }, work));
  return drift;
}

/** Reads again each remote file that the snapshot has a fingerprint of. */
export async function findDrift(
  pairs: readonly Pair[],
  secrets: Secrets,
  signal: AbortSignal,
): Promise<Drift[]> {
  const drift = (await Promise.all(pairs.map((pair) => driftIn(pair, signal)))).flat();
  return secrets.redact(drift.sort((a, b) => (a.path < b.path ? -1 : 1)));
}

export function describeDrift(drift: readonly Drift[]): string {
  const names = drift.map(
    ({ path, change, reason }) => `${path} (${reason ? `${change}: ${reason}` : change})`,
  );
  return `Remote files have drifted since the snapshot read them: ${nameSome(names)}.`;
}

export function driftError(drift: readonly Drift[], advice: string, extras?: ErrorExtras): CLIError {
  const message = `${describeDrift(drift)} Nothing was changed. ${advice}`;
  return new CLIError("SNAPSHOT_DRIFT", message, { ...extras, details: { drift } });
}

/** The next snapshot watches the same files, but for those whose drift the caller has now accepted. */
export function adoptFingerprints(pairs: readonly Pair[], drift: readonly Drift[]): void {
  const accepted = new Set(drift.filter(({ change }) => change !== "unreadable").map(({ path }) => path));
  for (const { saved, mount } of pairs) {
    const cache = cacheOf(mount);
    for (const [path, hash] of Object.entries(saved.fingerprints ?? {})) {
      if (accepted.has(join(mount.path, path))) cache?.forget(path);
      else cache?.fingerprints.set(path, hash);
    }
  }
}
