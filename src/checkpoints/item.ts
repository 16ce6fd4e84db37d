export const SKIP_REASONS = {
  ignored: "it is ignored",
  repository: "version control data is never touched",
  own: "it is one of Belay's own folders",
  worktree: "a subagent's worktree is left as it is",
  large: "it is too large to keep a copy of",
  unreadable: "it cannot be read, or its name is not UTF-8",
  special: "it is not a regular file",
  home: "it holds your whole home folder",
  huge: "it would take the project past the limits of a checkpoint",
} as const;

export type SkipReason = keyof typeof SKIP_REASONS;

/** What was at a path. These are stored as they are, so a change to them is a change of format. */
export type CheckpointItem =
  | { kind: "file"; mode: number; hash: string }
  /** `hash` names the record of its entries. It is empty where only the folder itself was noted. */
  | { kind: "folder"; mode: number; hash: string }
  | { kind: "link"; target: string }
  /** Something of which no copy was kept. A file's `stamp`, as `SIZE@TIME`, still shows whether it has changed. */
  | { kind: "skipped"; why: SkipReason; stamp?: string };

export type FolderEntries = Map<string, CheckpointItem>;

/** A side is undefined where nothing was. */
export interface PathChange {
  path: string;
  from?: CheckpointItem;
  to?: CheckpointItem;
}

/** A folder's content is no part of the folder itself: each entry is compared on its own. */
export function isSame(left: CheckpointItem | undefined, right: CheckpointItem | undefined): boolean {
  if (!left || !right) return left === right;
  if (left.kind === "file")
    return right.kind === "file" && left.mode === right.mode && left.hash === right.hash;
  if (left.kind === "folder") return right.kind === "folder" && left.mode === right.mode;
  if (left.kind === "link") return right.kind === "link" && left.target === right.target;
  return right.kind === "skipped" && left.stamp === right.stamp;
}

export const hashOf = (item: CheckpointItem | null | undefined): string | undefined =>
  item && "hash" in item ? item.hash : undefined;

export const contentOf = (item: CheckpointItem | undefined): string | undefined =>
  item?.kind === "file" ? item.hash : undefined;

export const stampIn = (item: CheckpointItem | undefined): string | undefined =>
  item?.kind === "skipped" ? item.stamp : undefined;

/** NaN for anything but a skipped file. */
export const skippedSizeOf = (item: CheckpointItem | undefined): number =>
  Number.parseInt(stampIn(item) ?? "", 10);

/** Files are most of any record, so they have a short form. */
type StoredEntry = [name: string, mode: number, hash: string] | [name: string, item: CheckpointItem];

export function formatEntries(entries: FolderEntries): string {
  const stored: StoredEntry[] = [];
  for (const [name, item] of entries)
    stored.push(item.kind === "file" ? [name, item.mode, item.hash] : [name, item]);
  return JSON.stringify(stored);
}

export function parseEntries(text: string): FolderEntries {
  const entries: FolderEntries = new Map();
  for (const entry of JSON.parse(text) as StoredEntry[])
    entries.set(entry[0], entry.length === 3 ? { kind: "file", mode: entry[1], hash: entry[2] } : entry[1]);
  return entries;
}
