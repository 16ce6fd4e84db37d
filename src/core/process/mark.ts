// Names a process so that it is not mistaken for a later one with its id, or for one in another container or host.

import { readFileSync, readlinkSync } from "node:fs";
import { errorCode } from "../errors.ts";

const IS_LINUX = process.platform === "linux";
const MS_PER_TICK = 10;

/** Loaded at first use, since most programs that hold this code never need it. */
const os = () => process.getBuiltinModule("node:os");

/** Clocks and `ps` give a start only to the second. */
const CLOCK_SLACK_MS = 2000;

export interface ProcessMark {
  pid: number;
  /** When the mark was made, in milliseconds. The process had started by then. */
  at: number;
  /** On Linux, when it started, in ticks since the boot. */
  ticks?: string;
  /** Where `pid` means this process. Both are absent from the marks of earlier releases, which knew of one place. */
  boot?: string;
  namespace?: string;
  host?: string;
}

function fromProc(read: () => string): string {
  try {
    return read().trim();
  } catch {
    return "";
  }
}

const procText = (path: string) => fromProc(() => readFileSync(`/proc/${path}`, "utf8"));

function statusOf(pid: number) {
  const stat = procText(`${pid}/stat`);
  // These follow the program's name, which may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return stat ? { state: fields[0], ticks: fields[19] } : undefined;
}

type Whereabouts = Required<Pick<ProcessMark, "boot" | "namespace" | "host">>;

function findWhereabouts(): Whereabouts {
  if (!IS_LINUX)
    return { boot: String(Math.round(bootTimeMs())), namespace: process.platform, host: os().hostname() };
  // A /proc that was mounted for another namespace describes other processes under our ids.
  const isOurProc = fromProc(() => readlinkSync("/proc/self")) === String(process.pid);
  const namespace = isOurProc ? fromProc(() => readlinkSync("/proc/self/ns/pid")).replace(/\D/g, "") : "";
  return { boot: procText("sys/kernel/random/boot_id"), namespace, host: procText("sys/kernel/hostname") };
}

let whereabouts: Whereabouts | undefined;

export const here = (): Whereabouts => (whereabouts ??= findWhereabouts());

export const bootTimeMs = (): number => Date.now() - os().uptime() * 1000;

/** The mark of this process, or of a child of its. */
export function markOf(pid: number): ProcessMark {
  return { pid, at: Date.now(), ticks: IS_LINUX ? statusOf(pid)?.ticks : undefined, ...here() };
}

export const formatMark = ({ pid, ticks = "", at, boot, namespace, host }: ProcessMark): string =>
  [pid, ticks, at, boot, namespace, host].join("@");

/** Earlier releases stored `PID` and `PID@START`. Such a mark is taken to have been made `at`. */
export function parseMark(text: string, at = Date.now()): ProcessMark {
  const [pid, ticks, made, boot, namespace, host] = text.split("@");
  return { pid: Number(pid), ticks: ticks || undefined, at: Number(made ?? at), boot, namespace, host };
}

/** Whether the mark's id can be looked up from this process. */
export function isVisible({ boot, namespace, host }: ProcessMark): boolean {
  if (boot === undefined) return true;
  if (!IS_LINUX) {
    // A Mac takes a new name on each network, so the time at which it started identifies it too.
    const isSameBoot = Math.abs(Number(boot) - Number(here().boot)) <= CLOCK_SLACK_MS;
    return namespace === here().namespace && (host === here().host || isSameBoot);
  }
  // With no /proc at all, there is nothing but the id to go by.
  const isKnown = namespace !== "" || boot === "";
  return isKnown && boot === here().boot && namespace === here().namespace;
}

function exists(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

function isRunningByPs({ pid, at }: ProcessMark): boolean {
  const env = { PATH: "/bin:/usr/bin", TZ: "UTC" };
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const { stdout } = spawnSync("ps", ["-o", "stat=,lstart=", "-p", `${pid}`], { env, encoding: "utf8" });
  const [state = "", ...started] = (stdout ?? "").trim().split(/\s+/);
  const isLater = Date.parse(`${started.join(" ")} UTC`) > at + CLOCK_SLACK_MS;
  return !state.startsWith("Z") && !isLater;
}

/** Whether a visible mark's process still runs. */
export function isRunning(mark: ProcessMark): boolean {
  if (!exists(mark.pid)) return false;
  if (!IS_LINUX) return isRunningByPs(mark);
  const status = statusOf(mark.pid);
  // /proc may hide other users' processes.
  if (!status) return exists(mark.pid);
  // Where no init process collects them, the dead stay listed.
  if (status.state === "Z") return false;
  if (mark.ticks) return status.ticks === mark.ticks;
  // With only an id to go by, it must be another process, which could be a Belay and is old enough.
  const startedAt = bootTimeMs() + Number(status.ticks) * MS_PER_TICK;
  const couldBeBelay = /node|belay/i.test(procText(`${mark.pid}/cmdline`));
  return mark.pid !== process.pid && couldBeBelay && startedAt <= mark.at + CLOCK_SLACK_MS;
}

/** Whether it names this very process. */
export function isOwnMark({ pid, ticks, boot, namespace }: ProcessMark): boolean {
  const own = markOf(process.pid);
  return pid === own.pid && ticks === own.ticks && boot === own.boot && namespace === own.namespace;
}
