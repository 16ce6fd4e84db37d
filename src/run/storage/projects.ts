// Every checkout that Belay has stored something for, whether or not its folder still exists.

import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { removeHistoryAt } from "../../checkpoints/history.ts";
import type { StoreLedger } from "../../checkpoints/store.ts";
import { assign, dropTrust, isPresent } from "../../core/checkouts/identify.ts";
import {
  CheckoutRecords,
  nameForPath,
  type StoredCheckout,
  TRUST_FILE,
} from "../../core/checkouts/records.ts";
import { mainCheckoutOf } from "../../core/checkouts/repository.ts";
import { shareWithProject } from "../../core/checkouts/share.ts";
import { CLIError, UsageError } from "../../core/errors.ts";
import { bytesAt, readablePaths, readText, storedNames } from "../../core/files.ts";
import { ancestors, belayFolders, checkoutOf, type ProjectPlace } from "../../core/folders.ts";
import { isObject, parseJson } from "../../core/formats/json.ts";
import type { Env } from "../../core/host.ts";
import { withBriefLock } from "../../core/lock.ts";
import { shellLine } from "../../core/text.ts";
import { checkoutNameOf, listApprovals, removeApproval } from "../../sessions/approvals.ts";
import { lockJournal } from "../../sessions/journal.ts";
import { sessionsIn } from "../../sessions/places.ts";

const HEADER_BYTES = 8192;

/** Holds the copies of files that a checkout's checkpoints need. */
export const STORE_FOLDER = "file-contents";

export interface KnownCheckout extends StoredCheckout {
  folder: string;
  /** The name of its main checkout's folder. */
  project: string;
  /** Undefined if an earlier release stored nothing that names it. */
  root?: string;
  /** Its folder is not where it was last seen: deleted, moved, or on a disk that is away. */
  isMissing: boolean;
}

const recordsOf = (env: Env) => new CheckoutRecords(belayFolders(env).data);

const firstLine = (path: string) => bytesAt(path, 0, HEADER_BYTES).toString().split("\n")[0] ?? "";

/** A folder from an earlier release has no record, but its name is the hash of a path that its files mention. */
function inferRoot(folder: string): string | undefined {
  const [session] = sessionsIn(join(folder, "sessions"));
  const texts = [readText(join(folder, TRUST_FILE)), session && firstLine(session.path)];
  return texts
    .map((text) => parseJson(text ?? ""))
    .flatMap((found) => (isObject(found) ? ancestors(String(found.project ?? found.cwd)) : []))
    .find((path) => nameForPath(path) === basename(folder));
}

export function knownCheckouts(env: Env): KnownCheckout[] {
  const records = recordsOf(env);
  const names = storedNames(records.projects).filter((name) => existsSync(`${records.folder(name)}/.`));
  return names.sort().map((name) => {
    const { record } = records.read(name);
    const folder = records.folder(name);
    const root = record?.root ?? inferRoot(folder);
    const isMissing = record ? !isPresent(record) : root !== undefined && !existsSync(root);
    return { name, record, folder, project: record?.project ?? name, root, isMissing };
  });
}

/** What a checkout's lists of checkpoints are named. The first version took the hash that ends its folder's name. */
function historyKeys({ name, folder }: KnownCheckout): string[] {
  const ledger = parseJson(readText(join(folder, STORE_FOLDER, "ledger.json")) ?? "");
  const { checkouts = [] } = isObject(ledger) ? (ledger as Partial<StoreLedger>) : {};
  return [name.slice(name.lastIndexOf("-") + 1), ...checkouts.map(({ key }) => key)];
}

/** Gives the files that list a checkout's checkpoints. They are filed by session, outside its folder. */
export function historyFinder(env: Env): (checkout: KnownCheckout) => string[] {
  const all = readablePaths(join(belayFolders(env).data, "file-history")).flatMap(readablePaths);
  return (checkout) => {
    const keys = historyKeys(checkout);
    return all.filter((path) => keys.includes(basename(path, ".json")));
  };
}

/** For a project with no sessions, if one of the same name has lost its folder. A move to another disk looks like that. */
export function adoptionHint({ root, env }: ProjectPlace): string {
  const lost = knownCheckouts(env).find(
    (each) =>
      each.isMissing &&
      basename(each.root ?? "") === basename(root) &&
      sessionsIn(join(each.folder, "sessions")).length > 0,
  );
  if (!lost?.root) return "";
  return ` If it is the one that was at ${lost.root}, run: ${shellLine(["belay", "storage", "adopt", lost.root])}`;
}

/** `typed` is the path that it had, or the name of its stored folder. */
export function missingCheckout(typed: string, path: string, env: Env): KnownCheckout {
  const matches = knownCheckouts(env).filter(({ name, root }) => name === typed || root === path);
  const [found, ...others] = matches.filter(({ isMissing, root }) => isMissing || root === undefined);
  const retry = "belay storage show";
  if (matches.length === 0) throw new CLIError("NOT_FOUND", `Nothing is stored for ${path}.`, { retry });
  if (!found) throw new UsageError(`${path} is still there. This is only for a folder that has gone.`);
  if (others.length === 0) return found;
  const names = [found, ...others].map(({ name }) => name).join(", ");
  throw new UsageError(`Several projects have been at ${path}. Give one of these, after '--': ${names}.`);
}

/** Runs `work` while no session of the checkout's can run. */
function holdingSessions({ folder }: KnownCheckout, work: () => void): void {
  const unlocks: (() => void)[] = [];
  try {
    for (const { path } of sessionsIn(join(folder, "sessions"))) unlocks.push(lockJournal(path));
    work();
  } finally {
    for (const unlock of unlocks) unlock();
  }
}

/** Gives a checkout what was stored for one that has gone, as if that had been renamed. Trust does not come along. */
export function adoptCheckout(lost: KnownCheckout, place: ProjectPlace): void {
  const { root } = place;
  const main = mainCheckoutOf(root);
  if (main) throw new UsageError(`This is a linked worktree. Run it in the main checkout, ${main}.`);
  const { records, name: present } = checkoutOf(place);
  const { name } = lost;
  const record = {
    ...lost.record,
    version: 1 as const,
    root: lost.root ?? root,
    formerRoots: lost.record?.formerRoots ?? [],
    stamps: [],
    machine: "",
    project: name,
  };
  withBriefLock(records.lock, () => {
    const joining = records.membersOf(present).filter((each) => each !== name && records.has(each));
    dropTrust([...records.membersOf(name), ...joining].map((each) => records.folder(each)));
    assign(records, { name, record }, { root });
    for (const each of joining) {
      const member = records.read(each).record;
      shareWithProject(records, each, name);
      if (member) records.save(each, { ...member, project: name, origin: name });
    }
  });
}

/** Removes all that is stored for a checkout that has gone. */
export function forgetCheckout(lost: KnownCheckout, env: Env): void {
  const records = recordsOf(env);
  const remaining = knownCheckouts(env).find(
    ({ project, name, isMissing }) => project === lost.name && name !== lost.name && !isMissing,
  );
  if (remaining)
    throw new UsageError(`It holds the memory of ${remaining.root}, a worktree that is still there.`);
  holdingSessions(lost, () => {
    for (const approval of listApprovals(env))
      if (checkoutNameOf(approval, env) === lost.name) removeApproval(approval.id, env);
    for (const path of historyFinder(env)(lost)) removeHistoryAt(path);
    withBriefLock(records.lock, () => records.remove(lost));
  });
}
