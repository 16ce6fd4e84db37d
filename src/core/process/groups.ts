import { dismissReaper, ensureReaper, tellReaper } from "./reaper.ts";
import { forgetSession, groupsInSessions, noteLeaderEnded, trackSession, withoutEnded } from "./sessions.ts";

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
  // Its orphans stay listed until the system collects them, which the exit should not wait for.
  groups.delete(leader);
  for (const group of groupsInSessions(leader)) signalGroup(group, "SIGKILL");
}

function killAllGroups(): void {
  for (const group of groupsOf()) signalGroup(group, "SIGKILL");
  dismissReaper();
}

const targets = () => [...groups].map((group) => -group);

/** Call before starting a process, so that the reaper is there to be told of it at once. */
export function prepareToTrack(): void {
  if (!process.listeners("exit").includes(killAllGroups)) process.on("exit", killAllGroups);
  ensureReaper();
}

/** Notes a process group that must not outlive this process. */
export function trackGroup(leader: number): void {
  groups.add(leader);
  trackSession(leader);
  tellReaper(targets(), { leader, endTick: Number.MAX_SAFE_INTEGER });
}

/** Call when a leader has ended. Forgets its group if it has emptied, before the system can give its id to a stranger. */
export function forgetGroupIfEmpty(leader: number): void {
  signalGroup(leader, 0);
  tellReaper(targets(), { leader, endTick: noteLeaderEnded(leader) });
}

/** Lets a group outlive this process after all, even if this one is killed. */
export function releaseGroup(leader: number): void {
  groups.delete(leader);
  forgetSession(leader);
  tellReaper(targets(), { leader, endTick: -1 });
}

/** Waits until `remaining` finds none of these groups, or the grace is over. */
async function afterGrace(watched: number[], remaining: (groups: number[]) => number[]): Promise<void> {
  const deadline = Date.now() + GRACE_MS;
  let left = watched;
  while (left.length && Date.now() < deadline) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    left = remaining(left);
  }
}

/** Asks every member to stop, and kills those that remain after a second. */
async function stop(leader?: number): Promise<void> {
  const asked = groupsOf(leader).filter((group) => signalGroup(group, "SIGTERM"));
  if (asked.length === 0) return;
  let left = asked;
  await afterGrace(asked, () => {
    left = left.filter((group) => signalGroup(group, 0));
    return withoutEnded(left);
  });
  // A member may have started another group meanwhile.
  const killed = [...left, ...groupsInSessions(leader)];
  for (const group of killed) {
    signalGroup(group, "SIGKILL");
    groups.delete(group);
  }
  // A killed process keeps its ports and locks until the system next runs it, which on a busy machine takes a while.
  await afterGrace(killed, (each) => groupsInSessions(leader).filter((group) => each.includes(group)));
}

export const hasLiveGroups = (): boolean => groupsOf().some((group) => signalGroup(group, 0));

export const stopGroup = (leader: number): Promise<void> => stop(leader);

export const stopAllGroups = (): Promise<void> => stop();
