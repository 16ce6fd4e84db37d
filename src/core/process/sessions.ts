import { readdirSync, readFileSync } from "node:fs";

// A program such as `timeout` leaves its parent's process group, but not its session. Only Linux lists sessions.

const TICKS_PER_SECOND = 100;

/** For each session that this process started, the clock tick by which its leader had ended. */
const sessions = new Map<number, number>();

function readProc(name: string): string {
  try {
    return readFileSync(`/proc/${name}`, "utf8");
  } catch {
    return "";
  }
}

export function trackSession(leader: number): void {
  if (process.platform === "linux") sessions.set(leader, Infinity);
}

export function forgetSession(leader: number): void {
  sessions.delete(leader);
}

/** Returns the present clock tick, or -1 where sessions are not listed. */
export function noteLeaderEnded(leader: number): number {
  if (!sessions.has(leader)) return -1;
  const tick = Math.round(Number.parseFloat(readProc("uptime")) * TICKS_PER_SECOND);
  sessions.set(leader, tick);
  return tick;
}

function listProcesses(): { group: number; session: number; startTick: number; hasEnded: boolean }[] {
  const pids = readProc("self/stat") ? readdirSync("/proc").filter((name) => /^\d+$/.test(name)) : [];
  return pids.flatMap((pid) => {
    const stat = readProc(`${pid}/stat`);
    // These follow the program's name, which may itself hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (!stat) return [];
    const hasEnded = fields[0] === "Z";
    return [
      { group: Number(fields[2]), session: Number(fields[3]), startTick: Number(fields[19]), hasEnded },
    ];
  });
}

/** Leaves out the groups whose members have all ended. They take signals until they are collected, in a container for ever. */
export function withoutEnded(groups: number[]): number[] {
  const processes = groups.length ? listProcesses() : [];
  return groups.filter((each) => {
    const members = processes.filter(({ group }) => group === each);
    return members.length === 0 || members.some(({ hasEnded }) => !hasEnded);
  });
}

/**
 * The live groups in one of our sessions, or in all of them. An emptied session's id can pass to a stranger,
 * so a session counts as ours only while it has a member that started before our leader ended.
 */
export function groupsInSessions(leader?: number): number[] {
  const leaders = [...sessions.keys()].filter((each) => leader === undefined || each === leader);
  const processes = leaders.length ? listProcesses().filter(({ hasEnded }) => !hasEnded) : [];
  return leaders.flatMap((each) => {
    const members = processes.filter(({ session }) => session === each);
    if (members.some(({ startTick }) => startTick <= (sessions.get(each) ?? -1)))
      return members.map(({ group }) => group);
    sessions.delete(each);
    return [];
  });
}
