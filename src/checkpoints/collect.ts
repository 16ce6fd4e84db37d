import { existsSync } from "node:fs";
import { errorCode } from "../core/errors.ts";
import type { Env } from "../core/host.ts";
import { DAY_MS, MIB } from "../core/limits.ts";
import { firstVersionKeys, historyPath } from "./checkout.ts";
import type { Checkpoint } from "./checkpoint.ts";
import { findRepository } from "./git/repository.ts";
import { type CheckpointHistory, readStoredHistory, removeHistoryAt } from "./history.ts";
import { type CheckpointItem, hashOf } from "./item.ts";
import { replaceFile } from "./replace.ts";
import { readScanCache, removeScanCaches, treeOf } from "./scan/cache.ts";
import { type CheckpointStore, hasStore, saveLedger, scopeOf, withStore } from "./store.ts";
import { type FirstHistory, itemsOfFirst } from "./upgrade.ts";

const MAX_AGE_MS = 30 * DAY_MS;
const MAX_STORE_BYTES = 2048 * MIB;
const MAX_ADDED_BYTES = 256 * MIB;
const MAX_ADDED_FILES = 500;

type Reference = CheckpointItem | null | undefined;

/** The contents that some items refer to, at any depth. */
class References {
  readonly hashes = new Set<string>();
  /** Those of which Belay has no copy of its own. */
  readonly elsewhere = new Set<string>();
  bytes = 0;
  // A file can hold the same bytes as a folder's record, so having its hash does not show that it was walked.
  readonly #walked = new Set<string>();

  constructor(private readonly store: CheckpointStore) {}

  async add(items: Iterable<Reference>): Promise<void> {
    const { contents, pace } = this.store;
    for (const item of items) {
      const hash = hashOf(item);
      if (!hash) continue;
      const size = contents.sizeOf(hash);
      if (!this.hashes.has(hash)) this.bytes += size ?? 0;
      this.hashes.add(hash);
      if (size === undefined) this.elsewhere.add(hash);
      if (item?.kind !== "folder" || this.#walked.has(hash)) continue;
      this.#walked.add(hash);
      if (pace.isDue) await pace.pause();
      const entries = contents.readFolder(hash);
      if (entries) await this.add(entries.values());
      else this.elsewhere.add(hash);
    }
  }
}

/** Where a session's histories may be: one for each checkout that it has worked in. */
export function historyPathsOf({ scope, ledger }: CheckpointStore, sessionId: string): string[] {
  const unclaimed = ledger.sessions.includes(sessionId) ? firstVersionKeys(scope) : [];
  const keys = new Set([...ledger.checkouts.map(({ key }) => key), ...unclaimed]);
  return [...keys].map((key) => historyPath(scope, sessionId, key));
}

interface StoredHistory {
  path: string;
  history: CheckpointHistory | FirstHistory;
}

/** A damaged history refers to nothing that could be used. One from a later Belay stops the collection. */
function historiesOf(store: CheckpointStore): StoredHistory[] {
  const paths = store.ledger.sessions.flatMap((sessionId) => historyPathsOf(store, sessionId));
  return paths.flatMap((path) => {
    try {
      const history = readStoredHistory(path);
      return history ? [{ path, history }] : [];
    } catch (error) {
      if (errorCode(error) === "DAMAGED_FILE") return [];
      throw error;
    }
  });
}

const itemsOf = ({ tree, spans }: Checkpoint): Reference[] => [
  tree,
  ...spans.flatMap(({ start, end, files }) => [start, end, ...files.flatMap(({ from, to }) => [from, to])]),
];

function checkpointsOf({ history }: StoredHistory): { checkpoint: { time: string }; items: Reference[] }[] {
  return history.version === 1
    ? history.checkpoints.map((checkpoint) => ({ checkpoint, items: itemsOfFirst(history, checkpoint) }))
    : history.checkpoints.map((checkpoint) => ({ checkpoint, items: itemsOf(checkpoint) }));
}

/** The newest checkpoints that fit the limits. Adds what they need to `references`. */
async function chooseKept(histories: StoredHistory[], references: References): Promise<Set<object>> {
  const newestFirst = histories
    .flatMap(checkpointsOf)
    .sort((a, b) => b.checkpoint.time.localeCompare(a.checkpoint.time));
  const kept = new Set<object>();
  for (const { checkpoint, items } of newestFirst) {
    if (references.bytes > MAX_STORE_BYTES || Date.now() - Date.parse(checkpoint.time) > MAX_AGE_MS) break;
    kept.add(checkpoint);
    await references.add(items);
  }
  return kept;
}

/** Saves each history without the checkpoints that are not kept, and returns those that have any left. */
function trim(histories: StoredHistory[], kept: ReadonlySet<object>): StoredHistory[] {
  return histories.filter(({ path, history }) => {
    const checkpoints = history.checkpoints.filter((checkpoint) => kept.has(checkpoint));
    if (checkpoints.length === 0) removeHistoryAt(path);
    else if (checkpoints.length < history.checkpoints.length)
      replaceFile(path, JSON.stringify({ ...history, checkpoints }));
    return checkpoints.length > 0;
  });
}

/** Drops the checkpoints that are past the limits, and then every content that nothing refers to. */
export async function collect(store: CheckpointStore): Promise<void> {
  const { folder, contents, borrowed, ledger, pace } = store;
  // Other processes must forget what they have read, even if this one is killed.
  ledger.collectedAt = new Date().toISOString();
  saveLedger(store);
  store.lastScan = undefined;

  const references = new References(store);
  const histories = historiesOf(store);
  const left = trim(histories, await chooseKept(histories, references));
  const inUse = ledger.checkouts.filter(({ key }) => left.some(({ path }) => path.endsWith(`/${key}.json`)));
  const present = inUse.filter(({ root }) => existsSync(root));
  removeScanCaches(folder, present);
  await references.add(present.map(({ key }) => treeOf(readScanCache(folder, key))));

  const repositories = present.flatMap(({ root }) => findRepository(root) ?? []);
  const missing = await borrowed.keepOnly(references.elsewhere, repositories, contents, pace);
  // Otherwise every later checkpoint would count on what is lost.
  if (missing > 0) removeScanCaches(folder, []);
  await contents.keepOnly(references.hashes, pace);
  const sessions = [...new Set(left.map(({ history }) => history.sessionId))];
  store.ledger = { ...ledger, checkouts: inUse, sessions, fileCount: contents.fileCount, addedBytes: 0 };
  saveLedger(store);
}

/** Collects the store in a project's data folder, if it has one. The project's own folder need not exist. */
export async function expireCopies(dataFolder: string, env: Env): Promise<void> {
  const scope = scopeOf({ root: dataFolder, env }, dataFolder);
  if (hasStore(scope)) await withStore(scope, collect);
}

export function isCollectionDue(store: CheckpointStore): boolean {
  const { ledger, contents } = store;
  return (
    ledger.addedBytes > MAX_ADDED_BYTES ||
    contents.fileCount > ledger.fileCount + MAX_ADDED_FILES ||
    Date.now() - Date.parse(ledger.collectedAt) > DAY_MS ||
    ledger.sessions.some((sessionId) => !historyPathsOf(store, sessionId).some((path) => existsSync(path)))
  );
}
