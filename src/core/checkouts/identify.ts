// Decides which stored folder a checkout has, and records the decision.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { makeFolder } from "../files.ts";
import {
  ALLOWED_FILE,
  CHECKOUT_VERSION,
  type CheckoutRecord,
  type CheckoutRecords,
  nameForPath,
  type StoredCheckout,
  TRUST_FILE,
} from "./records.ts";
import { mainCheckoutOf, originOf } from "./repository.ts";
import { SHARED_FOLDERS, shareWithProject } from "./share.ts";
import { machineStamp, settleStamp, stampOf } from "./stamp.ts";

const MAX_STAMPS = 20;

/** A checkout as it is on disk now. `project` is the stored folder of its main checkout, if it is a linked worktree. */
export interface SeenCheckout {
  root: string;
  project?: string;
}

const originFor = ({ root, project }: SeenCheckout) => project ?? originOf(root);

/** Whether a new folder at a known path carries on from the old one: a fresh clone of it, or a restored machine. */
function carriesOn(records: CheckoutRecords, record: CheckoutRecord, seen: SeenCheckout): boolean {
  const origin = originFor(seen);
  if (origin || record.origin) return origin === record.origin;
  return record.stamps.length === 0 || record.machine !== machineStamp(records.projects);
}

function unusedName(records: CheckoutRecords, root: string): string {
  for (let number = 0; ; number++) {
    const name = nameForPath(root, number ? `\0${number}` : "");
    if (!records.read(name).record) return name;
  }
}

/** Changes nothing. */
export function identify(records: CheckoutRecords, seen: SeenCheckout): StoredCheckout {
  const { root } = seen;
  const stamp = stampOf(root);
  const stamped = stamp ? records.withStamp(stamp) : undefined;
  // A snapshot of a disk shows the same stamp at a second path, while the first is still there.
  if (stamped?.record && (stamped.record.root === root || stampOf(stamped.record.root) !== stamp))
    return stamped;
  const before = records.atPath(root);
  if (before && (!before.record || !stamp || before.record.stamps.at(-1) === stamp)) return before;
  if (before?.record && carriesOn(records, before.record, seen)) return before;
  return { name: unusedName(records, root) };
}

/** Whether the checkout is still where it was last seen. If not, it was deleted or moved, or its disk is away. */
export function isPresent({ root, stamps, isDisplaced }: CheckoutRecord): boolean {
  const stamp = stampOf(root);
  return !isDisplaced && existsSync(root) && (!stamp || stamps.length === 0 || stamps.at(-1) === stamp);
}

/** `folders` are the stored folders of a project's checkouts. */
export function dropTrust(folders: string[]): void {
  for (const folder of folders)
    for (const name of [TRUST_FILE, ALLOWED_FILE]) rmSync(join(folder, name), { force: true });
}

function displace(records: CheckoutRecords, { name, record }: StoredCheckout, root: string): void {
  const unknown = {
    version: CHECKOUT_VERSION,
    root,
    formerRoots: [],
    stamps: [],
    machine: "",
  } satisfies Partial<CheckoutRecord>;
  records.save(name, { ...unknown, project: name, ...record, isDisplaced: true });
}

function stampsAfter(known: string[], stamp: string | undefined): string[] {
  if (!stamp) return known;
  return known.includes(stamp)
    ? known.slice(0, known.indexOf(stamp) + 1)
    : [...known, stamp].slice(-MAX_STAMPS);
}

/** Makes `stored` the folder of the checkout that was seen. Call it under the records' lock. */
export function assign(records: CheckoutRecords, stored: StoredCheckout, seen: SeenCheckout): void {
  const { name, record: old } = stored;
  const { root } = seen;
  makeFolder(records.projects, 0o700);
  const rival = records.atPath(root);
  if (rival && rival.name !== name) displace(records, rival, root);

  const stamp = stampOf(root);
  const machine = machineStamp(records.projects);
  const isReplacement = stamp && old?.stamps.length && old.stamps.at(-1) !== stamp && old.machine === machine;
  // A person trusted the folder that was there, and not whatever gives the same origin.
  if (isReplacement && !seen.project) dropTrust(records.membersOf(name).map((each) => records.folder(each)));

  // A worktree that was moved by hand is no longer vouched for by git, but its stamp shows what it is.
  const project = seen.project ?? (isReplacement ? name : old?.project) ?? name;
  shareWithProject(records, name, project);
  const formerRoots = old ? [...new Set([...old.formerRoots, ...(old.root === root ? [] : [old.root])])] : [];
  records.save(name, {
    version: CHECKOUT_VERSION,
    root,
    formerRoots,
    stamps: stampsAfter(old?.stamps ?? [], stamp),
    machine,
    origin: project === name ? originOf(root) : project,
    project,
  });
}

/** Whether the record is that of the folder now at `root`, and nothing waits to be shared with its project. */
export function isSettled(records: CheckoutRecords, { name, record }: StoredCheckout, root: string): boolean {
  if (record?.root !== root || record.isDisplaced) return false;
  const stamp = stampOf(root);
  if (stamp && record.stamps.at(-1) !== stamp) return false;
  // A worktree stands alone while git has lost track of it, and joins its project once that is repaired.
  if (record.project === name) return mainCheckoutOf(root) === undefined;
  return !SHARED_FOLDERS.some((kind) => existsSync(join(records.folder(name), kind)));
}

/** Whether a record says all that `assign` would. */
export function isUpToDate(records: CheckoutRecords, stored: StoredCheckout, root: string): boolean {
  const { name, record } = stored;
  if (!record || !isSettled(records, stored, root)) return false;
  const hasOrigin = record.project !== name || record.origin === originOf(root);
  return hasOrigin && record.machine === machineStamp(records.projects);
}

/** Identifies and records a checkout, and gives its folder's name. Call it under the records' lock. */
export function register(records: CheckoutRecords, seen: SeenCheckout): string {
  settleStamp(seen.root);
  const stored = identify(records, seen);
  if (!isUpToDate(records, stored, seen.root)) assign(records, stored, seen);
  return stored.name;
}
