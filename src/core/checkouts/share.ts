// Merges what a checkout has stored by itself into what its project shares. Every step can be repeated after a kill.

import { appendFileSync, existsSync, lstatSync, readFileSync, renameSync, rmSync } from "node:fs";
import { extname, join } from "node:path";
import { readText, storedNames } from "../files.ts";
import { withBriefLock } from "../lock.ts";
import type { CheckoutRecords } from "./records.ts";

/** The folders of a checkout's that the whole project shares. */
export const SHARED_FOLDERS = ["memory", "shares"] as const;

const isTaken = (path: string) => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

const isSameFile = (a: string, b: string) =>
  [a, b].every((path) => lstatSync(path).isFile()) && readFileSync(a).equals(readFileSync(b));

/** Of two different files with one name, both are kept. */
function moveInto(folder: string, name: string, source: string): void {
  const extension = extname(name);
  let target = join(folder, name);
  for (let number = 2; isTaken(target) && !isSameFile(source, target); number++)
    target = join(folder, `${name.slice(0, name.length - extension.length)}-${number}${extension}`);
  renameSync(source, target);
}

/** An index is renewed from the entries beside it, but a person may have written lines of their own in it. */
function mergeIndex(source: string, target: string): void {
  const present = readText(target) ?? "";
  const known = present.split(/\r?\n/);
  const added = (readText(source) ?? "").split(/\r?\n/).filter((line) => line && !known.includes(line));
  if (added.length) appendFileSync(target, `${present.endsWith("\n") ? "" : "\n"}${added.join("\n")}\n`);
  rmSync(source);
}

function mergeFolder(from: string, to: string): void {
  withBriefLock(join(to, ".lock"), () => {
    for (const name of storedNames(from).filter((each) => !/^\.(lock|holder-)/.test(each))) {
      const isIndex = ["MEMORY.md", "SHARES.md"].includes(name) && existsSync(join(to, name));
      if (isIndex) mergeIndex(join(from, name), join(to, name));
      else moveInto(to, name, join(from, name));
    }
  });
  rmSync(from, { recursive: true });
}

/** Hands a checkout's own memory and shares to its project. */
export function shareWithProject(records: CheckoutRecords, name: string, project: string): void {
  for (const kind of SHARED_FOLDERS) {
    const own = join(records.folder(name), kind);
    if (name !== project && existsSync(own)) mergeFolder(own, join(records.folder(project), kind));
  }
}
