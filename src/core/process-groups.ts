import { forgetSession, groupsInSessions, noteLeaderEnded, trackSession } from "./process-sessions.ts";

const GRACE_MS = 1000;
const POLL_MS = 10;

/** Groups that may still have members, such as a shell's background jobs. */
const groups = new Set<number>();

/** False when the group has no members left. */
function signalGroup(leader: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-leader, signal);
  } catch {
    groups.delete(leader);
    return false;
  }
}

/** The group of `leader` and the others in its session. Without a leader, those of every session. */
function groupsOf(leader?: number): number[] {
  const tracked = [...groups].filter((group) => leader === undefined || group === leader);
  return [...new Set([...tracked, ...groupsInSessions(leader)])];
}

/** At once, so that no member can react to the end of another. */
export function killGroup(leader: number): void {
  if (groups.has(leader)) signalGroup(leader, "SIGKILL");
  for (const group of groupsInSessions(leader)) signalGroup(group, "SIGKILL");
}

function killAllGroups(): void {
  for (const group of groupsOf()) signalGroup(group, "SIGKILL");
}

/** Notes a process group that must not outlive this process. */
export function trackGroup(leader: number): void {
  if (!process.listeners("exit").includes(killAllGroups)) process.on("exit", killAllGroups);
  groups.add(leader);
  trackSession(leader);
}

/** Call when a leader has ended. Forgets its group if it has emptied, before the system can give its id to a stranger. */
export function forgetGroupIfEmpty(leader: number): void {
  signalGroup(leader, 0);
  noteLeaderEnded(leader);
}

/** Lets a group outlive this process after all. */
export function releaseGroup(leader: number): void {
  groups.delete(leader);
  forgetSession(leader);
}

/** Asks every member to stop, and kills those that remain after a second. */
async function stop(leader?: number): Promise<void> {
  let left = groupsOf(leader).filter((group) => signalGroup(group, "SIGTERM"));
  if (left.length === 0) return;
  const deadline = Date.now() + GRACE_MS;
  while (left.length && Date.now() < deadline) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    left = left.filter((group) => signalGroup(group, 0));
  }
  // A member may have started another group meanwhile.
  for (const group of [...left, ...groupsInSessions(leader)]) {
    signalGroup(group, "SIGKILL");
    groups.delete(group);
  }
}

export const stopGroup = (leader: number): Promise<void> => stop(leader);

export const stopAllGroups = (): Promise<void> => stop();

/** Tells `listener` the groups whenever they change. It wraps the set, so that only a worker pays for this. */
export function watchGroups(listener: (leaders: number[]) => void): void {
  const telling =
    <Result>(change: (leader: number) => Result) =>
    (leader: number) => {
      const result = change.call(groups, leader);
      listener([...groups]);
      return result;
    };
  Object.assign(groups, { add: telling(groups.add), delete: telling(groups.delete) });
}
