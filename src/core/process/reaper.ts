import type { Socket } from "node:net";

/**
 * Reads lines of "LEADER TICK TARGET…" until its input closes, as it does however Belay ends. Unless it was told
 * "done", it then stops the targets, and the groups in Belay's sessions by the rule in process-sessions.ts.
 */
const SCRIPT = `
while read -r leader tick live; do
  [ "$leader" = done ] && exit
  eval "ended_$leader=$tick"
  targets=$live
done
for_each_process() {
  visit=$1
  for file in /proc/[0-9]*/stat; do
    read -r stat < "$file" && set -- \${stat##*) } && $visit "$3" "$4" "\${20}"
  done
}
note_session() { eval "[ $3 -le \\\${ended_$2:--1} ] && ours_$2=1"; }
note_group() { eval "[ \\$ours_$2 ]" && targets="$targets -$1"; }
for_each_process note_session
for_each_process note_group
[ "$targets" ] || exit
kill -s TERM -- $targets
sleep 1
for_each_process note_group
kill -s KILL -- $targets
`;

let input: Socket | undefined;

/** A shell, because it costs a megabyte where a second Node would cost forty. */
function startReaper(): Socket {
  // Every toolkit program loads this module, and few start a process.
  const { spawn } = process.getBuiltinModule("node:child_process");
  const options = { cwd: "/", env: { PATH: "/usr/bin:/bin" }, detached: true };
  const reaper = spawn("/bin/sh", ["-c", SCRIPT, "belay-reaper"], {
    ...options,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // Without it, everything is still stopped on every exit that Belay lives to see.
  reaper.on("error", () => {}).unref();
  return (reaper.stdin as Socket).on("error", () => {}).unref();
}

/** Starts the process that cleans up if this one is killed outright. */
export function ensureReaper(): void {
  input ??= startReaper();
}

/** `targets` are all the ids to signal, as `kill` takes them. `session` is one that has begun, or lost its leader. */
export function tellReaper(targets: number[], session = { leader: 0, endTick: -1 }): void {
  input?.write(`${session.leader} ${session.endTick} ${targets.join(" ")}\n`);
}

export function dismissReaper(): void {
  input?.write("done\n");
}
