import { dismissReaper, ensureReaper, tellReaper } from "./reaper.ts";
import { forgetSession, groupsInSessions, noteLeaderEnded, trackSession } from "./sessions.ts";

const GRACE_MS = 1000;
const POLL_MS = 10;

/** Groups that may still have members, such as a shell's background jobs. */
const groups = new Set<number>();
const strays = new Set<number>();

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
  dismissReaper();
}

const targets = () => [...strays, ...[...groups].map((group) => -group)];

/** Call before starting a process, so that the reaper is there to be told of it at once. */
export function prepareToTrack(): void {
  if (!process.listeners("exit").includes(killAllGroups)) process.on("exit", killAllGroups);
  ensureReaper();
}

/** Has processes that a library started, and stops itself, stopped if this one is killed. Returns how to undo that. */
export function trackStrays(pids: number[]): () => void {
  prepareToTrack();
  for (const pid of pids) strays.add(pid);
  tellReaper(targets());
  return () => {
    for (const pid of pids) strays.delete(pid);
    tellReaper(targets());
  };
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
