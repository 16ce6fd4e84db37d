import { readlinkSync, rmSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { sleep } from "./abort.ts";
import { CLIError, errorCode } from "./errors.ts";
import { ifExists, makeFolder, readText } from "./files.ts";

/** Long enough for a holder that is waiting on the network to give up. */
const LOCK_WAIT_MS = 90_000;
const LOCK_POLL_MS = 25;

function isRunning(pid: number): boolean {
  try {
    // Where no init process collects them, the dead stay listed.
    return process.kill(pid, 0) && !/\) Z /.test(readText(`/proc/${pid}/stat`) ?? "");
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

const holderOf = (path: string) => Number(ifExists(() => readlinkSync(path)));

/**
 * Takes a lock without waiting, and returns how to release it, or undefined if it is held.
 * The lock is a link to the holder's process id, so one left by a killed process is free at once.
 */
export function tryLock(path: string): (() => void) | undefined {
  try {
    symlinkSync(String(process.pid), path);
    return () => rmSync(path, { force: true });
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  }
  const holder = holderOf(path);
  if (holder && isRunning(holder)) return undefined;
  // Of two processes that find the same dead holder, only one may clear it.
  const doneClearing = tryLock(`${path}.clearing`);
  if (!doneClearing) return undefined;
  if (holderOf(path) === holder) rmSync(path, { force: true });
  doneClearing();
  return tryLock(path);
}

/** As `tryLock`, but waits up to `waitMs` for the holder. */
export async function waitForLock(
  path: string,
  waitMs: number,
  signal: AbortSignal = new AbortController().signal,
): Promise<(() => void) | undefined> {
  for (const deadline = Date.now() + waitMs; Date.now() < deadline; await sleep(LOCK_POLL_MS, signal)) {
    const release = tryLock(path);
    if (release) return release;
  }
  return undefined;
}

/** Runs `work` under a lock, waiting for it if need be. Creates the lock's folder, for its owner alone. */
export async function withLock<T>(path: string, signal: AbortSignal, work: () => T | Promise<T>): Promise<T> {
  makeFolder(dirname(path), 0o700);
  const release = await waitForLock(path, LOCK_WAIT_MS, signal);
  if (!release)
    throw new CLIError("TIMEOUT", `Another process still holds ${path}. Try again once it has finished.`);
  try {
    return await work();
  } finally {
    release();
  }
}
