// What expires from Belay's folders. It is only ever copies and things that can be made again: never a conversation,
// a memory, a workspace's files or anything that was deployed.

import { existsSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { expireCopies } from "../../checkpoints/collect.ts";
import { removeHistoryAt } from "../../checkpoints/history.ts";
import { CHECKOUT_FILE, CheckoutRecords } from "../../core/checkouts/records.ts";
import { messageOf } from "../../core/errors.ts";
import { readablePaths } from "../../core/files.ts";
import { belayFolders, isInside, unpackedFolder } from "../../core/folders.ts";
import type { Env } from "../../core/host.ts";
import { clearIfStale, isHeld, withBriefLock } from "../../core/lock.ts";
import { packageFile } from "../../core/package.ts";
import { locksFolder } from "../../core/storage/change-file.ts";
import { draftsFolder } from "../../core/storage/swap.ts";
import { bytesHeld, isOlder, lastUsed, lastWritten } from "../../core/storage/usage.ts";
import { spareArtifacts } from "../../delivery/expiry.ts";
import { workersFolder } from "../../operations/local-liveness.ts";
import { historyFinder, type KnownCheckout, knownCheckouts, STORE_FOLDER } from "./projects.ts";
import { labelOf } from "./sizes.ts";

const KEPT_DAYS = 30;

/** A folder that is missing may only have moved, or be on a disk that is away. */
const MISSING_DAYS = 7;

export interface Expired {
  kind: "checkpoints" | "caches" | "artifacts";
  project?: string;
  reason: string;
  paths: string[];
  /** Default: removes the paths. */
  remove?(): Promise<void>;
}

export interface ExpiryPlan {
  expired: Expired[];
  /** Upkeep whose gain is not known beforehand. */
  chores: (() => void | Promise<void>)[];
  /** Why something could not be looked at or removed. It stays, and the rest goes on. */
  problems: string[];
}

function removeAll(paths: string[]): void {
  for (const path of paths) rmSync(path, { recursive: true, force: true });
}

function planCheckpoints(
  plan: ExpiryPlan,
  checkout: KnownCheckout,
  histories: string[],
  env: Env,
  missingDays: number,
) {
  const { folder, isMissing } = checkout;
  const store = join(folder, STORE_FOLDER);
  if (!existsSync(store) && histories.length === 0) return;
  const days = isMissing ? missingDays : KEPT_DAYS;
  const isDue = () => days === 0 || isOlder(lastWritten(histories.length ? histories : [store]), days);
  if (!isDue() || (histories.length === 0 && !isMissing)) {
    // A store that is in use collects itself, and waiting for it would hold up the end of a run.
    plan.chores.push(() => (isHeld(join(store, "lock")) ? undefined : expireCopies(folder, env)));
    return;
  }
  plan.expired.push({
    kind: "checkpoints",
    project: labelOf(checkout),
    reason: isMissing ? "its folder is gone" : `none is newer than ${KEPT_DAYS} days`,
    paths: [...histories, store],
    async remove() {
      // A run may have taken a checkpoint since the plan was made.
      if (!isDue()) return;
      for (const path of histories) removeHistoryAt(path);
      if (isMissing) removeAll([store]);
      else await expireCopies(folder, env);
    },
  });
}

/** Downloaded models stay: they take long to fetch again, and a disk may not record that they are read. */
function unusedCaches(env: Env): string[] {
  const { cache } = belayFolders(env);
  const entries = [
    ...["skills", "openapi", "mcp"].map((name) => join(cache, name)),
    unpackedFolder(env),
  ].flatMap(readablePaths);
  return [
    ...entries.filter(
      (path) => !isInside(packageFile("package.json"), path) && isOlder(lastUsed([path]), KEPT_DAYS),
    ),
    ...readablePaths(draftsFolder(env)).filter((path) => isOlder(lastWritten([path]), 1)),
  ];
}

/** The record of a folder that has gone, for which nothing else is stored. */
function forgetIfEmpty(checkout: KnownCheckout, env: Env): void {
  const records = new CheckoutRecords(belayFolders(env).data);
  const isEmpty = () =>
    lastWritten(readablePaths(checkout.folder).filter((path) => basename(path) !== CHECKOUT_FILE)) === 0;
  if (isEmpty()) withBriefLock(records.lock, () => isEmpty() && records.remove(checkout));
}

/** Changes nothing. With `isAsked`, the checkpoints of a folder that has gone are not given their days of grace. */
export function planExpiry(env: Env, { isAsked }: { isAsked: boolean }): ExpiryPlan {
  const plan: ExpiryPlan = { expired: [], chores: [], problems: [] };
  function attempt(step: () => void): void {
    try {
      step();
    } catch (error) {
      plan.problems.push(messageOf(error));
    }
  }
  function add(kind: Expired["kind"], reason: string, paths: string[]): void {
    if (paths.length) plan.expired.push({ kind, reason, paths });
  }
  attempt(() => {
    const historiesOf = historyFinder(env);
    for (const checkout of knownCheckouts(env)) {
      planCheckpoints(plan, checkout, historiesOf(checkout), env, isAsked ? 0 : MISSING_DAYS);
      if (checkout.isMissing) plan.chores.push(() => forgetIfEmpty(checkout, env));
    }
  });
  attempt(() => add("caches", `unused for ${KEPT_DAYS} days`, unusedCaches(env)));
  const operations = join(belayFolders(env).data, "operations");
  attempt(() =>
    add("artifacts", `never deployed, and over ${KEPT_DAYS} days old`, spareArtifacts(operations)),
  );
  for (const path of [locksFolder(env), workersFolder(env)].flatMap(readablePaths))
    if (!basename(path).startsWith(".")) plan.chores.push(() => clearIfStale(path));
  return plan;
}

export const describeExpired = ({ kind, project, reason, paths }: Expired) => ({
  kind,
  project,
  reason,
  bytes: bytesHeld(paths),
});

/** Resolves to whether it got through the plan before `deadline`, a time in milliseconds. */
export async function carryOutExpiry(plan: ExpiryPlan, deadline = Infinity): Promise<boolean> {
  const removals = plan.expired.map(({ remove, paths }) => remove ?? (() => removeAll(paths)));
  for (const step of [...removals, ...plan.chores]) {
    if (Date.now() > deadline) return false;
    try {
      await step();
    } catch (error) {
      plan.problems.push(messageOf(error));
    }
  }
  return true;
}

/** The daily sweep. Resolves to whether no expired thing is left for the next run to remove. */
export async function sweep(env: Env, budgetMs: number): Promise<boolean> {
  const plan = planExpiry(env, { isAsked: false });
  // Chores take turns to come first, so that each is reached on some day.
  plan.chores.push(...plan.chores.splice(0, Math.floor(Math.random() * plan.chores.length)));
  const isDone = await carryOutExpiry(plan, Date.now() + budgetMs);
  return isDone || plan.expired.length === 0 || plan.problems.length > 0;
}
