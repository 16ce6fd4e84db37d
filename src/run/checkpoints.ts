import { existsSync } from "node:fs";
import { collect } from "../checkpoints/collect.ts";
import { compare, type PathChange, withoutParents } from "../checkpoints/compare.ts";
import { type Checkpoint, readHistory, removeHistory } from "../checkpoints/history.ts";
import { changesSince, planSteps, type Remark } from "../checkpoints/plan.ts";
import type { FileRemark, RewindPreview, RewindResult } from "../checkpoints/preview.ts";
import { findCheckpoint, nameOf, namesOf, rewind } from "../checkpoints/rewind.ts";
import { type CheckpointScope, scopeOf, withStore } from "../checkpoints/store.ts";
import { countLines, unifiedDiff } from "../checkpoints/text-diff.ts";
import { isInside } from "../core/folders.ts";
import { shellLine } from "../core/text.ts";
import type { Project } from "../project/project.ts";
import { sessionPath } from "../sessions/places.ts";
import { Session } from "../sessions/session.ts";

export { describeRewind, describeRewound } from "../checkpoints/preview.ts";

type Place = Pick<Project, "root" | "cwd" | "env" | "secrets">;

export interface CheckpointSummary {
  id: string;
  time: string;
  /** The number of the user's message that opened it, from 1. A rewind's own checkpoint has none. */
  message?: number;
  prompt: string;
  /** How many files its turn changed. Null if the turn's end was not recorded. */
  fileCount: number | null;
}

export interface RewindPlan extends RewindPreview {
  /** Throws, with nothing changed, if one of the files is no longer as it was previewed. */
  apply(): Promise<RewindResult>;
}

/** Leaves out subagents' worktrees, and the folders that were made for them. */
const inProject = (changes: PathChange[], { worktrees }: CheckpointScope) =>
  withoutParents(changes).filter(({ path }) => !isInside(path, worktrees));

/** Oldest first. `sessionId` is a whole id, here and below. */
export async function listCheckpoints(project: Place, sessionId: string): Promise<CheckpointSummary[]> {
  const scope = scopeOf(project);
  if (readHistory(scope, sessionId).checkpoints.length === 0) return [];
  return withStore(scope, (store) => {
    const { checkpoints, touched } = readHistory(scope, sessionId);
    function fileCountOf({ spans }: Checkpoint): number | null {
      if (spans.some(({ end }) => !end)) return null;
      const changes = spans.flatMap(({ start, end = start }) => compare(store, touched, start, end));
      return new Set(namesOf(inProject(changes, scope), scope.root)).size;
    }
    return checkpoints.map((checkpoint) => {
      const { id, time, message, prompt } = checkpoint;
      return { id, time, message, prompt, fileCount: fileCountOf(checkpoint) };
    });
  });
}

/** Opening a session takes its lock, and so refuses one that another process holds. */
async function holding<Result>(
  project: Place,
  sessionId: string,
  held: Session | undefined,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  if (held) return work(held);
  const path = sessionPath(project, { id: sessionId });
  const session = new Session(path, project.cwd, project.secrets);
  return work(session).finally(() => session.close());
}

/** Changes nothing until `apply`. The process that has the session open passes it as `heldSession`. */
export async function planRewind(
  project: Place,
  sessionId: string,
  checkpointId?: string,
  heldSession?: Session,
): Promise<RewindPlan> {
  const scope = scopeOf(project);
  const { root } = scope;
  const { checkpoint, plan, lines } = await holding(project, sessionId, heldSession, () =>
    withStore(scope, (store) => {
      const history = readHistory(scope, sessionId);
      const checkpoint = findCheckpoint(history, checkpointId);
      const plan = planSteps(store, history, checkpoint);
      return { checkpoint, plan, lines: countLines(plan.steps, store.contents) };
    }),
  );
  const { id, time, message, prompt } = checkpoint;
  const named = (remarks: Remark[]): FileRemark[] =>
    remarks.map(({ path, reason }) => ({ file: nameOf(path, root), reason }));
  const stepsWhere = (test: (step: PathChange) => unknown) =>
    namesOf(withoutParents(plan.steps).filter(test), root);

  async function apply(): Promise<RewindResult> {
    if (plan.steps.length === 0) return { failed: [] };
    const { undoId, failures } = await holding(project, sessionId, heldSession, (session) =>
      withStore(scope, (store) => rewind(store, session, id, plan.steps)),
    );
    const undo = shellLine(["belay", "sessions", "rewind", sessionId, undoId]);
    return { undoId, undo, failed: named(failures) };
  }

  return {
    sessionId,
    checkpoint: { id, time, message, prompt },
    created: stepsWhere(({ from }) => !from),
    deleted: stepsWhere(({ to }) => !to),
    restored: stepsWhere(({ from, to }) => from && to),
    conflicts: named(plan.conflicts),
    unrestorable: named(plan.unrestorable),
    kept: namesOf(plan.kept, root),
    notes: plan.notes,
    ...lines,
    apply,
  };
}

/** A unified diff of all that has changed since the session's first checkpoint, whoever changed it. */
export async function sessionDiff(project: Place, sessionId: string): Promise<string> {
  const scope = scopeOf(project);
  if (readHistory(scope, sessionId).checkpoints.length === 0) return "";
  return withStore(scope, (store) => {
    const history = readHistory(scope, sessionId);
    const { changes } = changesSince(store, history, findCheckpoint(history, history.checkpoints[0]?.id));
    const parts = inProject(changes, scope).map((change) =>
      unifiedDiff(change, nameOf(change.path, scope.root), store.contents, project.secrets),
    );
    return project.secrets.redactText(parts.join(""));
  });
}

/** Deletes a session's checkpoints, and every stored content that only they needed. */
export async function removeCheckpoints(
  project: Pick<Place, "root" | "env">,
  sessionId: string,
): Promise<void> {
  const scope = scopeOf(project);
  removeHistory(scope, sessionId);
  if (existsSync(scope.storeFolder)) await withStore(scope, collect);
}
