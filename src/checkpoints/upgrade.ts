// Version 1 of a history had a span for each turn, and another name for each content.

import { rebase } from "../core/checkouts/records.ts";
import { asFirstSeen } from "../core/folders.ts";
import type { ChangeSpan, Checkpoint } from "./checkpoint.ts";
import { compare, itemInTree } from "./compare.ts";
import { type CheckpointItem, type FolderEntries, isSame, type PathChange } from "./item.ts";
import { traceOrigins } from "./record/file-times.ts";
import type { CheckpointScope, CheckpointStore } from "./store.ts";

/** Single files by absolute path. Null where there was none. */
type FirstFiles = Record<string, CheckpointItem | null>;

interface FirstSnapshot {
  tree: CheckpointItem;
  /** The files that Write or Edit had touched by then, and that `tree` does not cover. */
  others: FirstFiles;
}

interface FirstSpan {
  start: FirstSnapshot;
  end?: FirstSnapshot;
}

export interface FirstCheckpoint extends Pick<Checkpoint, "id" | "time" | "message" | "prompt" | "virtual"> {
  spans: [FirstSpan, ...FirstSpan[]];
  outside?: string[];
}

export interface FirstHistory {
  version: 1;
  sessionId: string;
  checkpoints: FirstCheckpoint[];
  /** Each file that Write or Edit had touched, as it was before the first time. */
  touched: FirstFiles;
}

export function itemsOfFirst(
  { touched }: FirstHistory,
  { spans }: FirstCheckpoint,
): (CheckpointItem | null)[] {
  const snapshots = spans.flatMap(({ start, end }) => (end ? [start, end] : [start]));
  return [
    ...snapshots.flatMap(({ tree, others }) => [tree, ...Object.values(others)]),
    ...Object.values(touched),
  ];
}

/** Stores contents again under their new names. One that is damaged keeps its old name, and is reported when it is needed. */
function renamer({ contents, pace }: CheckpointStore) {
  const names = new Map<string, string>();

  async function renameFolder(hash: string): Promise<string> {
    const before = contents.readFolder(hash);
    if (!before) return hash;
    const entries: FolderEntries = new Map();
    for (const [name, entry] of before) entries.set(name, await rename(entry));
    return contents.addFolder(entries);
  }

  function renameFile(hash: string): string {
    const content = contents.read(hash);
    return content ? contents.add(content) : hash;
  }

  async function rename(item: CheckpointItem): Promise<CheckpointItem> {
    if (!("hash" in item)) return item;
    if (pace.isDue) await pace.pause();
    const key = `${item.kind} ${item.hash}`;
    const hash =
      names.get(key) ?? (item.kind === "file" ? renameFile(item.hash) : await renameFolder(item.hash));
    names.set(key, hash);
    return { ...item, hash };
  }
  return rename;
}

/** Version 1 names files by where they were then, and the checkout may have moved since. */
function atPresentRoot(history: FirstHistory, scope: CheckpointScope): FirstHistory {
  const first = asFirstSeen(scope.root, scope);
  const moved = (files: FirstFiles) =>
    Object.fromEntries(Object.entries(files).map(([path, item]) => [rebase(path, first, scope.root), item]));
  for (const { start, end } of history.checkpoints.flatMap(({ spans }) => spans))
    for (const snapshot of end ? [start, end] : [start]) snapshot.others = moved(snapshot.others);
  return { ...history, touched: moved(history.touched) };
}

/** Each turn becomes one command, about which nothing is known but what it changed. */
export async function upgradeHistory(store: CheckpointStore, stored: FirstHistory): Promise<Checkpoint[]> {
  const history = atPresentRoot(stored, store.scope);
  const rename = renamer(store);
  store.pace.progress = () => "upgrading the earlier ones";

  async function touchedAt(
    { tree, others }: FirstSnapshot,
    path: string,
  ): Promise<CheckpointItem | undefined> {
    const covered = itemInTree(store, tree, path);
    const beside = path in others ? others[path] : history.touched[path];
    const item = covered?.kind === "skipped" ? beside : covered;
    return item ? rename(item) : undefined;
  }

  const allSpans = history.checkpoints.flatMap(({ spans }) => spans);

  async function upgradeSpan(span: FirstSpan, checkpoint: FirstCheckpoint): Promise<ChangeSpan> {
    // One that was killed lasts until the next scan.
    const { start, end = allSpans[allSpans.indexOf(span) + 1]?.start } = span;
    const files: PathChange[] = [];
    for (const path of Object.keys(history.touched)) {
      const change = { path, from: await touchedAt(start, path), to: end && (await touchedAt(end, path)) };
      if (!end || !isSame(change.from, change.to)) files.push(change);
    }
    const startedMs = Date.parse(checkpoint.time);
    const trees = { start: await rename(start.tree), end: end && (await rename(end.tree)) };
    store.contents.commit();
    const endedMs = span.end && startedMs;
    if (checkpoint.message === undefined) return { by: "rewind", startedMs, endedMs, ...trees, files };
    const created = compare(store, trees.start, trees.end ?? trees.start).filter(({ from }) => !from);
    const { arrived } = traceOrigins(created, { startedMs, mayMove: true });
    return {
      by: "command",
      startedMs,
      endedMs,
      ...trees,
      files,
      writes: checkpoint.outside,
      opaque: true,
      arrived,
    };
  }

  const checkpoints: Checkpoint[] = [];
  for (const checkpoint of history.checkpoints) {
    const { id, time, message, prompt, virtual } = checkpoint;
    const spans: ChangeSpan[] = [];
    for (const span of checkpoint.spans) spans.push(await upgradeSpan(span, checkpoint));
    const tree = await rename(checkpoint.spans[0].start.tree);
    const to = message === undefined ? /\d+/.exec(prompt)?.[0] : undefined;
    checkpoints.push({ id, time, message, prompt, virtual, tree, spans, rewind: to ? { to } : undefined });
  }
  return checkpoints;
}
