import { lstatSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { errorCode } from "../core/errors.ts";
import type { ContentStore } from "./contents.ts";
import { type CheckpointItem, hashOf, type SkipReason } from "./item.ts";

export const PERMISSION_BITS = 0o7777;

interface Wanted {
  maxBytes: number;
  /** Only note that it is there. */
  skip?: SkipReason;
  /** What was last stored for this path, which need not be stored twice. */
  previous?: CheckpointItem | null;
}

type Found =
  Exclude<CheckpointItem, { kind: "file" | "folder" }> | { kind: "read"; mode: number; content: Buffer };

/** A name that is not UTF-8 is read with replacement characters, under which it cannot be found. */
const isGarbled = (name: string) => name.includes("\ufffd");

function skipped(why: SkipReason, stats: Stats): Found {
  return { kind: "skipped", why, stamp: stats.isFile() ? `${stats.size}@${stats.mtimeMs}` : undefined };
}

function look(path: string, { maxBytes, skip }: Wanted): Found | undefined {
  try {
    const stats = lstatSync(path);
    if (skip) return skipped(skip, stats);
    if (stats.isSymbolicLink()) {
      const target = readlinkSync(path);
      return isGarbled(target) ? skipped("unreadable", stats) : { kind: "link", target };
    }
    if (!stats.isFile()) return skipped(stats.isDirectory() ? "unreadable" : "special", stats);
    if (stats.size > maxBytes) return skipped("large", stats);
    return { kind: "read", mode: stats.mode & PERMISSION_BITS, content: readFileSync(path) };
  } catch (error) {
    const isGone = ["ENOENT", "ENOTDIR"].includes(errorCode(error) ?? "") && !isGarbled(path);
    return isGone ? undefined : { kind: "skipped", why: "unreadable" };
  }
}

/** Stores what is at a path, unless it is a folder. It throws only if the store fails. */
export function capture(path: string, contents: ContentStore, wanted: Wanted): CheckpointItem | undefined {
  const found = look(path, wanted);
  if (found?.kind !== "read") return found;
  return { kind: "file", mode: found.mode, hash: contents.add(found.content, hashOf(wanted.previous), path) };
}
