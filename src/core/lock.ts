// A lock is a link whose target describes its holder, so that one left by a process that has died is free at once.

import { lstatSync, lutimesSync, readlinkSync, rmSync, symlinkSync, unlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { sleep } from "./abort.ts";
import { CLIError, errorCode } from "./errors.ts";
import { ifExists, makeFolder } from "./files.ts";
import { lightBeacon, probeBeacon } from "./process/beacon.ts";
import { bootTimeMs, formatMark, here, isRunning, isVisible, markOf, parseMark } from "./process/mark.ts";
import { isLocalDisk } from "./storage/disks.ts";

/** Long enough for a holder that is waiting on the network to give up. */
const LOCK_WAIT_MS = 90_000;
const LOCK_POLL_MS = 25;

/** A holder on another host can only be known by its touching the lock. */
const HEARTBEAT_MS = 20_000;
const SILENCE_MS = 30 * 60_000;

/** Asking a beacon takes a process, so whoever waits does not ask at every turn. */
const PROBE_INTERVAL_MS = 500;

/** Its text is `MARK TOKEN DISK`. The token names its beacon, and `DISK` is `local` or `shared`, as the holder saw it. */
function readHolder(path: string) {
  const text = ifExists(() => readlinkSync(path));
  const touchedAt = ifExists(() => lstatSync(path).mtimeMs);
  if (text === undefined || touchedAt === undefined) return undefined;
  const [mark = "", token = "", disk] = text.split(" ");
  const beacon = beaconPath(path, token);
  return { text, mark: parseMark(mark, touchedAt), beacon, touchedAt, hadLocalDisk: disk === "local" };
}

type Holder = NonNullable<ReturnType<typeof readHolder>>;

const beaconPath = (lock: string, token: string) =>
  join(dirname(lock), `.holder-${token.replace(/\W/g, "")}`);

let lastLit = { beacon: "", at: 0 };

function askBeacon(beacon: string): ReturnType<typeof probeBeacon> {
  if (lastLit.beacon === beacon && Date.now() - lastLit.at < PROBE_INTERVAL_MS) return "lit";
  const answer = probeBeacon(beacon);
  if (answer === "lit") lastLit = { beacon, at: Date.now() };
  return answer;
}

/** For a holder under another kernel: whether that kernel was this machine's, before it last started. */
function endedByReboot({ mark, beacon, touchedAt, hadLocalDisk }: Holder): boolean {
  if (hadLocalDisk && isLocalDisk(dirname(beacon))) return true;
  return mark.host === here().host && touchedAt < bootTimeMs();
}

function isAlive(holder: Holder): boolean {
  const { mark, beacon, touchedAt } = holder;
  if (isVisible(mark)) return isRunning(mark);
  const answer = askBeacon(beacon);
  if (answer === "lit") return true;
  const hasEnded = mark.boot === here().boot ? answer === "dark" : endedByReboot(holder);
  return !hasEnded && Date.now() - touchedAt < SILENCE_MS;
}

/** Whether a live process holds the lock. Undefined if there is no lock. */
export function isHeld(path: string): boolean | undefined {
  const holder = readHolder(path);
  return holder && isAlive(holder);
}

/** Who holds a lock, for a message. */
export function describeHolder(path: string): string {
  const mark = readHolder(path)?.mark;
  if (!mark || isVisible(mark)) return "another process";
  return mark.boot === here().boot ? "a process in another container" : `a process on ${mark.host}`;
}

function touch(path: string): void {
  try {
    lutimesSync(path, new Date(), new Date());
  } catch {
    // The disk may be away for a moment. The next beat tries again.
  }
}

/** Undefined if there is a lock already. */
function create(path: string): (() => void) | undefined {
  const token = Math.random().toString(36).slice(2);
  const text = `${formatMark(markOf(process.pid))} ${token} ${isLocalDisk(dirname(path)) ? "local" : "shared"}`;
  // The beacon comes first and goes last, so that no kill leaves a lock without one.
  const putOut = lightBeacon(beaconPath(path, token));
  try {
    symlinkSync(text, path);
  } catch (error) {
    putOut();
    if (errorCode(error) === "EEXIST") return undefined;
    throw error;
  }
  const heartbeat = setInterval(touch, HEARTBEAT_MS, path).unref();
  let isReleased = false;
  return () => {
    if (isReleased) return;
    isReleased = true;
    clearInterval(heartbeat);
    if (ifExists(() => readlinkSync(path)) === text) unlinkSync(path);
    putOut();
  };
}

/** Takes a lock without waiting, and returns how to release it, or undefined if it is held. */
export function tryLock(path: string): (() => void) | undefined {
  const holder = readHolder(path);
  if (!holder) return create(path);
  if (isAlive(holder)) return undefined;
  // Of two processes that find the same dead holder, only one may clear it.
  const doneClearing = tryLock(`${path}.clearing`);
  if (!doneClearing) return undefined;
  try {
    if (readHolder(path)?.text === holder.text) rmSync(path, { force: true });
    rmSync(holder.beacon, { force: true });
  } finally {
    doneClearing();
  }
  return create(path);
}

/** Removes a lock whose holder has died, and which nobody may ever ask for again. */
export function clearIfStale(path: string): void {
  tryLock(path)?.();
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

const stillHeld = (path: string) =>
  new CLIError(
    "TIMEOUT",
    `${path} is still held by ${describeHolder(path)}. Try again once it has finished.`,
  );

/** Runs `work` under a lock, waiting for it if need be. Creates the lock's folder, for its owner alone. */
export async function withLock<T>(path: string, signal: AbortSignal, work: () => T | Promise<T>): Promise<T> {
  makeFolder(dirname(path), 0o700);
  const release = await waitForLock(path, LOCK_WAIT_MS, signal);
  if (!release) throw stillHeld(path);
  try {
    return await work();
  } finally {
    release();
  }
}

/** As `withLock`, for a lock that is only ever held for a moment. The whole process waits. */
export function withBriefLock<T>(path: string, work: () => T): T {
  makeFolder(dirname(path), 0o700);
  for (const deadline = Date.now() + LOCK_WAIT_MS; Date.now() < deadline; ) {
    const release = tryLock(path);
    try {
      if (release) return work();
    } finally {
      release?.();
    }
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, LOCK_POLL_MS);
  }
  throw stillHeld(path);
}
