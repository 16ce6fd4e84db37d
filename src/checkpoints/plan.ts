import { lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import { ifExists } from "../core/files.ts";
import { ancestors } from "../core/folders.ts";
import { type Author, authorsOf } from "./authors.ts";
import { compare, isFolder, type PathChange } from "./compare.ts";
import { type Checkpoint, type CheckpointHistory, snapshotNow } from "./history.ts";
import { SKIP_REASONS, type Snapshot } from "./item.ts";
import { captureFiles } from "./snapshot.ts";
import type { CheckpointStore } from "./store.ts";

const CONFLICTS: Partial<Record<Author, string>> = {
  both: "it was also changed outside the agent's turns, and that edit goes too",
  unknown: "how the agent left it was not recorded, so the change may be yours",
};

const VIRTUAL_NOTE =
  "Of the virtual workspace, only disk mounts inside the project are covered: not memory, overlays or remote mounts.";

export interface Remark {
  path: string;
  reason: string;
}

export interface RestorePlan {
  now: Snapshot;
  /** Each goes `from` the checkpoint `to` now, and is to be taken back. */
  steps: PathChange[];
  conflicts: Remark[];
  unrestorable: Remark[];
  /** Only others changed these, so they stay. */
  kept: PathChange[];
  notes: string[];
}

/** What has changed since a checkpoint. A file that has come to be ignored is added to `history.touched`. */
export function changesSince(
  store: CheckpointStore,
  history: CheckpointHistory,
  { spans: [{ start }] }: Checkpoint,
) {
  const now = snapshotNow(store, history);
  const changes = compare(store, history.touched, start, now);
  const hidden = changes.filter(
    ({ from, to }) => from?.kind === "file" && to?.kind === "skipped" && to.why === "ignored" && to.stamp,
  );
  if (hidden.length === 0) return { now, changes };
  const files = captureFiles(
    store,
    hidden.map(({ path }) => path),
  );
  Object.assign(history.touched, files);
  Object.assign(now.others, files);
  return { now, changes: compare(store, history.touched, start, now) };
}

/** A rewind must be undoable, so it also leaves alone what it has no copy of now. */
function whyNoCopy({ from, to }: PathChange, { contents }: CheckpointStore): string | undefined {
  if (from?.kind === "skipped") return SKIP_REASONS[from.why];
  if (to?.kind === "skipped") return SKIP_REASONS[to.why];
  if (from?.kind === "file" && !contents.read(from.hash)) return "its stored copy is missing or damaged";
  return undefined;
}

/** A link or a file stands where a folder must be, and no step takes it away. */
function isBlocked({ path }: PathChange, planned: ReadonlySet<string>): boolean {
  for (const folder of ancestors(dirname(path)).reverse()) {
    const stats = ifExists(() => lstatSync(folder));
    if (!stats?.isDirectory()) return stats !== undefined && !planned.has(folder);
  }
  return false;
}

function notesOn(checkpoints: Checkpoint[]): string[] {
  const notes = checkpoints.flatMap(({ virtual, spans: [{ start }] }) => [
    ...(start.tree.kind === "skipped"
      ? [`Only Write and Edit were recorded in this folder, because ${SKIP_REASONS[start.tree.why]}.`]
      : []),
    ...(virtual ? [VIRTUAL_NOTE] : []),
  ]);
  return [...new Set(notes)];
}

/** Works out a rewind. It stores the files as they are now, and changes none of them. */
export function planSteps(
  store: CheckpointStore,
  history: CheckpointHistory,
  checkpoint: Checkpoint,
): RestorePlan {
  // Of a file that is only now added, the snapshots' own stamps tell more than its content today.
  const touched = { ...history.touched };
  const { now, changes } = changesSince(store, history, checkpoint);
  const since = history.checkpoints.slice(history.checkpoints.indexOf(checkpoint));
  const spans = since.flatMap((each) => each.spans);
  const authorOf = authorsOf(store, touched, spans, now);
  const kept = changes.filter(({ path }) => authorOf(path) === "others");
  const wanted = changes.filter(({ path }) => authorOf(path) !== "others");

  const reasons = new Map(wanted.map((change) => [change.path, whyNoCopy(change, store)]));
  const staying = [...kept, ...wanted.filter(({ path }) => reasons.get(path))].filter(({ to }) => to);
  const occupied = new Set(staying.flatMap(({ path }) => ancestors(dirname(path))));
  const steps: PathChange[] = [];
  const planned = new Set<string>();
  const unrestorable: Remark[] = [];
  for (const change of wanted) {
    const { path, from, to } = change;
    let reason = reasons.get(path);
    if (!reason && to?.kind === "folder" && from?.kind !== "folder" && occupied.has(path)) {
      if (!from) continue;
      reason = "the folder in its place holds files that stay";
    }
    if (from && isBlocked(change, planned)) reason ??= "a link or a file stands where its folder was";
    if (reason) {
      // Belay wrote that file itself, to keep the worktrees out of git.
      if (path !== join(store.scope.worktrees, ".gitignore")) unrestorable.push({ path, reason });
      continue;
    }
    steps.push(change);
    planned.add(path);
  }

  for (const path of new Set(since.flatMap(({ outside = [] }) => outside)))
    if (!planned.has(path)) unrestorable.push({ path, reason: "a command wrote it outside the project" });
  const conflicts = steps.flatMap((step) => {
    const reason = CONFLICTS[authorOf(step.path)];
    return reason && !isFolder(step) ? [{ path: step.path, reason }] : [];
  });
  return { now, steps, conflicts, unrestorable, kept, notes: notesOn(since) };
}
