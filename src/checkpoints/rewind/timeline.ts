import { statSync } from "node:fs";
import { ifReadable } from "../../core/files.ts";
import { historyPath, registeredCheckout } from "../checkout.ts";
import type { ChangeSpan, Checkpoint } from "../checkpoint.ts";
import { changesIn, compare } from "../compare.ts";
import { readStoredHistory } from "../history.ts";
import { type CheckpointItem, isSame, type PathChange } from "../item.ts";
import { noteOf } from "../scan/capture.ts";
import type { CheckpointStore } from "../store.ts";

const DOUBTS = {
  killed: "Belay was killed before it could note how the agent left it, so the change may be yours",
  mistimed: "it changed just before or after one of the agent's commands, so the change may be yours",
  shared: "another run was at work at the same time, so the change may be that one's",
};

/** A change since a checkpoint. */
export interface TimedChange extends PathChange {
  /** Where it is not this session's for certain, why. */
  doubt?: string;
}

/** A span of the session's, or without one a time between two scans in which none of its commands ran. */
export interface Period {
  span?: ChangeSpan;
  changes: TimedChange[];
  /** Those to paths that commands named, and that no scan saw. */
  unscanned?: PathChange[];
}

/** The spans that other sessions have finished in this checkout since a time. */
function foreignSpans(store: CheckpointStore, sessionId: string, sinceMs: number): ChangeSpan[] {
  const { key } = registeredCheckout(store);
  const others = store.ledger.sessions.filter((each) => each !== sessionId);
  return others.flatMap((each) => {
    const path = historyPath(store.scope, each, key);
    const history = ifReadable(() =>
      statSync(path).mtimeMs < sinceMs - 2000 ? undefined : readStoredHistory(path),
    );
    return history?.version === 2 ? history.checkpoints.flatMap(({ spans }) => spans) : [];
  });
}

/** The paths that changed while `span` ran, and that another session has at least as good a claim to. */
function contestedIn(store: CheckpointStore, span: ChangeSpan, foreign: ChangeSpan[]): Set<string> {
  // Two branches of a conversation both have the spans from before they parted.
  const isItself = (other: ChangeSpan) => (span.isCopy || other.isCopy) && other.startedMs === span.startedMs;
  const overlaps = (other: ChangeSpan) =>
    other.startedMs <= (span.endedMs ?? 0) && (other.endedMs ?? 0) >= span.startedMs && !isItself(other);
  const claimsOf = (other: ChangeSpan) =>
    (ifReadable(() => changesIn(store, other)) ?? [])
      .map(({ path }) => path)
      .filter(
        (path) => other.by !== "command" || other.writes?.includes(path) || !span.writes?.includes(path),
      );
  return new Set(span.by === "command" ? foreign.filter(overlaps).flatMap(claimsOf) : []);
}

/** What has become of the paths beyond the checkpoints since a command last named them. */
function laterChanges(periods: Period[]): PathChange[] {
  const last = new Map(periods.flatMap(({ span }) => span?.named ?? []).map(({ path, to }) => [path, to]));
  const changes = [...last].map(([path, from]) => ({ path, from, to: noteOf(path) }));
  return changes.filter(({ from, to }) => !isSame(from, to));
}

function doubtsIn(
  store: CheckpointStore,
  span: ChangeSpan,
  foreign: ChangeSpan[],
): (path: string) => string | undefined {
  if (span.endedMs === undefined) return () => DOUBTS.killed;
  const [contested, mistimed] = [contestedIn(store, span, foreign), new Set(span.mistimed)];
  return (path) => {
    if (contested.has(path)) return DOUBTS.shared;
    return mistimed.has(path) ? DOUBTS.mistimed : undefined;
  };
}

/**
 * All that is known to have changed from the first of `checkpoints` until `now`, in order. A period without a span
 * comes before the edits that were made in it, and includes their effect.
 */
export function timelineOf(
  store: CheckpointStore,
  sessionId: string,
  checkpoints: Checkpoint[],
  now: CheckpointItem,
): Period[] {
  const [first] = checkpoints as [Checkpoint];
  const foreign = foreignSpans(store, sessionId, Date.parse(first.time));
  let gap: Period = { changes: [] };
  let gapStart = first.tree;
  const periods = [gap];
  function scanned(start: CheckpointItem): void {
    gap.changes = compare(store, gapStart, start);
  }
  function resume(end: CheckpointItem): void {
    gap = { changes: [] };
    gapStart = end;
    periods.push(gap);
  }

  for (const { tree, spans } of checkpoints) {
    scanned(tree);
    resume(tree);
    for (const span of spans) {
      const doubtOf = doubtsIn(store, span, foreign);
      const changes = changesIn(store, span).map((change) => ({ ...change, doubt: doubtOf(change.path) }));
      const seen = new Set(span.named?.length ? changes.map(({ path }) => path) : []);
      const unscanned = span.named?.filter(({ path, from, to }) => !seen.has(path) && !isSame(from, to));
      periods.push({ span, changes, unscanned });
      if (!span.start || !span.end) continue;
      scanned(span.start);
      resume(span.end);
    }
  }
  scanned(now);
  gap.unscanned = laterChanges(periods);
  return periods;
}
