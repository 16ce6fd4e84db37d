// Opens and closes the spans of a history. Each is saved before its work starts, so that a kill leaves a trace.

import { existsSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { ifReadable } from "../../core/files.ts";
import { ancestors } from "../../core/folders.ts";
import type { ChangeSpan } from "../checkpoint.ts";
import { changesIn, changesKind, itemInTree } from "../compare.ts";
import { type CheckpointHistory, lastTree } from "../history.ts";
import { type CheckpointItem, isSame, type PathChange } from "../item.ts";
import { draftOf } from "../replace.ts";
import { type ScanCache, stampFinder } from "../scan/cache.ts";
import { captureSingle, MAX_REPLACED_BYTES } from "../scan/capture.ts";
import { takeSnapshot } from "../scan/snapshot.ts";
import type { CheckpointStore } from "../store.ts";
import { changedWithin, LAG_MS, traceOrigins } from "./file-times.ts";
import type { CommandReach } from "./reach.ts";

/** The files that the session has changed one by one, each as it was last stored. */
function singleFiles({ checkpoints }: CheckpointHistory): Map<string, CheckpointItem | undefined> {
  const spans = checkpoints.flatMap((each) => each.spans).filter(({ by }) => by !== "rewind");
  return new Map(
    spans.flatMap(({ files }) => files.map(({ path, from, to }) => [path, to ?? from] as const)),
  );
}

/** The files that an edit is about to write, and the folders that it must make for them. */
export function beforeEdit(
  store: CheckpointStore,
  history: CheckpointHistory,
  paths: string[],
): PathChange[] {
  const stored = singleFiles(history);
  const tree = lastTree(history);
  return paths.flatMap((path) => {
    const previous = stored.get(path) ?? (tree && itemInTree(store, tree, path));
    const folders = ancestors(dirname(path)).filter((folder) => !existsSync(folder));
    return [
      ...folders.map((folder) => ({ path: folder })),
      { path, from: captureSingle(path, store.contents, previous) },
    ];
  });
}

/** Notes how a span's single files are now, and forgets those that are as they were. */
export function closeFiles({ contents }: CheckpointStore, span: ChangeSpan): void {
  const changes = span.files.map(({ path, from }) => ({
    path,
    from,
    to: captureSingle(path, contents, from),
  }));
  span.files = changes.filter(({ from, to }) => !isSame(from, to));
}

export const hasFile = ({ files }: ChangeSpan, path: string): boolean =>
  files.some((each) => each.path === path);

/** What a span already knows of a file stands. */
export function addFiles(span: ChangeSpan, changes: PathChange[]): void {
  span.files.push(...changes.filter(({ path }) => !hasFile(span, path)));
}

/** A span for the commands that are running. A file that Write or Edit has touched is covered wherever it is. */
export function openCommand(
  store: CheckpointStore,
  history: CheckpointHistory,
  start: CheckpointItem,
  reaches: CommandReach[],
): ChangeSpan {
  const files = [...singleFiles(history)]
    .filter(([path, item]) => item?.kind !== "folder" && itemInTree(store, start, path)?.kind === "skipped")
    .map(([path, previous]) => ({ path, from: captureSingle(path, store.contents, previous) }));
  return {
    by: "command",
    startedMs: Date.now(),
    start,
    files,
    writes: reaches.flatMap(({ writes }) => writes),
    sources: reaches.flatMap(({ sources }) => sources),
    opaque: reaches.some(({ opaque }) => opaque),
  };
}

/** What closing a command's span needs to know, and no later process does. */
export interface OpenCommand {
  /** The scan that the span began with. */
  startScan: ScanCache | undefined;
  mayMove: boolean;
  /** No command was running during that scan. */
  isFirst: boolean;
}

/** Returns the project as the commands left it. `isLast` says that none is still running. */
export async function closeCommand(
  store: CheckpointStore,
  span: ChangeSpan,
  { startScan, mayMove, isFirst }: OpenCommand,
  isLast: boolean,
): Promise<CheckpointItem> {
  const stoppedMs = Date.now();
  const end = await takeSnapshot(store, span.start);
  const stampOf = startScan && stampFinder(startScan, store.scope.root);
  const scanned = changesIn(store, { ...span, end, files: [] });
  const { arrived, moved } = traceOrigins(scanned, { startedMs: span.startedMs, mayMove, stampOf });
  // A scan of a large project takes long enough for someone to save a file.
  const idle: [number, number][] = [];
  if (isFirst && startScan) idle.push([startScan.takenMs - LAG_MS, span.startedMs - LAG_MS]);
  if (isLast) idle.push([stoppedMs + LAG_MS, Date.now()]);
  const mistimed = changedWithin(scanned, idle);
  closeFiles(store, span);
  addFiles(span, moved);
  Object.assign(span, { end, endedMs: Date.now(), arrived, mistimed });
  return end;
}

/** Whether a rewind could learn nothing from a span that has ended. */
export function isIdle({ start, end, files, lost = [], named = [] }: ChangeSpan): boolean {
  const isUnchanged =
    JSON.stringify(start) === JSON.stringify(end) && named.every(({ from, to }) => isSame(from, to));
  return isUnchanged && files.length + lost.length === 0;
}

/** Cuts a rewind's steps down to what it has done of them. */
export function closeRewind({ contents }: CheckpointStore, span: ChangeSpan): void {
  span.files = span.files.flatMap(({ path, from, to }) => {
    ifReadable(() => rmSync(draftOf(path), { force: true }));
    const now = captureSingle(path, contents, to, MAX_REPLACED_BYTES);
    // A folder gets its mode last.
    const isHalfWay = now
      ? now.kind === "folder" && [from?.kind, to?.kind].includes("folder")
      : changesKind({ path, from, to });
    return (isSame(now, to) || isHalfWay) && !isSame(now, from) ? [{ path, from, to: now }] : [];
  });
  span.endedMs = Date.now();
}

/** Scans the project, and with that closes the span that a killed process left open, if there is one. */
export async function settle(store: CheckpointStore, history: CheckpointHistory): Promise<CheckpointItem> {
  const span = history.checkpoints.at(-1)?.spans.at(-1);
  const isOpen = span !== undefined && span.endedMs === undefined && !span.end;
  if (isOpen && span.by === "rewind" && !span.start) closeRewind(store, span);
  const tree = await takeSnapshot(store, lastTree(history));
  if (isOpen && span.endedMs === undefined) {
    closeFiles(store, span);
    span.end = tree;
  }
  return tree;
}
