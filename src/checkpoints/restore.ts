import { chmodSync, rmdirSync, symlinkSync, unlinkSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "../core/errors.ts";
import { makeFolder, realPath } from "../core/files.ts";
import type { Change } from "./compare.ts";
import type { Contents } from "./contents.ts";
import type { Remark } from "./plan.ts";
import { replaceFile, replaceWith } from "./replace.ts";

const OWNER_ACCESS = 0o700;

function refuseLinks(path: string): void {
  if (realPath(path) !== path) throw new Error(`${path} now leads through a link`);
}

/** A read-only folder could be neither emptied nor filled. */
function unlockFolder({ path, to }: Change): void {
  if (to?.kind !== "folder") return;
  refuseLinks(path);
  chmodSync(path, to.mode | OWNER_ACCESS);
}

/** Never recursive, so that only what the plan names can go. */
function clear({ path, from, to }: Change): void {
  const isFolder = to?.kind === "folder";
  const isReplacedInPlace = from && (from.kind === "folder") === isFolder;
  if (!to || isReplacedInPlace) return;
  refuseLinks(dirname(path));
  if (isFolder) rmdirSync(path);
  else unlinkSync(path);
}

function put({ path, from }: Change, contents: Contents): void {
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

function setFolderMode({ path, from }: Change): void {
  if (from?.kind !== "folder") return;
  refuseLinks(path);
  chmodSync(path, from.mode);
}

/** Takes each change back. One that fails does not stop the others, and is returned. */
export function restore(steps: Change[], contents: Contents): Remark[] {
  const failures = new Map<string, string>();
  function forEach(ordered: Change[], act: (step: Change) => void): void {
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
