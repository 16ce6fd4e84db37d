import { lstatSync } from "node:fs";
import { dirname } from "node:path";
import { CLIError } from "../../core/errors.ts";
import { ifExists } from "../../core/files.ts";
import { isInside } from "../../core/folders.ts";
import type { Checkpoint, RewindChoice } from "../checkpoint.ts";
import { byPath, isFolder, nameOf } from "../compare.ts";
import type { CheckpointHistory } from "../history.ts";
import { type CheckpointItem, isSame, type PathChange, SKIP_REASONS } from "../item.ts";
import { settle } from "../record/spans.ts";
import { isGenerated } from "../record/watch.ts";
import { type CheckpointStore, isOwnPath } from "../store.ts";
import { type Remark, Steps } from "./steps.ts";
import { coursesOf } from "./targets.ts";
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

/** Works out a rewind, and changes no file. `choice.files` are absolute. */
export async function planSteps(
  store: CheckpointStore,
  history: CheckpointHistory,
  checkpoint: Checkpoint,
  { files, force }: RewindChoice,
): Promise<RestorePlan> {
  const { now, since, periods, courses } = await changesSince(store, history, checkpoint);
  const { root, worktrees } = store.scope;
  const isChosen = (path: string) => files?.some((file) => isInside(path, file)) ?? true;
  const steps = new Steps(store, courses);
  const kept: PathChange[] = [];
  for (const course of courses.values()) {
    const { path, original, isTouched, conflict, noCopy } = course;
    const whole = { path, from: original, to: course.now };
    const step = force && !noCopy ? whole : { ...whole, from: course.target };
    if (!isChosen(path) && !(isFolder(step) && files?.some((file) => isInside(file, path)))) continue;
    const hasChanged = !isSame(original, course.now);
    if (isInside(path, worktrees) || isInside(worktrees, path)) {
      // Belay made the folders, and the file that keeps the worktrees out of git.
      if (hasChanged && dirname(path) === worktrees && !path.endsWith("/.gitignore"))
        steps.unrestorable.set(path, SKIP_REASONS.worktree);
      if (!isTouched || isInside(path, worktrees)) continue;
    }
    if (isTouched || (force && files)) {
      if (!isSame(step.from, step.to)) steps.byPath.set(path, step);
      if (noCopy && hasChanged) steps.unrestorable.set(path, noCopy);
      if (conflict && !(isFolder(whole) && isFolder(step)) && (hasChanged || steps.byPath.has(path)))
        steps.conflicts.set(path, conflict);
    } else if (hasChanged) kept.push(whole);
  }

  await steps.dropUncopied();
  // A step that is left out can be what made another safe.
  for (let isSettled = false; !isSettled; ) {
    steps.dropObstructed();
    const losing = steps.findLosing(periods);
    for (const { path, reason } of losing) {
      steps.conflicts.set(path, reason);
      if (!force) steps.byPath.delete(path);
    }
    isSettled = force || losing.length === 0;
  }

  steps.addMissingFolders();
  for (const { path, reason } of remarksBeyond(store, periods))
    if (isChosen(path) && !steps.byPath.has(path) && !steps.unrestorable.has(path))
      steps.unrestorable.set(path, reason);
  const unchanged =
    files?.filter(
      (file) => ![...courses.keys(), ...steps.unrestorable.keys()].some((path) => isInside(path, file)),
    ) ?? [];
  const [unknown] = unchanged.filter((file) => !ifExists(() => lstatSync(file)));
  if (unknown)
    throw new CLIError(
      "NOT_FOUND",
      `${unknown} does not exist, and has not changed since checkpoint ${checkpoint.id}.`,
    );
  return {
    now,
    steps: steps.inOrder,
    conflicts: remarksOf(steps.conflicts),
    unrestorable: remarksOf(steps.unrestorable),
    kept: kept.sort(byPath),
    notes: [
      ...unchanged.map((file) => `No change to ${nameOf(file, root)} is recorded since this checkpoint.`),
      ...notesOn(since),
    ],
  };
}
