import { join } from "node:path";
import { CLIError } from "../core/errors.ts";
import { makeFolder, realPath } from "../core/files.ts";
import { belayFolders, homeFolder, projectDataFolder } from "../core/folders.ts";
import { readRecord } from "../core/formats/records.ts";
import type { Env } from "../core/host.ts";
import { waitForLock } from "../core/lock.ts";
import { WORKTREES } from "../gate/paths.ts";
import { ContentStore } from "./contents.ts";
import { replaceFile } from "./replace.ts";

const VERSION = 1;
const PATIENCE_MS = 30_000;

/** A project, and where its checkpoints go. */
export interface CheckpointScope {
  root: string;
  home: string;
  /** Belay's own, which may lie inside the project. */
  ownFolders: string[];
  /** Holds subagents' worktrees. Each is a branch's own work, which a rewind of the project must not tear. */
  worktrees: string;
  historyFolder: string;
  storeFolder: string;
}

export function scopeOf({ root, env }: { root: string; env: Env }): CheckpointScope {
  const folders = belayFolders(env);
  const historyFolder = join(folders.data, "file-history");
  const storeFolder = join(projectDataFolder(root, env), "file-contents");
  const ownFolders = [...Object.values(folders), historyFolder, storeFolder].map((each) => realPath(each));
  const worktrees = join(root, WORKTREES);
  return { root, home: realPath(homeFolder(env)), ownFolders, worktrees, historyFolder, storeFolder };
}

/** What it takes to know when to collect. */
export interface CollectionLedger {
  version: typeof VERSION;
  /** Those that had checkpoints, so that the removal of one is noticed. */
  sessions: string[];
  collectedAt: string;
  /** Since then. */
  addedBytes: number;
  additions: number;
}

/** A project's stored contents, while this process alone may use them. */
export interface CheckpointStore {
  scope: CheckpointScope;
  folder: string;
  contents: ContentStore;
  ledger: CollectionLedger;
}

export const newLedger = (sessions: string[]): CollectionLedger => ({
  version: VERSION,
  sessions,
  collectedAt: new Date().toISOString(),
  addedBytes: 0,
  additions: 0,
});

const ledgerPath = (folder: string) => join(folder, "ledger.json");

export function saveLedger({ folder, ledger }: CheckpointStore): void {
  replaceFile(ledgerPath(folder), JSON.stringify(ledger));
}

/** `work` is synchronous, so that nothing else in this process waits for the lock or changes a file meanwhile. */
export async function withStore<Result>(
  scope: CheckpointScope,
  work: (store: CheckpointStore) => Result,
): Promise<Result> {
  const folder = scope.storeFolder;
  makeFolder(join(folder, "contents"), 0o700);
  const contents = new ContentStore(join(folder, "contents"));
  const unlock = await waitForLock(join(folder, "lock"), PATIENCE_MS);
  if (!unlock) throw new CLIError("SESSION_BUSY", `Another process is still using ${folder}. Try again.`);
  try {
    const ledger = readRecord<CollectionLedger>(ledgerPath(folder), VERSION) ?? newLedger([]);
    const store = { scope, folder, contents, ledger };
    const result = work(store);
    if (contents.addedBytes) {
      store.ledger.addedBytes += contents.addedBytes;
      store.ledger.additions++;
      saveLedger(store);
    }
    return result;
  } finally {
    contents.discard();
    unlock();
  }
}
