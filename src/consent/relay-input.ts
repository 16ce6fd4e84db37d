import { fstatSync, readFileSync, statSync } from "node:fs";
import type { Env } from "../core/host.ts";
import { LOST_INPUT_VARIABLE } from "./variables.ts";

const SHELLS = /^(ba|da|z|k|a)?sh$/;

/** Not process.ppid: in a sandbox, /proc may number processes differently. */
function statusOf(pid: string): { name: string; parent: string } {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return { name: /^Name:\s*(.*)/.exec(status)?.[1] ?? "", parent: /^PPid:\s*(\d+)/m.exec(status)?.[1] ?? "" };
}

/**
 * Whether standard input was piped to this command alone, perhaps through a wrapper such as `timeout`.
 * In `… | while read id; do desk ack $id; done` it is the loop's, and reading it would take the other ids.
 * Only Linux can tell; elsewhere it counts as ours.
 */
export function ownsInput(env: Env): boolean {
  if (env[LOST_INPUT_VARIABLE]) return false;
  const ours = fstatSync(0);
  if (ours.isCharacterDevice()) return true;
  try {
    for (let pid = statusOf("self").parent; ; pid = statusOf(pid).parent) {
      const theirs = statSync(`/proc/${pid}/fd/0`);
      if (theirs.ino !== ours.ino || theirs.dev !== ours.dev) return true;
      if (SHELLS.test(statusOf(pid).name)) return false;
    }
  } catch {
    return true;
  }
}
