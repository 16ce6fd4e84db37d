import { readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { deserialize, serialize } from "node:v8";
import type { CheckpointItem, SkipReason } from "../item.ts";
import { replaceFile } from "../replace.ts";
import { type FileStamp, type Stamps, stampAt, stampsLength } from "./stamps.ts";

const VERSION = 2;
const NAME = "last-scan";

/** What a folder holds, as far as that shows without reading a file. */
export interface FolderListing {
  names: string[];
  /** In the order of `names`. A scan that finds them unchanged keeps the same array. */
  stamps: Stamps;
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
  /** When it began, if this process took it. */
  takenMs: number;
}

const pathIn = (folder: string, key: string) => join(folder, `${NAME}-${key}`);

/** A cache on disk. A few long values load several times faster than many short ones. */
interface StoredCache {
  version: number;
  /** Each folder's key, hash, rules and names, on lines that end in NUL. Names are joined by slashes. */
  text: string;
  stamps: Float64Array;
  /** By the folder's key. Few have any. */
  marks: Map<string, Pick<FolderListing, "ignored" | "skipped">>;
  oversized: ScanCache["oversized"];
}

function unpack({ text, stamps, marks, oversized }: StoredCache): ScanCache {
  const folders: ScanCache["folders"] = new Map();
  const lines = text.split("\0");
  let rulesKey = "";
  for (let line = 0, start = 0; line + 3 < lines.length; line += 4) {
    const [key, hash, rules, joined] = lines.slice(line, line + 4) as [string, string, string, string];
    const names = joined ? joined.split("/") : [];
    const own = stamps.subarray(start, start + stampsLength(names.length));
    const { ignored, skipped } = marks.get(key) ?? {};
    rulesKey = rules || rulesKey;
    folders.set(key, { names, stamps: own, rulesKey, ignored, skipped, hash });
    start += own.length;
  }
  return { folders, oversized, unsaved: 0, takenMs: 0 };
}

function pack({ folders, oversized }: ScanCache): StoredCache {
  const length = [...folders.values()].reduce((sum, { stamps }) => sum + stamps.length, 0);
  const stored: StoredCache = {
    version: VERSION,
    text: "",
    stamps: new Float64Array(length),
    marks: new Map(),
    oversized,
  };
  let [start, lastRules] = [0, ""];
  for (const [key, { hash, rulesKey, names, stamps, ignored, skipped }] of folders) {
    // Most folders have the same rules as the one before.
    stored.text += `${key}\0${hash}\0${rulesKey === lastRules ? "" : rulesKey}\0${names.join("/")}\0`;
    stored.stamps.set(stamps, start);
    if (ignored || skipped) stored.marks.set(key, { ignored, skipped });
    start += stamps.length;
    lastRules = rulesKey;
  }
  return stored;
}

/** One that cannot be read, perhaps because a later Node wrote it, only makes the next scan a full one. */
export function readScanCache(folder: string, key: string): ScanCache {
  try {
    const stored: StoredCache = deserialize(readFileSync(pathIn(folder, key)));
    if (stored.version === VERSION) return unpack(stored);
  } catch {
    // There is none yet, or it is of no use.
  }
  return { folders: new Map(), oversized: new Map(), unsaved: 0, takenMs: 0 };
}

export function writeScanCache(folder: string, key: string, cache: ScanCache): void {
  replaceFile(pathIn(folder, key), serialize(pack(cache)));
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
