import { appendFileSync, readdirSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { ifExists, makeFolder, readText } from "../core/files.ts";
import { isInside } from "../core/folders.ts";
import { isObject, parseJson } from "../core/formats/json.ts";
import { checkVersion, damagedError } from "../core/formats/records.ts";
import { historyPath, registeredCheckout } from "./checkout.ts";
import type { ChangeSpan, Checkpoint } from "./checkpoint.ts";
import type { CheckpointItem } from "./item.ts";
import { replaceFile } from "./replace.ts";
import { type CheckpointStore, saveLedger } from "./store.ts";
import { type FirstHistory, upgradeHistory } from "./upgrade.ts";

const VERSION = 2;
const MAX_CHECKPOINTS = 100;

/** A session's checkpoints in one checkout, oldest first. Its paths are absolute. */
export interface CheckpointHistory {
  version: typeof VERSION;
  sessionId: string;
  /** Where the checkout was when this was saved. */
  root: string;
  checkpoints: Checkpoint[];
}

/** A line after a history's first. It replaces the last checkpoint's spans from a place on. */
interface Amendment {
  from: number;
  spans: ChangeSpan[];
}

/** A history as it was stored, by this version or the first. An amendment that a kill cut short is left out. */
export function readStoredHistory(path: string): CheckpointHistory | FirstHistory | undefined {
  const text = readText(path);
  if (text === undefined) return undefined;
  const [record, ...amendments] = text.split("\n").map((line) => parseJson(line));
  if (!isObject(record)) throw damagedError(path);
  checkVersion(path, record.version, VERSION);
  const history = record as unknown as CheckpointHistory;
  for (const { from, spans } of amendments.filter(isObject) as unknown as Amendment[])
    history.checkpoints.at(-1)?.spans.splice(from, Infinity, ...spans);
  return history;
}

const pathOf = (store: CheckpointStore, sessionId: string) =>
  historyPath(store.scope, sessionId, registeredCheckout(store).key);

/** Points a history's paths at the place to which its checkout has moved. */
function moveHistory(history: CheckpointHistory, root: string): CheckpointHistory {
  const moved = (path: string) =>
    isInside(path, history.root) ? root + path.slice(history.root.length) : path;
  for (const { spans, rewind } of history.checkpoints) {
    if (rewind) rewind.files = rewind.files?.map(moved);
    for (const span of spans) {
      for (const list of ["writes", "sources", "arrived", "mistimed"] as const)
        span[list] = span[list]?.map(moved);
      for (const each of [...span.files, ...(span.named ?? []), ...(span.lost ?? [])])
        each.path = moved(each.path);
    }
  }
  return { ...history, root };
}

export async function readHistory(store: CheckpointStore, sessionId: string): Promise<CheckpointHistory> {
  const { key, root } = registeredCheckout(store);
  const stored = readStoredHistory(historyPath(store.scope, sessionId, key));
  if (stored?.version === VERSION) return stored.root === root ? stored : moveHistory(stored, root);
  const checkpoints = stored ? await upgradeHistory(store, stored) : [];
  const history: CheckpointHistory = { version: VERSION, sessionId, root, checkpoints };
  if (stored) saveHistory(store, history);
  return history;
}

export function saveHistory(store: CheckpointStore, history: CheckpointHistory): void {
  const { sessionId } = history;
  store.contents.commit();
  const path = pathOf(store, sessionId);
  if (!store.ledger.sessions.includes(sessionId)) {
    store.ledger.sessions.push(sessionId);
    saveLedger(store);
  }
  makeFolder(dirname(path), 0o700);
  replaceFile(path, JSON.stringify(history));
}

/** Saves a history in which only the last checkpoint's spans have changed, from a place on. It is the same cost at any length. */
export function amendHistory(
  store: CheckpointStore,
  { sessionId, checkpoints }: CheckpointHistory,
  from: number,
): void {
  store.contents.commit();
  const amendment: Amendment = { from, spans: checkpoints.at(-1)?.spans.slice(from) ?? [] };
  appendFileSync(pathOf(store, sessionId), `\n${JSON.stringify(amendment)}`);
}

/** Changes whenever a session's stored history does. */
export function historyStamp(store: CheckpointStore, sessionId: string): string | undefined {
  const stats = ifExists(() => statSync(pathOf(store, sessionId)));
  return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
}

/** Another checkout, or another project, may have a session of the same name. */
export function removeHistoryAt(path: string): void {
  rmSync(path, { force: true });
  const isShared = ifExists(() => readdirSync(dirname(path)))?.some((name) => /^\w{9}\.json$/.test(name));
  if (!isShared) rmSync(dirname(path), { recursive: true, force: true });
}

export function addCheckpoint(
  history: CheckpointHistory,
  fields: Omit<Checkpoint, "id" | "time" | "spans">,
): Checkpoint {
  const id = String(Number(history.checkpoints.at(-1)?.id ?? 0) + 1);
  const checkpoint = { id, time: new Date().toISOString(), ...fields, spans: [] };
  history.checkpoints = [...history.checkpoints, checkpoint].slice(-MAX_CHECKPOINTS);
  return checkpoint;
}

/** The project as the session last saw it. */
export function lastTree({ checkpoints }: CheckpointHistory): CheckpointItem | undefined {
  const checkpoint = checkpoints.at(-1);
  const span = checkpoint?.spans.findLast(({ start }) => start);
  return span?.end ?? span?.start ?? checkpoint?.tree;
}
