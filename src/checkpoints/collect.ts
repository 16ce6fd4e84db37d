import { existsSync } from "node:fs";
import { errorCode } from "../core/errors.ts";
import type { ContentStore } from "./contents.ts";
import {
  type Checkpoint,
  type CheckpointHistory,
  historyPath,
  readHistory,
  removeHistory,
  saveHistory,
  sessionsWithHistory,
} from "./history.ts";
import { type CheckpointItem, hashOf, MIB } from "./item.ts";
import { readScanCache, removeScanCache } from "./scan-cache.ts";
import { type CheckpointStore, newLedger, saveLedger } from "./store.ts";

const DAY_MS = 86_400_000;
const MAX_AGE_MS = 30 * DAY_MS;
const MAX_STORE_BYTES = 2048 * MIB;
const MAX_ADDED_BYTES = 256 * MIB;
const MAX_ADDITIONS = 300;

/** The contents that some items refer to, at any depth. */
class References {
  readonly hashes = new Set<string>();
  bytes = 0;
  hasLoss = false;
  // A file can hold the same bytes as a folder's record, so having its hash does not show that it was walked.
  readonly #walked = new Set<string>();

  constructor(private readonly contents: ContentStore) {}

  add(item: CheckpointItem | null): void {
    const hash = hashOf(item);
    if (!hash) return;
    const size = this.contents.sizeOf(hash);
    if (!this.hashes.has(hash)) this.bytes += size ?? 0;
    this.hashes.add(hash);
    if (size === undefined) this.hasLoss = true;
    if (item?.kind !== "folder" || this.#walked.has(hash)) return;
    this.#walked.add(hash);
    if (!this.contents.read(hash)) this.hasLoss = true;
    else for (const entry of this.contents.entriesOf(item).values()) this.add(entry);
  }
}

function itemsOf({ spans }: Checkpoint): (CheckpointItem | null)[] {
  const snapshots = spans.flatMap(({ start, end }) => (end ? [start, end] : [start]));
  return snapshots.flatMap(({ tree, others }) => [tree, ...Object.values(others)]);
}

/** A damaged history refers to nothing that could be used. One from a later Belay stops the collection. */
function historiesOf({ scope }: CheckpointStore): CheckpointHistory[] {
  return sessionsWithHistory(scope).flatMap((sessionId) => {
    try {
      return [readHistory(scope, sessionId)];
    } catch (error) {
      if (errorCode(error) === "DAMAGED_FILE") return [];
      throw error;
    }
  });
}

/** The newest checkpoints that fit the limits. Adds what they need to `references`. */
function chooseKept(histories: CheckpointHistory[], references: References): Set<Checkpoint> {
  const newestFirst = histories
    .flatMap(({ checkpoints, touched }) => checkpoints.map((checkpoint) => ({ checkpoint, touched })))
    .sort((a, b) => b.checkpoint.time.localeCompare(a.checkpoint.time));
  const kept = new Set<Checkpoint>();
  for (const { checkpoint, touched } of newestFirst) {
    if (references.bytes > MAX_STORE_BYTES || Date.now() - Date.parse(checkpoint.time) > MAX_AGE_MS) break;
    kept.add(checkpoint);
    for (const item of [...itemsOf(checkpoint), ...Object.values(touched)]) references.add(item);
  }
  return kept;
}

/** Drops the checkpoints that are past the limits, and then every content that nothing refers to. */
export function collect(store: CheckpointStore): void {
  const { scope, folder, contents } = store;
  const histories = historiesOf(store);
  const references = new References(contents);
  const lastScan = readScanCache(folder).get(scope.root);
  if (lastScan) references.add({ kind: "folder", mode: 0, hash: lastScan.hash });
  // Otherwise every later checkpoint would count on what is lost.
  if (references.hasLoss) removeScanCache(folder);

  const kept = chooseKept(histories, references);
  const sessions: string[] = [];
  for (const history of histories) {
    const checkpoints = history.checkpoints.filter((checkpoint) => kept.has(checkpoint));
    if (checkpoints.length === 0) removeHistory(scope, history.sessionId);
    else if (checkpoints.length < history.checkpoints.length) saveHistory(store, { ...history, checkpoints });
    if (checkpoints.length) sessions.push(history.sessionId);
  }
  if (sessions.length === 0) removeScanCache(folder);
  contents.keepOnly(sessions.length ? references.hashes : new Set());
  store.ledger = newLedger(sessions);
  saveLedger(store);
}

export function isCollectionDue({ scope, ledger }: CheckpointStore): boolean {
  return (
    ledger.addedBytes > MAX_ADDED_BYTES ||
    ledger.additions > MAX_ADDITIONS ||
    Date.now() - Date.parse(ledger.collectedAt) > DAY_MS ||
    ledger.sessions.some((sessionId) => !existsSync(historyPath(scope, sessionId)))
  );
}
