import { lstatSync } from "node:fs";
import { CLIError } from "../../core/errors.ts";
import { ifExists } from "../../core/files.ts";
import { isInside } from "../../core/folders.ts";
import type { Checkpoint, RewindChoice } from "../checkpoint.ts";
import { byPath, isFolder, nameOf } from "../compare.ts";
import type { CheckpointHistory } from "../history.ts";
import { type CheckpointItem, type PathChange, SKIP_REASONS } from "../item.ts";
import { settle } from "../record/spans.ts";
import { isGenerated } from "../record/watch.ts";
import { type CheckpointStore, isOwnPath } from "../store.ts";
import { type Remark, Steps } from "./steps.ts";
import { coursesOf, wholeChange } from "./targets.ts";
import { type Period, timelineOf } from "./timeline.ts";

const VIRTUAL_NOTE =
  "Of the virtual workspace, only disk mounts inside the project are covered: not memory, overlays or remote mounts.";

export interface RestorePlan {
  now: CheckpointItem;
  /** Each goes `from` an earlier state `to` the present one, and is to be taken back. A folder precedes its entries. */
  steps: PathChange[];
  conflicts: Remark[];
  unrestorable: Remark[];
  /** Only others changed these, so they stay. */
  kept: PathChange[];
  notes: string[];
}

/** All that has happened since a checkpoint. It stores the files as they are now, and changes none of them. */
export async function changesSince(
  store: CheckpointStore,
  history: CheckpointHistory,
  checkpoint: Checkpoint,
) {
  const now = await settle(store, history);
  const since = history.checkpoints.slice(history.checkpoints.indexOf(checkpoint));
  const periods = timelineOf(store, history.sessionId, since, now);
  return { now, since, periods, courses: await coursesOf(store, periods, now) };
}

/** What commands did beyond the checkpoints, as far as that is known. */
function remarksBeyond({ scope }: CheckpointStore, periods: Period[]): Remark[] {
  const spans = periods.flatMap(({ span }) => span ?? []);
  const removed = periods.flatMap(({ span, unscanned = [] }) =>
    span ? unscanned.filter(({ to }) => !to) : [],
  );
  const gone = [...removed, ...spans.flatMap(({ lost = [] }) => lost).filter(({ isGone }) => isGone)].filter(
    ({ path }) => !isGenerated(path, scope.root),
  );
  const written = spans.flatMap(({ writes = [] }) => writes).filter((path) => !isInside(path, scope.root));
  const remark = (reason: string) => (path: string) => ({ path, reason });
  return [
    ...written
      .filter((path) => !isOwnPath(scope, path))
      .map(remark("a command wrote it outside the project")),
    ...gone.map(({ path }) => path).map(remark("a command removed or cut it, and no checkpoint covers it")),
  ];
}

function notesOn(checkpoints: Checkpoint[]): string[] {
  const notes = checkpoints.flatMap(({ virtual, tree }) => [
    ...(tree.kind === "skipped"
      ? [`Only Write and Edit were recorded in this folder, because ${SKIP_REASONS[tree.why]}.`]
      : []),
    ...(virtual ? [VIRTUAL_NOTE] : []),
  ]);
  return [...new Set(notes)];
}

const remarksOf = (reasons: Map<string, string>) =>
  [...reasons].map(([path, reason]) => ({ path, reason })).sort(byPath);

/** Whether a path is chosen, or is a folder that comes or goes around one that is. */
function isChosen(change: PathChange, { files }: RewindChoice): boolean {
  const isAround = (file: string) => isFolder(change) && isInside(file, change.path);
  return files?.some((file) => isInside(change.path, file) || isAround(file)) ?? true;
}

/** Says which chosen files have no change. Throws if one of those does not exist either, as after a slip in its name. */
function notesOnChoice(files: string[], changed: string[], root: string): string[] {
  const unchanged = files.filter((file) => !changed.some((path) => isInside(path, file)));
  const unknown = unchanged.find((file) => !ifExists(() => lstatSync(file)));
  if (unknown)
    throw new CLIError("NOT_FOUND", `${unknown} does not exist, and has not changed since the checkpoint.`);
  return unchanged.map((file) => `No change to ${nameOf(file, root)} is recorded since this checkpoint.`);
}

/** Works out a rewind, and changes no file. `choice.files` are absolute. */
export async function planSteps(
  store: CheckpointStore,
  history: CheckpointHistory,
  checkpoint: Checkpoint,
  choice: RewindChoice,
): Promise<RestorePlan> {
  const { now, since, periods, courses } = await changesSince(store, history, checkpoint);
  const steps = new Steps(store, courses, choice.force === true);
  for (const course of courses.values()) {
    if (!isChosen(wholeChange(course), choice)) continue;
    if (course.isTouched || (choice.force && choice.files)) steps.add(course);
    else steps.leave(course);
  }
  await steps.narrow(periods);

  const { unrestorable } = steps;
  for (const { path, reason } of remarksBeyond(store, periods)) {
    const isNamed = steps.byPath.has(path) || unrestorable.has(path);
    if (!isNamed && (choice.files?.some((file) => isInside(path, file)) ?? true))
      unrestorable.set(path, reason);
  }
  const changed = [...courses.keys(), ...unrestorable.keys()];
  return {
    now,
    steps: steps.inOrder,
    conflicts: remarksOf(steps.conflicts),
    unrestorable: remarksOf(unrestorable),
    kept: steps.kept.sort(byPath),
    notes: [...notesOnChoice(choice.files ?? [], changed, store.scope.root), ...notesOn(since)],
  };
}
