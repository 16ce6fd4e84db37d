import { relative } from "node:path";
import { CLIError } from "../core/errors.ts";
import { isInside } from "../core/folders.ts";
import { plural, shellLine } from "../core/text.ts";
import type { Session } from "../sessions/session.ts";
import { isFolder, type PathChange, withoutParents } from "./compare.ts";
import {
  addCheckpoint,
  type Checkpoint,
  type CheckpointHistory,
  readHistory,
  saveHistory,
  snapshotNow,
} from "./history.ts";
import { planSteps, type Remark } from "./plan.ts";
import { restore } from "./restore.ts";
import type { CheckpointStore } from "./store.ts";

const MAX_NAMED_TO_MODEL = 30;

/** From the project's root, or else absolute. */
export function nameOf(path: string, root: string): string {
  return isInside(path, root) ? relative(root, path) || "." : path;
}

/** A folder is named only if nothing in it is, and with a final slash. */
export function namesOf(changes: PathChange[], root: string): string[] {
  return withoutParents(changes).map(
    (change) => `${nameOf(change.path, root)}${isFolder(change) ? "/" : ""}`,
  );
}

/** Without an id, the last. */
export function findCheckpoint(
  { sessionId, checkpoints }: CheckpointHistory,
  id: string | undefined,
): Checkpoint {
  const found = id === undefined ? checkpoints.at(-1) : checkpoints.find((each) => each.id === id);
  if (found) return found;
  if (checkpoints.length === 0) {
    const message = `Session ${sessionId} has no checkpoints. One is taken when a turn is about to change files.`;
    throw new CLIError("NOT_FOUND", message);
  }
  const retry = shellLine(["belay", "sessions", "checkpoints", sessionId]);
  throw new CLIError("NOT_FOUND", `Session ${sessionId} has no checkpoint '${id}'.`, { retry });
}

function noteForModel(names: string[]): string {
  const listed = JSON.stringify(names.slice(0, MAX_NAMED_TO_MODEL));
  const more = names.length > MAX_NAMED_TO_MODEL ? ", among others" : "";
  return `[The user rewound ${plural(names.length, "file")} to an earlier state: ${listed}${more}. What this conversation shows of them may no longer hold. Read them again before you rely on them.]`;
}

/** Carries out the steps that were previewed, after taking the checkpoint that undoes them. */
export function rewind(
  store: CheckpointStore,
  session: Session,
  checkpointId: string,
  previewed: PathChange[],
): { undoId: string; failures: Remark[] } {
  const history = readHistory(store.scope, session.id);
  const { now, steps } = planSteps(store, history, findCheckpoint(history, checkpointId));
  if (JSON.stringify(steps) !== JSON.stringify(previewed))
    throw new CLIError(
      "CONFLICT",
      "Files have changed since the preview, so nothing was rewound. Try again.",
    );
  const prompt = `(before the rewind to checkpoint ${checkpointId})`;
  const undo = addCheckpoint(history, { prompt, spans: [{ start: now }] });
  saveHistory(store, history);
  session.append({ type: "rewound", note: noteForModel(namesOf(steps, store.scope.root)) });
  const failures = restore(steps, store.contents);
  undo.spans[0].end = snapshotNow(store, history);
  saveHistory(store, history);
  return { undoId: undo.id, failures };
}
