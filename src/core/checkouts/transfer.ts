// Moves stored files when a checkout moves, or joins a project. Every step can be repeated after a kill.

import { appendFileSync, existsSync, lstatSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import { makeFolder, readText } from "../files.ts";
import { isObject, parseJson } from "../formats/json.ts";
import { withBriefLock } from "../lock.ts";
import { shortHash } from "../text.ts";
import { type CheckoutRecords, namesIn, rebase, writeInOneStep } from "./records.ts";

/** The folders of a checkout's that the whole project shares. */
export const SHARED_FOLDERS = ["memory", "shares"] as const;

/** In a checkout's folder: its lists of checkpoints, while nobody knows where it is. */
export const SET_ASIDE = "file-history";

export const historyFile = (data: string, session: string, root: string): string =>
  join(data, "file-history", session, `${shortHash(root)}.json`);

/** Lists of checkpoints are filed by path, so they must not stay for whatever comes to that path next. */
export function setHistoriesAside(records: CheckoutRecords, name: string, root: string): void {
  const aside = join(records.folder(name), SET_ASIDE);
  for (const session of namesIn(join(records.data, "file-history"))) {
    const file = historyFile(records.data, session, root);
    if (!existsSync(file)) continue;
    makeFolder(aside, 0o700);
    renameSync(file, join(aside, session));
  }
}

function rebaseAll(value: unknown, from: string, to: string): unknown {
  if (typeof value === "string") return rebase(value, from, to);
  if (Array.isArray(value)) return value.map((item) => rebaseAll(item, from, to));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [rebase(key, from, to), rebaseAll(item, from, to)]),
  );
}

/** Files the lists that were set aside under the checkout's new path, and has them name its files there. */
export function bringHistoriesBack(records: CheckoutRecords, name: string, from: string, to: string): void {
  const aside = join(records.folder(name), SET_ASIDE);
  for (const session of namesIn(aside)) {
    const history = parseJson(readText(join(aside, session)) ?? "");
    const file = historyFile(records.data, session, to);
    makeFolder(dirname(file), 0o700);
    if (history) writeInOneStep(file, JSON.stringify(rebaseAll(history, from, to)));
  }
  rmSync(aside, { recursive: true, force: true });
}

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
    for (const name of namesIn(from).filter((each) => !/^\.(lock|holder-)/.test(each))) {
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
