import { readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { deserialize, serialize } from "node:v8";
import type { CheckpointItem, SkipReason } from "../item.ts";
import { replaceFile } from "../replace.ts";
import { type FileStamp, stampAt } from "./stamps.ts";

const VERSION = 2;
const NAME = "last-scan";

/** What a folder holds, as far as that shows without reading a file. */
export interface FolderListing {
  names: string[];
  ownStamp: number[];
  /** In the order of `names`. */
  stamps: number[];
  rulesKey: string;
  /** The entries that the rules ignore, by their place in `names`. Some may be covered all the same. */
  ignored?: Set<number>;
  /** The entries that are left out. */
  skipped?: Map<number, SkipReason>;
}

export interface SavedFolder extends FolderListing {
  hash: string;
}

/** A recent scan of a checkout. All that it names is in the store. Its keys are paths from the root, as `/src`. */
export interface ScanCache {
  folders: Map<string, SavedFolder>;
  /** The folders that did not fit the limits, with when that was found. They are not walked again for a while. */
  oversized: Map<string, { ctimeMs: number; foundMs: number }>;
  /** How many files and folders a scan from the cache on disk would have to read again. */
  unsaved: number;
}

const pathIn = (folder: string, key: string) => join(folder, `${NAME}-${key}`);

/** One that cannot be read, perhaps because a later Node wrote it, only makes the next scan a full one. */
export function readScanCache(folder: string, key: string): ScanCache {
  try {
    const { version, folders, oversized } = deserialize(readFileSync(pathIn(folder, key)));
    if (version === VERSION) return { folders, oversized, unsaved: 0 };
  } catch {
    // There is none yet, or it is of no use.
  }
  return { folders: new Map(), oversized: new Map(), unsaved: 0 };
}

export function writeScanCache(folder: string, key: string, cache: ScanCache): void {
  const { folders, oversized } = cache;
  replaceFile(pathIn(folder, key), serialize({ version: VERSION, folders, oversized }));
  cache.unsaved = 0;
}

export function removeScanCaches(folder: string, except: { key: string }[]): void {
  const kept = except.map(({ key }) => pathIn(folder, key));
  const paths = readdirSync(folder).flatMap((name) => (name.startsWith(NAME) ? [join(folder, name)] : []));
  for (const path of paths) if (!kept.includes(path)) rmSync(path);
}

export function treeOf({ folders }: ScanCache): CheckpointItem | undefined {
  const top = folders.get("");
  return top && { kind: "folder", mode: 0, hash: top.hash };
}

/** Looks up how a scan found its files. */
export function stampFinder({ folders }: ScanCache, root: string): (path: string) => FileStamp | undefined {
  const places = new Map<SavedFolder, Map<string, number>>();
  return (path) => {
    const folder = folders.get(dirname(path).slice(root.length));
    if (!folder) return undefined;
    if (!places.has(folder)) places.set(folder, new Map(folder.names.map((name, index) => [name, index])));
    const index = places.get(folder)?.get(basename(path));
    return index === undefined ? undefined : stampAt(folder.stamps, index);
  };
}
