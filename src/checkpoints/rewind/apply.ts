import { existsSync } from "node:fs";
import { CLIError } from "../../core/errors.ts";
import { plural, shellLine } from "../../core/text.ts";
import type { Session } from "../../sessions/session.ts";
import { historyPath, registeredCheckout } from "../checkout.ts";
import type { ChangeSpan, Checkpoint, RewindChoice } from "../checkpoint.ts";
import { namesOf } from "../compare.ts";
import { addCheckpoint, type CheckpointHistory, readHistory, saveHistory } from "../history.ts";
import type { PathChange } from "../item.ts";
import { closeRewind } from "../record/spans.ts";
import { saveScan } from "../scan/snapshot.ts";
import type { CheckpointStore } from "../store.ts";
import { planSteps } from "./plan.ts";
import { restore } from "./restore.ts";
import type { Remark } from "./steps.ts";

const MAX_NAMED_TO_MODEL = 30;

export function noCheckpointsError(sessionId: string): CLIError {
  const message = `Session ${sessionId} has no checkpoints. One is taken when a turn is about to change files.`;
  return new CLIError("NOT_FOUND", message);
}

function notFoundError(
  store: CheckpointStore,
  { sessionId, checkpoints }: CheckpointHistory,
  id = "",
): CLIError {
  const retry = shellLine(["belay", "sessions", "checkpoints", sessionId]);
  if (checkpoints.length)
    return new CLIError("NOT_FOUND", `Session ${sessionId} has no checkpoint '${id}'.`, { retry });
  const here = registeredCheckout(store);
  const other = store.ledger.checkouts.find(
    ({ key }) => key !== here.key && existsSync(historyPath(store.scope, sessionId, key)),
  );
  if (!other) return noCheckpointsError(sessionId);
  const message = `The checkpoints of session ${sessionId} are of another checkout. Rewind it in ${other.root}.`;
  return new CLIError("NOT_FOUND", message);
}

/** The checkpoint of the last rewind, if that was killed. */
function unfinishedRewind({ checkpoints }: CheckpointHistory): Checkpoint | undefined {
  const last = checkpoints.at(-1);
  return last?.rewind && last.spans.at(-1)?.endedMs === undefined ? last : undefined;
}

/**
 * The checkpoint to rewind to, and the files to act on. By default that is the last turn's, or the one that the last
 * rewind went to, so that a rewind can be repeated. One that was killed is taken up with the files that it had.
 */
export function findRewind(
  store: CheckpointStore,
  history: CheckpointHistory,
  id: string | undefined,
  choice: RewindChoice,
): { checkpoint: Checkpoint; choice: RewindChoice } {
  const last = history.checkpoints.at(-1);
  const wanted = id ?? last?.rewind?.to ?? last?.id;
  const checkpoint = history.checkpoints.find((each) => each.id === wanted);
  if (!checkpoint) throw notFoundError(store, history, wanted);
  const killed = unfinishedRewind(history)?.rewind;
  const goesOn = killed?.to === checkpoint.id && !choice.files && !choice.force;
  return { checkpoint, choice: goesOn ? { files: killed.files, force: killed.force } : choice };
}

function noteForModel(names: string[]): string {
  const listed = JSON.stringify(names.slice(0, MAX_NAMED_TO_MODEL));
  const more = names.length > MAX_NAMED_TO_MODEL ? ", among others" : "";
  return `[The user rewound ${plural(names.length, "file")} to an earlier state: ${listed}${more}. What this conversation shows of them may no longer hold. Read them again before you rely on them.]`;
}

/** Carries out the steps that were previewed, after taking the checkpoint that undoes them. */
export async function rewind(
  store: CheckpointStore,
  session: Session,
  previewed: RewindChoice & { to: string; steps: PathChange[] },
): Promise<{ undoId: string; failures: Remark[] }> {
  const { to, files, force } = previewed;
  const history = await readHistory(store, session.id);
  const killed = unfinishedRewind(history);
  const { checkpoint } = findRewind(store, history, to, previewed);
  const { now, steps } = await planSteps(store, history, checkpoint, previewed);
  if (JSON.stringify(steps) !== JSON.stringify(previewed.steps))
    throw new CLIError(
      "CONFLICT",
      "Files have changed since the preview, so nothing was rewound. Try again.",
    );

  const prompt = `(before the rewind to checkpoint ${to})`;
  const after = session.userMessages.length;
  const undo = killed?.rewind?.to === to ? killed : addCheckpoint(history, { prompt, after, tree: now });
  undo.rewind = { to, files, force };
  const changes = steps.map((step) => ({ path: step.path, from: step.to, to: step.from }));
  const span: ChangeSpan = { by: "rewind", startedMs: Date.now(), files: changes };
  undo.spans.push(span);
  saveHistory(store, history);
  session.append({ type: "rewound", note: noteForModel(namesOf(steps, store.scope.root)) });
  const failures = await restore(steps, store);
  if (failures.length) closeRewind(store, span);
  else span.endedMs = Date.now();
  saveHistory(store, history);
  saveScan(store);
  return { undoId: undo.id, failures };
}
