// No checkpoint has a copy of what is ignored, oversized or outside the project. If a command takes such a file away,
// what the command wrote may be all that is left of it, so those that it could reach are looked at before and after.

import { lstatSync, readFileSync } from "node:fs";
import { blobId } from "../../core/digest.ts";
import { entryAt, ifReadable, readableNames } from "../../core/files.ts";
import { isInside, tempFolder } from "../../core/folders.ts";
import { MIB } from "../../core/limits.ts";
import type { LostContent } from "../checkpoint.ts";
import { itemInTree } from "../compare.ts";
import { type CheckpointItem, type PathChange, skippedSizeOf } from "../item.ts";
import { isRepositoryData, MAX_FILE_BYTES, noteOf, PERMISSION_BITS } from "../scan/capture.ts";
import { type CheckpointStore, isOwnPath } from "../store.ts";
import type { CommandReach } from "./reach.ts";

/** For all the folders that a command does not name, and again for those that it does. */
const MAX_WATCHED = 2000;
const MIN_WATCHED_IN_FOLDER = 50;

const MAX_HASHED_BYTES = 32 * MIB;

/** Tools fill and empty these all the time, and can make them again. */
const GENERATED = [
  /^(node_modules|__pycache__|\.?venv|dist|build|out|obj|target|coverage|\.next|\.turbo|\.gradle|\.tox)$/,
  /^\.(\w+_)?cache$/,
  /\.(o|pyc|class|tsbuildinfo|DS_Store)$/,
];

export const isGenerated = (path: string, root: string): boolean =>
  isInside(path, root) &&
  path
    .slice(root.length)
    .split("/")
    .some((name) => GENERATED.some((pattern) => pattern.test(name)));

interface WatchedFile {
  path: string;
  size: number;
  mtimeMs: number;
}

export interface Watch {
  /** The files nearest to the top of each folder. */
  folders: Map<string, WatchedFile[]>;
  /** How each path that the command names was. A file that it says it will move or remove has its hash too. */
  named: { path: string; from: CheckpointItem | undefined; hashed?: CheckpointItem }[];
}

/** The files nearest to `top`, out of `limit` entries. */
function filesBelow(top: string, limit: number): WatchedFile[] {
  const files: WatchedFile[] = [];
  const queue = [top];
  for (const path of queue) {
    const stats = entryAt(path);
    if (stats?.isFile() && stats.size > 0) files.push({ path, size: stats.size, mtimeMs: stats.mtimeMs });
    if (!stats?.isDirectory() || queue.length >= limit) continue;
    const names = readableNames(path).filter((name) => !isRepositoryData(name));
    for (const name of names.slice(0, limit - queue.length)) queue.push(`${path}/${name}`);
  }
  return files;
}

const isFolderAt = (path: string) => entryAt(path)?.isDirectory();

function skippedFolders({ lastScan, scope }: CheckpointStore): string[] {
  const paths: string[] = [];
  for (const [key, { names, skipped }] of lastScan?.folders ?? [])
    for (const [index, why] of skipped ?? [])
      if (why === "ignored" || why === "huge") paths.push(`${scope.root}${key}/${names[index]}`);
  return paths.filter(isFolderAt);
}

function hashed(path: string): CheckpointItem | undefined {
  const stats = lstatSync(path);
  if (!stats.isFile() || stats.size === 0 || stats.size > MAX_FILE_BYTES) return undefined;
  return { kind: "file", mode: stats.mode & PERMISSION_BITS, hash: blobId(readFileSync(path)) };
}

function noteNamed(paths: string[], writes: string[]): Watch["named"] {
  let bytes = 0;
  return paths.map((path) => {
    const from = noteOf(path);
    const item =
      writes.includes(path) && bytes < MAX_HASHED_BYTES ? ifReadable(() => hashed(path)) : undefined;
    if (item) bytes += skippedSizeOf(from);
    return { path, from, hashed: item };
  });
}

/** Notes the files beyond `tree` that a command could take away. Nothing is copied. */
export function startWatch(store: CheckpointStore, tree: CheckpointItem, reach: CommandReach): Watch {
  const { scope } = store;
  // Others change these all the time, and a command names them only as somewhere to go.
  const isPublic = (path: string) =>
    [scope.root, scope.home, tempFolder(scope.env)].some((each) => isInside(each, path));
  const named = [...new Set([...reach.writes, ...reach.sources])].filter(
    (path) => itemInTree(store, tree, path)?.kind === "skipped" && !isPublic(path) && !isOwnPath(scope, path),
  );
  const isInReach = (path: string) =>
    (reach.opaque || reach.sources.some((source) => isInside(path, source))) &&
    !isGenerated(path, scope.root);
  const unnamed = reach.opaque || reach.sources.length ? skippedFolders(store).filter(isInReach) : [];
  const folders: Watch["folders"] = new Map();
  for (const paths of [unnamed, named.filter(isFolderAt)]) {
    const limit = Math.max(MAX_WATCHED / paths.length, MIN_WATCHED_IN_FOLDER);
    for (const path of paths) folders.set(path, filesBelow(path, Math.floor(limit)));
  }
  return { folders, named: noteNamed(named, reach.writes) };
}

function lossOf({ path, size, mtimeMs }: WatchedFile): LostContent | undefined {
  const stats = ifReadable(() => lstatSync(path));
  if (stats?.size === size && stats.mtimeMs === mtimeMs) return undefined;
  return { path, isGone: !stats?.isFile() || stats.size < size };
}

/** What the command did to them. A file that it moved to where a copy was made is a change that can be taken back. */
export function endWatch({ contents }: CheckpointStore, watch: Watch) {
  const lost = [...watch.folders].flatMap(([path, files]): LostContent[] => {
    const losses = files.flatMap((file) => lossOf(file) ?? []);
    return losses.length > 1 ? [{ path, isGone: losses.some(({ isGone }) => isGone) }] : losses;
  });
  const named: PathChange[] = [];
  const moved: PathChange[] = [];
  for (const { path, from, hashed } of watch.named) {
    const to = noteOf(path);
    if (!to && hashed?.kind === "file" && contents.sizeOf(hashed.hash) !== undefined)
      moved.push({ path, from: hashed });
    else if (from || to) named.push({ path, from, to });
  }
  return { lost, named, moved };
}
