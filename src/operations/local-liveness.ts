// Whether a local worker lives. Its caller may be in another container, or on another host that shares the folder.

import { join } from "node:path";
import { makeFolder } from "../core/files.ts";
import { belayFolders } from "../core/folders.ts";
import type { Env } from "../core/host.ts";
import { isHeld, tryLock } from "../core/lock.ts";
import { isRunning, isVisible, parseMark } from "../core/process/mark.ts";
import { shortHash } from "../core/text.ts";

/** How long a worker may take from being started to holding its lock. */
const START_MS = 120_000;

export const workersFolder = (env: Env): string => join(belayFolders(env).data, "operations", "workers");

const lockOf = (worker: string, env: Env) => join(workersFolder(env), shortHash(worker));

/** A worker calls this with its own mark, for those who cannot look it up. Returns how to stop. */
export function showAlive(worker: string, env: Env): () => void {
  makeFolder(workersFolder(env), 0o700);
  return tryLock(lockOf(worker, env)) ?? (() => {});
}

export function isWorkerAlive(worker: string, env: Env): boolean {
  const mark = parseMark(worker);
  if (isVisible(mark)) return isRunning(mark);
  return isHeld(lockOf(worker, env)) ?? Date.now() - mark.at < START_MS;
}
