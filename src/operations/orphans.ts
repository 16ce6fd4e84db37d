import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { watchGroups } from "../core/process-groups.ts";

/** Each line that it reads lists the groups. When the pipe closes, it stops those of the last. */
const WATCHDOG = `
while read -r line; do groups=$line; done
[ -n "$groups" ] || exit 0
kill -s TERM -- $groups
/bin/sleep 1
kill -s KILL -- $groups`;

function startWatchdog(): Socket {
  const child = spawn("/bin/sh", ["-c", WATCHDOG], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  child.unref();
  return (child.stdin as Socket).on("error", () => {}).unref();
}

/**
 * A worker that is killed outright cannot stop the programs that it started. They would go on, beside the next job in
 * their lane, so a small process outlives the worker to stop them.
 */
export function stopOrphansIfKilled(): void {
  let watchdog: Socket | undefined;
  watchGroups((leaders) => {
    watchdog ??= startWatchdog();
    watchdog.write(`${leaders.map((leader) => -leader).join(" ")}\n`);
  });
}
