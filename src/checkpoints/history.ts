import { existsSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { ifExists, makeFolder } from "../core/files.ts";
import { readRecord } from "../core/formats/records.ts";
import { shortHash } from "../core/text.ts";
import type { ItemsByPath, Snapshot } from "./item.ts";
import { replaceFile } from "./replace.ts";
import { takeSnapshot } from "./snapshot.ts";
import { type CheckpointScope, type CheckpointStore, saveLedger } from "./store.ts";

const VERSION = 1;
const MAX_CHECKPOINTS = 100;

/** A time in which the changes were the agent's, or a rewind's. It has no end if its process was killed. */
export interface ChangeSpan {
  start: Snapshot;
  end?: Snapshot;
}

export interface Checkpoint {
  id: string;
  time: string;
  /** The number of the user's message that opened it, from 1. A rewind's own checkpoint has none. */
  message?: number;
  prompt: string;
  /** The first starts at the checkpoint itself. A turn that parks has another each time that it goes on. */
  spans: [ChangeSpan, ...ChangeSpan[]];
  /** Paths outside the project that its shell lines were seen to write. */
  outside?: string[];
  virtual?: boolean;
}

/** A session's checkpoints, oldest first. */
export interface CheckpointHistory {
  version: typeof VERSION;
  sessionId: string;
  checkpoints: Checkpoint[];
  /** Each file that Write or Edit has touched, as it was before the first time. */
  touched: ItemsByPath;
}

/** Two projects may each have a session of one name. */
export const historyPath = ({ historyFolder, root }: CheckpointScope, sessionId: string): string =>
  join(historyFolder, sessionId, `${shortHash(root)}.json`);

export function readHistory(scope: CheckpointScope, sessionId: string): CheckpointHistory {
  const stored = readRecord<CheckpointHistory>(historyPath(scope, sessionId), VERSION);
  return stored ?? { version: VERSION, sessionId, checkpoints: [], touched: {} };
}

export function saveHistory(store: CheckpointStore, history: CheckpointHistory): void {
  const { sessionId } = history;
  if (!store.ledger.sessions.includes(sessionId)) {
    store.ledger.sessions.push(sessionId);
    saveLedger(store);
  }
  const path = historyPath(store.scope, sessionId);
  makeFolder(dirname(path), 0o700);
  replaceFile(path, JSON.stringify(history));
}

export function removeHistory(scope: CheckpointScope, sessionId: string): void {
  const path = historyPath(scope, sessionId);
  rmSync(path, { force: true });
  const isShared = ifExists(() => readdirSync(dirname(path)))?.some((name) => /^\w{9}\.json$/.test(name));
  if (!isShared) rmSync(dirname(path), { recursive: true, force: true });
}

/** Those of this project that have checkpoints. */
export function sessionsWithHistory(scope: CheckpointScope): string[] {
  const names = ifExists(() => readdirSync(scope.historyFolder)) ?? [];
  return names.filter((sessionId) => existsSync(historyPath(scope, sessionId)));
}

export function addCheckpoint(
  history: CheckpointHistory,
  fields: Omit<Checkpoint, "id" | "time">,
): Checkpoint {
  const id = String(Number(history.checkpoints.at(-1)?.id ?? 0) + 1);
  const checkpoint = { id, time: new Date().toISOString(), ...fields };
  history.checkpoints = [...history.checkpoints, checkpoint].slice(-MAX_CHECKPOINTS);
  return checkpoint;
}

export function snapshotNow(store: CheckpointStore, { checkpoints, touched }: CheckpointHistory): Snapshot {
  const span = checkpoints.at(-1)?.spans.at(-1);
  return takeSnapshot(store, touched, span?.end ?? span?.start);
}
