import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { replaceFile } from "./replace.ts";
import type { FolderListing } from "./survey.ts";

const VERSION = 1;

export interface SavedFolder extends FolderListing {
  hash: string;
  /** Its `FolderEntries`, parsed only once it has changed. */
  text: string;
}

/** A recent scan of the project, by each folder's path. All that it names is in the store. */
export type ScanCache = Map<string, SavedFolder>;

const pathIn = (folder: string) => join(folder, "last-scan");

/** One that cannot be read, perhaps because a later Node wrote it, only makes the next scan a full one. */
export function readScanCache(folder: string): ScanCache {
  try {
    const { version, folders } = deserialize(readFileSync(pathIn(folder)));
    return version === VERSION ? folders : new Map();
  } catch {
    return new Map();
  }
}

export function writeScanCache(folder: string, folders: ScanCache): void {
  replaceFile(pathIn(folder), serialize({ version: VERSION, folders }));
}

export function removeScanCache(folder: string): void {
  rmSync(pathIn(folder), { force: true });
}
