import { statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { storedNames } from "../../core/files.ts";
import { belayFolders } from "../../core/folders.ts";
import type { Env } from "../../core/host.ts";

const INTERVAL_MS = 86_400_000;

/** How long the end of a run may be held up. What is left over waits for the next run. */
const BUDGET_MS = 1000;

/** Call when work has ended. About once a day, it removes what has expired from every project. It never rejects. */
export async function sweepIfDue(env: Env): Promise<void> {
  const { data } = belayFolders(env);
  const mark = join(data, "last-sweep");
  try {
    const last = statSync(mark, { throwIfNoEntry: false });
    const now = new Date();
    if (last && Math.abs(now.getTime() - last.mtimeMs) < INTERVAL_MS) return;
    writeFileSync(mark, "", { mode: 0o600 });
    utimesSync(mark, now, now);
    const isNewInstall = !last && storedNames(join(data, "projects")).length <= 1;
    if (isNewInstall) return;
    const { sweep } = await import("./expiry.ts");
    if (!(await sweep(env, BUDGET_MS))) utimesSync(mark, 0, 0);
  } catch {
    // With a read-only or full disk, the run's own result still stands. `belay storage prune` names the cause.
  }
}
