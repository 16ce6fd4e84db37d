// A project is a repository, with one checkout or several, or else a plain folder. Each checkout has a folder of its own
// in `projects/`, and the main checkout's also holds what they all share.

import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "../errors.ts";
import { withBriefLock } from "../lock.ts";
import { identify, isSettled, isUpToDate, register } from "./identify.ts";
import { CheckoutRecords, type StoredCheckout } from "./records.ts";
import { mainCheckoutOf, worktreesOf } from "./repository.ts";
import type { SHARED_FOLDERS } from "./share.ts";
import { stampOf } from "./stamp.ts";

/** With these, what is stored is read where it lies, and a later process records the rest. */
const CANNOT_WRITE = ["EROFS", "EACCES", "EPERM", "ENOSPC", "EDQUOT", "ENOENT", "ENOTDIR", "EEXIST"];

export class ProjectCheckout {
  readonly name: string;
  /** Where Belay keeps what belongs to this checkout alone. */
  readonly folder: string;
  /** The name of the main checkout's folder. */
  readonly project: string;
  /** Where it has been, from the first place to the present one. */
  readonly roots: string[];

  /** `unrecorded` are the names of the project's folders that could not be entered in its list. */
  constructor(
    readonly records: CheckoutRecords,
    readonly root: string,
    readonly stored: StoredCheckout,
    project?: string,
    private readonly unrecorded: string[] = [],
  ) {
    const { name, record } = stored;
    this.name = name;
    this.folder = records.folder(name);
    this.project = project ?? record?.project ?? name;
    this.roots = [...(record?.formerRoots ?? []), record?.root ?? root, root];
  }

  /** The stored folders of all the project's checkouts, this one's first. Some may be of checkouts that are gone. */
  allFolders(): string[] {
    const names = new Set([this.name, ...this.records.membersOf(this.project), ...this.unrecorded]);
    return [...names].map((name) => this.records.folder(name));
  }

  /** A worktree has one of its own only from an earlier release, and only until it can be merged. */
  sharedFolder(kind: (typeof SHARED_FOLDERS)[number]): string {
    const own = join(this.folder, kind);
    return this.name === this.project || existsSync(own)
      ? own
      : join(this.records.folder(this.project), kind);
  }
}

/** Looks at the whole repository, and records what is new or has moved. Unless `keeps`, no data means no record. */
function survey(records: CheckoutRecords, root: string, keeps: boolean): ProjectCheckout {
  const main = mainCheckoutOf(root) ?? root;
  const mains = identify(records, { root: main });
  const worktrees = worktreesOf(main).map((each) => ({
    root: each,
    ...identify(records, { root: each, project: mains.name }),
  }));
  const wanted = worktrees.filter((each) => records.has(each.name) || (keeps && each.root === root));
  const isDue = (keeps || records.has(mains.name) || wanted.length > 0) && existsSync(root);
  try {
    if (isDue)
      withBriefLock(records.lock, () => {
        const project = register(records, { root: main });
        for (const each of wanted) register(records, { root: each.root, project });
      });
  } catch (error) {
    if (!CANNOT_WRITE.includes(errorCode(error) ?? "")) throw error;
  }
  const project = root === main ? undefined : identify(records, { root: main }).name;
  const names = wanted.map(({ name }) => name);
  return new ProjectCheckout(records, root, identify(records, { root, project }), project, names);
}

function lookUp(data: string, root: string): ProjectCheckout {
  const records = new CheckoutRecords(data);
  const stored = records.atPath(root);
  // Whoever holds the lock may have recorded this checkout, and not yet merged the others.
  const isLocked = () => lstatSync(records.lock, { throwIfNoEntry: false }) !== undefined;
  if (stored && isSettled(records, stored, root) && !isLocked())
    return new ProjectCheckout(records, root, stored);
  return survey(records, root, false);
}

/** A folder that is moved away in mid-run has no stamp, and keeps the answer that it had. */
const known = new Map<string, { stamp: string | undefined; checkout: ProjectCheckout }>();

/** `data` is Belay's data folder. */
export function findCheckout(data: string, root: string): ProjectCheckout {
  const key = `${data}\0${root}`;
  const stamp = stampOf(root);
  const last = known.get(key);
  if (last && (!stamp || last.stamp === stamp)) return last.checkout;
  const checkout = lookUp(data, root);
  known.set(key, { stamp, checkout });
  return checkout;
}

/** Call before storing something, so that it is found again if the checkout moves. */
export function recordCheckout(data: string, root: string): ProjectCheckout {
  const found = findCheckout(data, root);
  if (isUpToDate(found.records, found.stored, root) || !existsSync(root)) return found;
  const checkout = survey(found.records, root, true);
  known.set(`${data}\0${root}`, { stamp: stampOf(root), checkout });
  return checkout;
}
