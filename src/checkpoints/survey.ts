import { lstatSync, readdirSync, type Stats } from "node:fs";
import { IgnoreRules } from "../core/ignore-rules.ts";
import { MIB, type SkipReason } from "./item.ts";
import { isSameStamp, newStamps, setStamp } from "./stamps.ts";
import type { CheckpointScope } from "./store.ts";

export const MAX_FILE_BYTES = 10 * MIB;
const MAX_TOTAL_BYTES = 512 * MIB;
const MAX_ENTRIES = 100_000;

export const isRepositoryData = (name: string): boolean => /^\.(git|hg|jj|svn)$/i.test(name);

/** What a folder holds, as far as that shows without reading a file. */
export interface FolderListing {
  names: string[];
  ownStamp: number[];
  /** In the order of `names`. */
  stamps: number[];
  rulesKey: string;
  /** The entries that are left out, by their place in `names`. */
  skipped: Map<number, SkipReason>;
}

export interface Surveyed extends FolderListing {
  path: string;
  mode: number;
  /** By their place in `names`. */
  folders: Map<number, Surveyed>;
}

/** Undefined for what cannot be read, which is recorded as such when its turn comes to be saved. */
function attempt<Result>(operation: () => Result): Result | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}

/**
 * Walks a project, without following links. Undefined if it is over the limits, which is thus known before
 * anything is copied. A folder that has not changed since `earlier` is neither listed nor matched again.
 */
export function survey(
  { root, ownFolders, worktrees }: CheckpointScope,
  earlier: ReadonlyMap<string, FolderListing>,
): Surveyed | undefined {
  const nowMs = Date.now();
  let entries = 0;
  let bytes = 0;
  const isOverLimit = () => entries > MAX_ENTRIES || bytes > MAX_TOTAL_BYTES;

  function whySkipped(path: string, name: string, stats: Stats, rules: IgnoreRules): SkipReason | undefined {
    if (isRepositoryData(name)) return "repository";
    if (ownFolders.includes(path)) return "own";
    if (path === `${worktrees}/${name}`) return "worktree";
    return rules.ignores(path, stats.isDirectory()) ? "ignored" : undefined;
  }

  function visit(path: string, own: Stats, outerRules: IgnoreRules): Surveyed | undefined {
    const ownStamp = newStamps(1);
    setStamp(ownStamp, 0, own, nowMs);
    const before = earlier.get(path);
    const unchanged = before && isSameStamp(before.ownStamp, 0, ownStamp, 0) ? before : undefined;
    const names = unchanged?.names ?? attempt(() => readdirSync(path).sort());
    if (!names) return undefined;
    const rules = outerRules.within(path, names);
    const settled = unchanged?.rulesKey === rules.key ? unchanged.skipped : undefined;
    const skipped = settled ?? new Map<number, SkipReason>();
    const stamps = newStamps(names.length);
    const folders = new Map<number, Surveyed>();
    for (let index = 0; index < names.length && !isOverLimit(); index++) {
      const name = names[index] as string;
      const child = `${path}/${name}`;
      const stats = attempt(() => lstatSync(child));
      if (!stats) continue;
      setStamp(stamps, index, stats, nowMs);
      const why = settled ? settled.get(index) : whySkipped(child, name, stats, rules);
      if (why) {
        skipped.set(index, why);
        continue;
      }
      entries++;
      if (stats.size <= MAX_FILE_BYTES) bytes += stats.size;
      const folder = stats.isDirectory() && visit(child, stats, rules);
      if (folder) folders.set(index, folder);
    }
    return { path, mode: own.mode, names, ownStamp, stamps, rulesKey: rules.key, skipped, folders };
  }

  const top = visit(root, lstatSync(root), new IgnoreRules(root));
  return isOverLimit() ? undefined : top;
}
