import { join } from "node:path";
import { digestOf } from "../pieces.ts";
import type { Layers } from "./layers.ts";
import type { State } from "./marks.ts";
import type { OverlayChange } from "./types.ts";

/** One path at which the disk is not as the overlay wants it. */
export interface Difference {
  path: string;
  disk: State | null;
  wanted: State | null;
  /** The disk has changed since the overlay first changed this path. */
  conflicts: boolean;
}

export interface Survey {
  /** Each folder comes before its content. */
  differences: Difference[];
  /** Marked paths with no difference at or below them. */
  settled: string[];
}

interface Folder {
  path: string;
  isOnDisk: boolean;
  isWanted: boolean;
}

function isSame(a: State | null, b: State | null): boolean {
  if (!a || !b) return a === b;
  const hasSameMode = a.mode === undefined || b.mode === undefined || a.mode === b.mode;
  return a.kind === b.kind && a.hash === b.hash && a.target === b.target && hasSameMode;
}

const isFolder = (state: State | null) => state?.kind === "directory";

/** Where an apply that was killed may have left a path: cleared for another kind of thing, or a folder without its mode. */
function isHalfway(base: State | null, disk: State | null, wanted: State | null): boolean {
  if (!wanted || isFolder(base) === isFolder(wanted)) return false;
  return !disk || (isFolder(disk) && isFolder(wanted));
}

async function surveyPath(layers: Layers, path: string, folder: Folder): Promise<Survey> {
  const mark = await layers.marks.get(path);
  // Another process has made its place, and is about to write the mark.
  if (!mark && folder.isWanted) return { differences: [], settled: [] };
  const { base = null, now = null } = mark ?? {};
  const disk = folder.isOnDisk ? await layers.onDisk(path) : null;
  const hash = now?.kind === "file" ? await digestOf(layers.marks.pieces(path)) : undefined;
  const wanted = folder.isWanted && now ? { ...now, hash } : null;
  const below = await surveyFolder(layers, { path, isOnDisk: isFolder(disk), isWanted: isFolder(wanted) });
  const isNeededBelow = below.differences.length > 0 && !isFolder(disk);
  const isUntouched = folder.isWanted && isSame(base, wanted) && !isNeededBelow;
  if (isUntouched || isSame(disk, wanted))
    return below.differences.length > 0 ? below : { differences: [], settled: [path] };
  const difference = { path, disk, wanted, conflicts: !isSame(base, disk) && !isHalfway(base, disk, wanted) };
  return { differences: [difference, ...below.differences], settled: below.settled };
}

async function surveyFolder(layers: Layers, folder: Folder): Promise<Survey> {
  const { path, isOnDisk, isWanted } = folder;
  const marked = isOnDisk || isWanted ? await layers.marks.namesIn(path) : [];
  // A folder that is to go takes with it whatever has appeared in it since.
  const doomed = (isOnDisk && !isWanted && (await layers.lower.list(path))) || [];
  const parts: Survey[] = [];
  for (const name of [...new Set([...marked, ...doomed.map((entry) => entry.name)])].sort())
    parts.push(await surveyPath(layers, join(path, name), folder));
  return {
    differences: parts.flatMap((part) => part.differences),
    settled: parts.flatMap((part) => part.settled),
  };
}

/** Compares the overlay's changes with the folder as it is now. */
export const survey = (layers: Layers): Promise<Survey> =>
  surveyFolder(layers, { path: "/", isOnDisk: true, isWanted: true });

export const removalThenAddition = (difference: Difference): Difference[] => [
  { ...difference, wanted: null },
  { ...difference, disk: null },
];

/** Something that becomes another kind of thing is a removal, and then an addition. */
export function stepsOf(difference: Difference): Difference[] {
  const { disk, wanted } = difference;
  if (!disk || !wanted || disk.kind === wanted.kind) return [difference];
  return removalThenAddition(difference);
}

function changeOf({ disk, wanted }: Difference): OverlayChange["change"] {
  if (!wanted) return "deleted";
  return disk ? "modified" : "added";
}

export function toChange(difference: Difference): OverlayChange {
  const { path, disk, wanted } = difference;
  return { path: path.slice(1), change: changeOf(difference), kind: (wanted ?? disk)?.kind ?? "file" };
}
