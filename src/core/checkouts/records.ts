// Which folder of `projects/` belongs to which checkout. A folder keeps its first name for good.

import { existsSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeFolder, readText, storedNames } from "../files.ts";
import { isObject, parseJson } from "../formats/json.ts";
import { checkVersion } from "../formats/records.ts";
import { shortHash } from "../text.ts";

export const CHECKOUT_VERSION = 1;
export const CHECKOUT_FILE = "checkout.json";
export const TRUST_FILE = "trust.json";

/** What a person has allowed for good. It goes when their trust does. */
export const ALLOWED_FILE = "allowed.json";

export interface CheckoutRecord {
  version: typeof CHECKOUT_VERSION;
  /** Where it was last seen. */
  root: string;
  /** Where it was before that, oldest first. */
  formerRoots: string[];
  /** Its own is the last. Any others are of folders whose place it took, which may yet turn up elsewhere. */
  stamps: string[];
  machine: string;
  /** What a new folder at `root` must have in common with it to take its place. */
  origin?: string;
  /** The folder of its repository's main checkout, which may be its own. */
  project: string;
  /** Something else is at `root` now. */
  isDisplaced?: true;
}

/** A folder of `projects/`. One that an earlier release made, or that is yet to be made, has no record. */
export interface StoredCheckout {
  name: string;
  record?: CheckoutRecord;
}

/** What a checkout's folder is called, unless that name is taken. */
export function nameForPath(root: string, distinction = ""): string {
  return `${root.replace(/[^A-Za-z0-9]+/g, "-").slice(-80)}-${shortHash(root + distinction)}`;
}

/** `path` as it would be if the folder `from` were `to`. A path outside `from` stays as it is. */
export function rebase(path: string, from: string, to: string): string {
  return path === from || path.startsWith(`${from}/`) ? to + path.slice(from.length) : path;
}

/** Only for use under the records' lock, since the draft's name is always the same. */
function writeInOneStep(path: string, text: string): void {
  writeFileSync(`${path}.draft`, text, { mode: 0o600 });
  renameSync(`${path}.draft`, path);
}

export class CheckoutRecords {
  readonly projects: string;
  /** A folder's name, by a path's hash or by a stamp. That only says where to look: the record decides. */
  readonly index: string;
  readonly lock: string;

  constructor(readonly data: string) {
    this.projects = join(data, "projects");
    this.index = join(data, "project-index");
    this.lock = join(this.index, ".lock");
  }

  folder(name: string): string {
    return join(this.projects, name);
  }

  has(name: string): boolean {
    return existsSync(this.folder(name));
  }

  /** A damaged record counts as none, so the folder is known by its path again. */
  read(name: string): StoredCheckout {
    const path = join(this.folder(name), CHECKOUT_FILE);
    const found = existsSync(path) ? parseJson(readText(path) ?? "") : undefined;
    if (!isObject(found)) return { name };
    checkVersion(path, found.version, CHECKOUT_VERSION);
    const { root, project, stamps, formerRoots } = found;
    const isWhole =
      typeof root === "string" && typeof project === "string" && [stamps, formerRoots].every(Array.isArray);
    return isWhole ? { name, record: found as unknown as CheckoutRecord } : { name };
  }

  #linked(key: string): StoredCheckout | undefined {
    const entry = join(this.index, key);
    const name = existsSync(entry) ? readText(entry) : undefined;
    return name && this.has(name) ? this.read(name) : undefined;
  }

  /** The one that was last seen at this path. */
  atPath(root: string): StoredCheckout | undefined {
    const isThere = ({ record }: StoredCheckout) => !record || (record.root === root && !record.isDisplaced);
    const linked = this.#linked(shortHash(root));
    if (linked && isThere(linked)) return linked;
    const named = this.read(nameForPath(root));
    return isThere(named) && this.has(named.name) ? named : undefined;
  }

  withStamp(stamp: string): StoredCheckout | undefined {
    const linked = this.#linked(stamp);
    return linked?.record?.stamps.includes(stamp) ? linked : undefined;
  }

  /** The record goes last. Until it is there, the next process does the same work again. */
  save(name: string, record: CheckoutRecord): void {
    makeFolder(this.folder(name), 0o700);
    if (!record.isDisplaced)
      for (const key of [...record.stamps.slice(-1), shortHash(record.root)])
        writeInOneStep(join(this.index, key), name);
    if (record.project !== name) {
      makeFolder(this.#memberList(record.project), 0o700);
      writeFileSync(join(this.#memberList(record.project), name), "");
    }
    writeInOneStep(join(this.folder(name), CHECKOUT_FILE), `${JSON.stringify(record, null, 2)}\n`);
  }

  /** Removes a checkout's folder, and all that leads to it. */
  remove({ name, record }: StoredCheckout): void {
    rmSync(this.folder(name), { recursive: true, force: true });
    if (!record) return;
    rmSync(join(this.#memberList(record.project), name), { force: true });
    const keys = [...record.stamps, ...[record.root, ...record.formerRoots].map(shortHash)];
    for (const key of keys) if (!this.#linked(key)) rmSync(join(this.index, key), { force: true });
  }

  #memberList(project: string): string {
    return join(this.folder(project), "worktrees");
  }

  /** The names of a project's checkouts, with the main one first. */
  membersOf(project: string): string[] {
    return [project, ...storedNames(this.#memberList(project)).filter((name) => name !== project)];
  }
}
