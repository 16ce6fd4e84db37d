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

/** At once, so that no member can react to the end of another. */
export function killGroup(leader: number): void {
  if (groups.has(leader)) signalGroup(leader, "SIGKILL");
}

function killAllGroups(): void {
  for (const leader of groups) killGroup(leader);
}

/** Notes a process group that must not outlive this process. */
export function trackGroup(leader: number): void {
  if (!process.listeners("exit").includes(killAllGroups)) process.on("exit", killAllGroups);
  groups.add(leader);
}

/** Forgets a group if it has emptied, before the system can give its id to a stranger. */
export function forgetGroupIfEmpty(leader: number): void {
  signalGroup(leader, 0);
}

/** Asks every member to stop, and kills those that remain after a second. */
export async function stopGroup(leader: number): Promise<void> {
  if (!groups.has(leader) || !signalGroup(leader, "SIGTERM")) return;
  const deadline = Date.now() + GRACE_MS;
  while (Date.now() < deadline) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (!signalGroup(leader, 0)) return;
  }
  signalGroup(leader, "SIGKILL");
  groups.delete(leader);
}

export async function stopAllGroups(): Promise<void> {
  await Promise.all([...groups].map(stopGroup));
}
