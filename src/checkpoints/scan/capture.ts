import { lstatSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { dirname } from "node:path";
import { errorCode } from "../../core/errors.ts";
import { realPath } from "../../core/files.ts";
import { MIB } from "../../core/limits.ts";
import type { ContentStore } from "../contents.ts";
import { type CheckpointItem, hashOf, type SkipReason } from "../item.ts";
import { listedPath } from "../spellings.ts";

export const PERMISSION_BITS = 0o7777;

/** The largest file that a scan copies. */
export const MAX_FILE_BYTES = 10 * MIB;

/** As much as Write and Edit can change. */
const MAX_SINGLE_BYTES = 32 * MIB;

/** A rewind copies a file of up to this size in order to put an earlier version in its place. */
export const MAX_REPLACED_BYTES = 512 * MIB;

export const isRepositoryData = (name: string): boolean =>
  name[0] === "." && /^\.(git|hg|jj|svn)$/i.test(name);

interface Wanted {
  maxBytes: number;
  /** Only note that it is there. */
  skip?: SkipReason;
  /** The hash of what was last kept for this path, which need not be stored twice. */
  stored?: string;
}

type Found = Exclude<CheckpointItem, { kind: "file" }> | { kind: "read"; mode: number; content: Buffer };

/** A name that is not UTF-8 is read with replacement characters, under which it cannot be found. */
const isGarbled = (name: string) => name.includes("\ufffd");

export const stampText = ({ size, mtimeMs }: Stats): string => `${size}@${mtimeMs}`;

function skipped(why: SkipReason, stats: Stats): Found {
  return { kind: "skipped", why, stamp: stats.isFile() ? stampText(stats) : undefined };
}

function look(path: string, { maxBytes, skip }: Wanted): Found | undefined {
  try {
    const stats = lstatSync(path);
    const mode = stats.mode & PERMISSION_BITS;
    if (skip) return skipped(skip, stats);
    if (stats.isDirectory()) return { kind: "folder", mode, hash: "" };
    if (stats.isSymbolicLink()) {
      const target = readlinkSync(path);
      return isGarbled(target) ? skipped("unreadable", stats) : { kind: "link", target };
    }
    if (!stats.isFile()) return skipped("special", stats);
    return stats.size > maxBytes
      ? skipped("large", stats)
      : { kind: "read", mode, content: readFileSync(path) };
  } catch (error) {
    const isGone = ["ENOENT", "ENOTDIR"].includes(errorCode(error) ?? "") && !isGarbled(path);
    return isGone ? undefined : { kind: "skipped", why: "unreadable" };
  }
}

/** Stores what is at a path. A folder is only noted. It throws only if the store fails. */
export function capture(path: string, contents: ContentStore, wanted: Wanted): CheckpointItem | undefined {
  const found = look(path, wanted);
  if (found?.kind !== "read") return found;
  return { kind: "file", mode: found.mode, hash: contents.add(found.content, wanted.stored, path) };
}

/** Notes a path's size and time, and stores nothing. */
export function noteOf(path: string): CheckpointItem | undefined {
  const found = look(path, { maxBytes: 0, skip: "ignored" });
  return found?.kind === "skipped" && listedPath(path) === path ? found : undefined;
}

/** Stores a single file, ignored or not, and wherever it is. `previous` is what was last stored of it. */
export function captureSingle(
  path: string,
  contents: ContentStore,
  previous?: CheckpointItem,
  maxBytes = MAX_SINGLE_BYTES,
): CheckpointItem | undefined {
  // Neither what a link further up leads to, nor a file with another spelling, is this file.
  if (realPath(dirname(path)) !== dirname(path) || listedPath(path) !== path) return undefined;
  const skip = path.split("/").some(isRepositoryData) ? "repository" : undefined;
  return capture(path, contents, { maxBytes, skip, stored: hashOf(previous) });
}
