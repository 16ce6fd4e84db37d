import { chmodSync, rmdirSync, symlinkSync, unlinkSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "../core/errors.ts";
import { makeFolder, realPath } from "../core/files.ts";
import type { PathChange } from "./compare.ts";
import type { ContentStore } from "./contents.ts";
import type { Remark } from "./plan.ts";
import { replaceFile, replaceWith } from "./replace.ts";

const OWNER_ACCESS = 0o700;

function refuseLinks(path: string): void {
  if (realPath(path) !== path) throw new Error(`${path} now leads through a link`);
}

/** A read-only folder could be neither emptied nor filled. */
function unlockFolder({ path, to }: PathChange): void {
  if (to?.kind !== "folder") return;
  refuseLinks(path);
  chmodSync(path, to.mode | OWNER_ACCESS);
}

/** Never recursive, so that only what the plan names can go. */
function clear({ path, from, to }: PathChange): void {
  const isFolder = to?.kind === "folder";
  const isReplacedInPlace = from && (from.kind === "folder") === isFolder;
  if (!to || isReplacedInPlace) return;
  refuseLinks(dirname(path));
  if (isFolder) rmdirSync(path);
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

/** Takes each change back. One that fails does not stop the others, and is returned. */
export function restore(steps: PathChange[], contents: ContentStore): Remark[] {
  const failures = new Map<string, string>();
  function forEach(ordered: PathChange[], act: (step: PathChange) => void): void {
    for (const step of ordered) {
      try {
        if (!failures.has(step.path)) act(step);
      } catch (error) {
        failures.set(step.path, messageOf(error));
      }
    }
  }
  const deepestFirst = steps.toReversed();
  forEach(steps, unlockFolder);
  forEach(deepestFirst, clear);
  forEach(steps, (step) => put(step, contents));
  forEach(deepestFirst, setFolderMode);
  return [...failures].map(([path, reason]) => ({ path, reason }));
}
