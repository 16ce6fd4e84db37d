import { readlinkSync, rmSync, symlinkSync } from "node:fs";
import { errorCode } from "./errors.ts";
import { ifExists } from "./files.ts";

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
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
