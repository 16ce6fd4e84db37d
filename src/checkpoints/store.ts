import { existsSync } from "node:fs";
import { join } from "node:path";
import { CLIError } from "../core/errors.ts";
import { makeFolder, realPath } from "../core/files.ts";
import { belayFolders, homeFolder, isInside, projectDataFolder } from "../core/folders.ts";
import { readRecord } from "../core/formats/records.ts";
import type { Env } from "../core/host.ts";
import { MIB } from "../core/limits.ts";
import { waitForLock } from "../core/lock.ts";
import { WORKTREES } from "../gate/paths.ts";
import { ContentStore } from "./contents.ts";
import { BorrowedObjects } from "./git/borrowed.ts";
import { Pace, type PaceWatcher } from "./pace.ts";
import { replaceFile } from "./replace.ts";
import type { ScanCache } from "./scan/cache.ts";

const VERSION = 2;
const PATIENCE_MS = 120_000;

/** A checkout of a project, and where its checkpoints go. */
export interface CheckpointScope {
  root: string;
  env: Env;
  home: string;
  /** Belay's own, which may lie inside the project. */
  ownFolders: string[];
  /** Holds subagents' worktrees. Each is a branch's own work, which a rewind of the project must not tear. */
  worktrees: string;
  historyFolder: string;
  storeFolder: string;
}

export function scopeOf(
  { root, env }: { root: string; env: Env },
  dataFolder = projectDataFolder(root, env),
): CheckpointScope {
  const folders = belayFolders(env);
  const historyFolder = join(folders.data, "file-history");
  const storeFolder = join(dataFolder, "file-contents");
  const ownFolders = [...Object.values(folders), historyFolder, storeFolder].map((each) => realPath(each));
  const worktrees = join(root, WORKTREES);
  return { root, env, home: realPath(homeFolder(env)), ownFolders, worktrees, historyFolder, storeFolder };
}

/** Whether a path is Belay's own or a subagent's, and so no part of any checkpoint. */
export function isOwnPath({ root, ownFolders, worktrees }: CheckpointScope, path: string): boolean {
  return [...ownFolders, worktrees].some((own) => isInside(path, own) && !isInside(root, own));
}

/** A folder in which checkpoints were taken. The worktrees of a repository share a store, and are each one of these. */
export interface Checkout {
  /** Names its histories and its last scan. */
  key: string;
  /** Where it was last seen. */
  root: string;
  /** Its folder's inode and time of birth, which a rename keeps. */
  inode: string;
  /** Git's name for it, if it is a linked worktree. */
  worktree?: string;
}

/** Who uses a store, and what it takes to know when to collect. */
export interface StoreLedger {
  version: typeof VERSION;
  checkouts: Checkout[];
  /** Those that have had checkpoints since the last collection. */
  sessions: string[];
  collectedAt: string;
  /** How many files the contents were in then. */
  fileCount: number;
  /** Since then. */
  addedBytes: number;
}

/** A project's stored contents, while this process alone may use them. */
export interface CheckpointStore {
  scope: CheckpointScope;
  folder: string;
  contents: ContentStore;
  borrowed: BorrowedObjects;
  ledger: StoreLedger;
  pace: Pace;
  lastScan?: ScanCache;
}

const ledgerPath = (folder: string) => join(folder, "ledger.json");

export const hasStore = ({ storeFolder }: CheckpointScope): boolean => existsSync(ledgerPath(storeFolder));

export function saveLedger({ folder, ledger }: CheckpointStore): void {
  replaceFile(ledgerPath(folder), JSON.stringify(ledger));
}

/** Version 1 had neither checkouts nor a count of files. */
function readLedger(folder: string): StoreLedger {
  const stored = readRecord<Partial<StoreLedger> & { version: number }>(ledgerPath(folder), VERSION);
  return {
    version: VERSION,
    checkouts: stored?.checkouts ?? [],
    sessions: stored?.sessions ?? [],
    collectedAt: stored?.collectedAt ?? new Date().toISOString(),
    fileCount: stored?.fileCount ?? 0,
    addedBytes: stored?.addedBytes ?? 0,
  };
}

/** What a scope's last use of its store has read. It holds until the next collection, since only that removes anything. */
const lastUse = new WeakMap<CheckpointScope, CheckpointStore>();

function openStore(scope: CheckpointScope, pace: Pace): CheckpointStore {
  const folder = scope.storeFolder;
  const ledger = readLedger(folder);
  const last = lastUse.get(scope);
  if (last?.ledger.collectedAt === ledger.collectedAt) return { ...last, ledger, pace };
  const contents = new ContentStore(join(folder, "contents"));
  return {
    scope,
    folder,
    contents,
    borrowed: new BorrowedObjects(join(folder, "git"), scope.env),
    ledger,
    pace,
  };
}

export async function withStore<Result>(
  scope: CheckpointScope,
  work: (store: CheckpointStore) => Result | Promise<Result>,
  watcher: PaceWatcher = {},
): Promise<Result> {
  const folder = scope.storeFolder;
  makeFolder(join(folder, "contents"), 0o700);
  const unlock = await waitForLock(join(folder, "lock"), PATIENCE_MS, watcher.signal);
  if (!unlock) throw new CLIError("SESSION_BUSY", `Another process is still using ${folder}. Try again.`);
  let store: CheckpointStore | undefined;
  try {
    store = openStore(scope, new Pace(watcher));
    lastUse.delete(scope);
    const result = await work(store);
    if (store.contents.addedBytes > MIB) {
      store.ledger.addedBytes += store.contents.addedBytes;
      store.contents.addedBytes = 0;
      saveLedger(store);
    }
    lastUse.set(scope, store);
    store.pace.end();
    return result;
  } finally {
    store?.contents.release();
    unlock();
  }
}
