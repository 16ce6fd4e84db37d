export const MIB = 2 ** 20;

export const SKIP_REASONS = {
  ignored: "it is ignored",
  repository: "version control data is never touched",
  own: "it is one of Belay's own folders",
  worktree: "a subagent's worktree is left as it is",
  large: "it is too large to keep a copy of",
  unreadable: "it cannot be read, or its name is not UTF-8",
  special: "it is not a regular file",
  home: "it holds your whole home folder",
  huge: "it has over 100,000 files or 512 MiB that are not ignored",
} as const;

export type SkipReason = keyof typeof SKIP_REASONS;

/** What was at a path. These are stored as they are, so a change to them is a change of format. */
export type CheckpointItem =
  | { kind: "file"; mode: number; hash: string }
  /** `hash` names its `FolderEntries`, as JSON. */
  | { kind: "folder"; mode: number; hash: string }
  | { kind: "link"; target: string }
  /** Something of which no copy was kept. A file's `stamp` still shows whether it has changed. */
  | { kind: "skipped"; why: SkipReason; stamp?: string };

export type FolderEntries = [name: string, item: CheckpointItem][];

/** Single files by absolute path. Null where there was none. */
export type ItemsByPath = Record<string, CheckpointItem | null>;

/** A project at one moment. */
export interface Snapshot {
  tree: CheckpointItem;
  /** The files that Write or Edit had touched by then, and that `tree` does not cover. */
  others: ItemsByPath;
}

/** A folder's content is no part of the folder itself: each entry is compared on its own. */
export function isSame(left: CheckpointItem | undefined, right: CheckpointItem | undefined): boolean {
  if (left?.kind === "folder" && right?.kind === "folder") return left.mode === right.mode;
  return JSON.stringify(left) === JSON.stringify(right);
}

export const hashOf = (item: CheckpointItem | null | undefined): string | undefined =>
  item && "hash" in item ? item.hash : undefined;
