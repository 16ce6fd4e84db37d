import { chmodSync, renameSync, rmdirSync, symlinkSync, unlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { entryAt, makeFolder, realPath } from "../../core/files.ts";
import { ancestors } from "../../core/folders.ts";
import { changesKind } from "../compare.ts";
import type { ContentStore } from "../contents.ts";
import { contentOf, type PathChange } from "../item.ts";
import { replaceFile, replaceWith } from "../replace.ts";
import { leadsThroughLink, namesakeAt } from "../spellings.ts";
import type { CheckpointStore } from "../store.ts";
import type { Remark } from "./steps.ts";

const OWNER_ACCESS = 0o700;

function refuseLinks(path: string): void {
  if (realPath(path) !== path && leadsThroughLink(path)) throw new Error(`${path} now leads through a link`);
}

/** A read-only folder could be neither emptied nor filled. */
function unlockFolder({ path, to }: PathChange): void {
  if (to?.kind !== "folder") return;
  refuseLinks(path);
  chmodSync(path, to.mode | OWNER_ACCESS);
}

/** Never recursive, so that only what the plan names can go. */
function clear(step: PathChange): void {
  const { path, from, to } = step;
  if (!to || (from && !changesKind(step))) return;
  refuseLinks(dirname(path));
  if (to.kind === "folder") rmdirSync(path);
  else unlinkSync(path);
}

function put({ path, from }: PathChange, contents: ContentStore): void {
  if (!from) return;
  refuseLinks(dirname(path));
  makeFolder(dirname(path));
  if (from.kind === "folder") makeFolder(path, OWNER_ACCESS);
  if (from.kind === "link") replaceWith(path, (temporary) => symlinkSync(from.target, temporary));
  if (from.kind !== "file") return;
  const content = contents.read(from.hash);
  if (!content) throw new Error("its stored copy is missing or damaged");
  replaceFile(path, content, from.mode);
}

function setFolderMode({ path, from }: PathChange): void {
  if (from?.kind !== "folder") return;
  refuseLinks(path);
  chmodSync(path, from.mode);
}

/** Gives a path's namesake the path's own spelling, which writing over it would not. */
function respell({ path }: PathChange): void {
  const namesake = namesakeAt(path);
  if (namesake && basename(namesake) !== basename(path)) renameSync(namesake, path);
}

/**
 * Where a step is to put back `Readme` and the disk takes `README` for that, removing `README` afterwards would remove
 * both. One of the same kind is `reused`: it is renamed and written over. One of another kind must be `cleared` first.
 */
function findNamesakes(steps: PathChange[]): { reused: Set<string>; cleared: string[] } {
  const found = { reused: new Set<string>(), cleared: [] as string[] };
  for (const { path, from, to } of steps) {
    const namesake = from && !to ? namesakeAt(path) : undefined;
    if (!namesake) continue;
    if (entryAt(namesake)?.isDirectory() === (from?.kind === "folder")) found.reused.add(namesake);
    else found.cleared.push(path, namesake);
  }
  return found;
}

/** A file that could not be written may live on in one that is to go. Those then count as failed too. */
function holdBack(steps: PathChange[], failures: Map<string, string>): void {
  const unwritten = steps.filter(({ path, from }) => from?.kind === "file" && failures.has(path));
  const hashes = new Set(unwritten.map(({ from }) => contentOf(from)));
  const isAnyMissing = unwritten.some(({ to }) => !to);
  for (const { path, from, to } of steps) {
    const mayHoldOne = to?.kind === "file" && (hashes.has(to.hash) || (isAnyMissing && !from));
    if (mayHoldOne && !failures.has(path))
      failures.set(path, "it may hold a file that could not be put back");
  }
}

/**
 * Takes each change back, and returns those that failed. What is missing comes back before anything is overwritten or
 * removed, so that a file which was moved is in one place or the other, however this ends.
 */
export async function restore(steps: PathChange[], { contents, pace }: CheckpointStore): Promise<Remark[]> {
  const failures = new Map<string, string>();
  async function forEach(ordered: PathChange[], act: (step: PathChange) => void): Promise<void> {
    for (const step of ordered) {
      try {
        if (!failures.has(step.path)) act(step);
      } catch (error) {
        failures.set(step.path, messageOf(error));
      }
      if (pace.isDue) await pace.pause();
    }
  }
  const { reused, cleared } = findNamesakes(steps);
  const swapped = new Set([...steps.filter(changesKind).map(({ path }) => path), ...cleared]);
  const mustWait = ({ path }: PathChange) =>
    swapped.size > 0 && ancestors(path).some((each) => swapped.has(each));
  const taken = steps.filter(({ path }) => !reused.has(path));
  const [waiting, free] = [taken.filter(mustWait), taken.filter((step) => !mustWait(step))];
  const missing = free.filter(({ to }) => !to);
  const deepestFirst = (some: PathChange[]) => some.toReversed();

  await forEach(steps, unlockFolder);
  if (reused.size > 0) await forEach(missing, respell);
  await forEach(missing, (step) => put(step, contents));
  holdBack(steps, failures);
  await forEach(
    free.filter(({ to }) => to),
    (step) => put(step, contents),
  );
  await forEach(deepestFirst(waiting), clear);
  await forEach(waiting, (step) => put(step, contents));
  holdBack(steps, failures);
  await forEach(deepestFirst(free), clear);
  await forEach(deepestFirst(steps), setFolderMode);
  return [...failures].map(([path, reason]) => ({ path, reason }));
}
