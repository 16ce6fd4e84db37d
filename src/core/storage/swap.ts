// Puts a file or a link in place in one step. Its draft is made away from the user's folders wherever the disks allow,
// so that not even a kill leaves anything of Belay's among the user's files.

import {
  chmodSync,
  chownSync,
  closeSync,
  fsyncSync,
  lstatSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { errorCode } from "../errors.ts";
import { makeFolder } from "../files.ts";
import { belayFolders, tempFolder } from "../folders.ts";
import type { Env } from "../host.ts";
import { shortHash } from "../text.ts";

const SET_GROUP = 0o2000;

interface NewFile {
  content: string | Uint8Array;
  /** Default: that of the file which it replaces. */
  mode?: number;
  modifiedMs?: number;
}

export type NewEntry = NewFile | { target: string };

export const draftsFolder = (env: Env): string => join(belayFolders(env).data, "drafts");

/** Where drafts may be made, best first. */
export const draftFolders = (env: Env): string[] => [draftsFolder(env), tempFolder(env)];

/** A draft gets the owner and group that the file would have had if it were written where it belongs. */
export function handOver(draft: string, path: string): void {
  const old = lstatSync(path, { throwIfNoEntry: false });
  const folder = statSync(dirname(path));
  try {
    if (old?.isFile()) chownSync(draft, old.uid, old.gid);
    else if (folder.mode & SET_GROUP) chownSync(draft, -1, folder.gid);
  } catch {
    // Only root may give a file away.
  }
}

function writeDraft(draft: string, path: string, { content, mode, modifiedMs }: NewFile): void {
  const old = lstatSync(path, { throwIfNoEntry: false });
  const descriptor = openSync(draft, "wx", 0o600);
  try {
    writeFileSync(descriptor, content);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
  handOver(draft, path);
  // The bits above these would let a file run as its owner.
  chmodSync(draft, 0o777 & (mode ?? (old?.isFile() ? old.mode : 0o666 & ~process.umask())));
  if (modifiedMs !== undefined) utimesSync(draft, modifiedMs / 1000, modifiedMs / 1000);
}

function swapThrough(draft: string, path: string, entry: NewEntry): void {
  try {
    if ("target" in entry) symlinkSync(entry.target, draft);
    else writeDraft(draft, path, entry);
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** False if `folder` cannot serve, as when it is on another disk. */
function swapFrom(folder: string, path: string, entry: NewEntry): boolean {
  try {
    makeFolder(folder, 0o700);
    if (statSync(folder).dev !== statSync(dirname(path)).dev) return false;
    swapThrough(join(folder, `belay-draft-${Math.random().toString(36).slice(2)}`), path, entry);
    return true;
  } catch (error) {
    // If the fault is the target's, the last attempt meets it again.
    if (errorCode(error) === undefined) throw error;
    return false;
  }
}

/** Replaces the file or link at `path`, if any, without following it. Only one process may do so at a time. */
export function swapIn(path: string, entry: NewEntry, folders: readonly string[]): void {
  // The name is always the same, so that doing the work again clears what a kill left.
  const beside = join(dirname(path), `.belay-draft-${shortHash(basename(path))}`);
  rmSync(beside, { force: true });
  if (!folders.some((folder) => swapFrom(folder, path, entry))) swapThrough(beside, path, entry);
}
