// Works out, for each path, how far back it can go without undoing anyone else's change.

import type { ChangeSpan } from "../checkpoint.ts";
import { itemInTree } from "../compare.ts";
import { type CheckpointItem, isSame, type PathChange, SKIP_REASONS } from "../item.ts";
import { captureSingle, MAX_REPLACED_BYTES, noteOf } from "../scan/capture.ts";
import type { CheckpointStore } from "../store.ts";
import type { Period, TimedChange } from "./timeline.ts";

const CHANGED_BY_OTHERS = "it was also changed while none of the agent's commands was running";

type State = CheckpointItem | undefined;

interface SpanChange extends TimedChange {
  by: ChangeSpan["by"];
}

/** What has become of one path since the checkpoint. */
export interface PathCourse {
  path: string;
  /** At the checkpoint, or as soon after as is known. */
  original: State;
  now: State;
  /** Without the session's own last changes. */
  target: State;
  /** Whether the session changed it at all. */
  isTouched: boolean;
  /** Why some of the session's changes to it cannot be taken back by themselves. */
  conflict?: string;
  /** Why some of them cannot be taken back at all. */
  noCopy?: string;
}

/** From the checkpoint until now, whoever made it. */
export const wholeChange = ({ path, original, now }: PathCourse): PathChange => ({
  path,
  from: original,
  to: now,
});

/** The present state of a path. What the scan skipped is read after all, if a step may need a copy of it. */
function stateNow(store: CheckpointStore, tree: CheckpointItem, path: string, states: State[]): State {
  const scanned = itemInTree(store, tree, path);
  const previous = states.findLast((state) => state && state.kind !== "skipped");
  if (scanned?.kind !== "skipped" || !previous) return scanned;
  return captureSingle(path, store.contents, previous, MAX_REPLACED_BYTES);
}

/** Goes back through a path's changes for as long as each left it as the next one found it. */
function walkBack(course: PathCourse, changes: SpanChange[], stampNow: () => State): void {
  const isAt = (state: State) =>
    isSame(state, course.target) ||
    (state?.kind === "skipped" && course.target === course.now && isSame(state, stampNow()));
  for (const { from, to, doubt, by } of changes.toReversed()) {
    // A rewind that was forced has already dealt with all that came before.
    if (by === "rewind" && isAt(to) && isSame(to, course.original)) return;
    if (!isAt(to) && isAt(from)) continue;
    if (from?.kind === "skipped") course.noCopy = SKIP_REASONS[from.why];
    // A later span had a copy of what this one knew only by its size.
    else if (to?.kind === "skipped" && course.target?.kind === "file" && course.target !== course.now) return;
    else if (doubt || !isAt(to)) course.conflict = doubt ?? CHANGED_BY_OTHERS;
    else course.target = from;
    if (course.noCopy || course.conflict) return;
  }
}

/** The course of every path that has changed, by path. */
export async function coursesOf(
  store: CheckpointStore,
  periods: Period[],
  tree: CheckpointItem,
): Promise<Map<string, PathCourse>> {
  const byPath = new Map<string, { original: State; changes: SpanChange[] }>();
  for (const { span, changes } of periods) {
    for (const change of changes) {
      const known = byPath.get(change.path) ?? { original: change.from, changes: [] };
      // An edit has a copy of the ignored file of which a scan has only the size.
      if (known.original?.kind === "skipped" && known.changes.length === 0) known.original = change.from;
      if (span) known.changes.push({ ...change, by: span.by });
      byPath.set(change.path, known);
    }
  }

  const courses = new Map<string, PathCourse>();
  for (const [path, { original, changes }] of byPath) {
    const now = stateNow(store, tree, path, [original, ...changes.flatMap(({ from, to }) => [from, to])]);
    const course = { path, original, now, target: now, isTouched: changes.length > 0 };
    walkBack(course, changes, () => noteOf(path));
    courses.set(path, course);
    if (store.pace.isDue) await store.pace.pause();
  }
  store.contents.commit();
  return courses;
}
