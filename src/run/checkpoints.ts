import { basename, dirname, join, resolve } from "node:path";
import { messageAt } from "../checkpoints/branch.ts";
import type { Checkpoint, RewindChoice } from "../checkpoints/checkpoint.ts";
import { collect, historyPathsOf } from "../checkpoints/collect.ts";
import { byPath, changesIn, nameOf, namesOf, withoutParents } from "../checkpoints/compare.ts";
import { readHistory, removeHistoryAt } from "../checkpoints/history.ts";
import { isSame, type PathChange } from "../checkpoints/item.ts";
import { findRewind, noCheckpointsError, rewind } from "../checkpoints/rewind/apply.ts";
import { changesSince, planSteps } from "../checkpoints/rewind/plan.ts";
import type { FileRemark, RewindPreview, RewindResult } from "../checkpoints/rewind/preview.ts";
import { fetchContents, type Remark } from "../checkpoints/rewind/steps.ts";
import { wholeChange } from "../checkpoints/rewind/targets.ts";
import { countLines, unifiedDiff } from "../checkpoints/rewind/text-diff.ts";
import {
  type CheckpointScope,
  type CheckpointStore,
  hasStore,
  scopeOf,
  withStore,
} from "../checkpoints/store.ts";
import { realPath, spelledOnDisk } from "../core/files.ts";
import { isInside } from "../core/folders.ts";
import { shellLine } from "../core/text.ts";
import type { Project } from "../project/project.ts";
import { sessionPath } from "../sessions/places.ts";
import { Session } from "../sessions/session.ts";

export { describeRewind, describeRewound } from "../checkpoints/rewind/preview.ts";
export type { RewindChoice };

type Place = Pick<Project, "root" | "cwd" | "env" | "secrets">;

export interface CheckpointSummary {
  id: string;
  time: string;
  /** The number of the user's message that opened it, from 1. A rewind's own checkpoint has none. */
  message?: number;
  prompt: string;
  /** How many files its turn changed. Null if it was killed in the middle of a change. */
  fileCount: number | null;
}

/** A checkpoint, with the files that changed between it and the next. */
export interface TurnChanges extends Pick<CheckpointSummary, "id" | "message"> {
  /** How many messages the user had sent when it was taken. */
  place: number;
  files: string[];
}

export interface RewindPlan extends RewindPreview {
  /** Throws, with nothing changed, if one of the files is no longer as it was previewed. */
  apply(): Promise<RewindResult>;
}

/** Leaves out subagents' worktrees, and the folders that were made for them. */
const inProject = (changes: PathChange[], { worktrees }: CheckpointScope) =>
  withoutParents(changes).filter(({ path }) => !isInside(path, worktrees));

/** One change for each path that ends up different. */
function netChanges(changes: PathChange[]): PathChange[] {
  const net = new Map<string, PathChange>();
  for (const change of changes)
    net.set(change.path, { ...change, from: (net.get(change.path) ?? change).from });
  return [...net.values()].filter(({ from, to }) => !isSame(from, to));
}

function filesChangedBy(store: CheckpointStore, { spans }: Checkpoint): string[] {
  const changes = netChanges(spans.flatMap((span) => changesIn(store, span)));
  return namesOf(inProject(changes, store.scope), store.scope.root);
}

/** Oldest first. `sessionId` is a whole id, here and below. */
async function mapCheckpoints<Item>(
  project: Place,
  sessionId: string,
  describe: (checkpoint: Checkpoint, store: CheckpointStore) => Item,
): Promise<Item[]> {
  const scope = scopeOf(project);
  if (!hasStore(scope)) return [];
  return withStore(scope, async (store) => {
    const { checkpoints } = await readHistory(store, sessionId);
    return checkpoints.map((checkpoint) => describe(checkpoint, store));
  });
}

export function listCheckpoints(project: Place, sessionId: string): Promise<CheckpointSummary[]> {
  return mapCheckpoints(project, sessionId, (checkpoint, store) => {
    const { id, time, message, prompt, spans } = checkpoint;
    const wasKilled = spans.some(({ endedMs }) => endedMs === undefined);
    return {
      id,
      time,
      message,
      prompt,
      fileCount: wasKilled ? null : filesChangedBy(store, checkpoint).length,
    };
  });
}

export function listTurns(project: Place, sessionId: string): Promise<TurnChanges[]> {
  return mapCheckpoints(project, sessionId, (checkpoint, store) => {
    const { id, message } = checkpoint;
    return { id, message, place: messageAt(checkpoint), files: filesChangedBy(store, checkpoint) };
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

/** A file that the user named from `cwd`. If it is a link, the link itself is meant. */
function chosenPath(typed: string, cwd: string): string {
  const path = resolve(cwd, spelledOnDisk(cwd, typed));
  return join(realPath(dirname(path)), basename(path));
}

export interface RewindRequest extends RewindChoice {
  /** Default: the last turn's, or the one that the last rewind went to. */
  checkpointId?: string;
}

/** Changes nothing until `apply`. The process that has the session open passes it as `heldSession`. */
export async function planRewind(
  project: Place,
  sessionId: string,
  request: RewindRequest = {},
  heldSession?: Session,
): Promise<RewindPlan> {
  const scope = scopeOf(project);
  const { root } = scope;
  const files = request.files?.map((typed) => chosenPath(typed, project.cwd));
  const { checkpoint, choice, plan, lines } = await holding(project, sessionId, heldSession, async () => {
    if (!hasStore(scope)) throw noCheckpointsError(sessionId);
    return withStore(scope, async (store) => {
      const history = await readHistory(store, sessionId);
      const found = findRewind(store, history, request.checkpointId, { files, force: request.force });
      const plan = await planSteps(store, history, found.checkpoint, found.choice);
      return { ...found, plan, lines: countLines(plan.steps, store.contents) };
    });
  });
  const { id, time, message, prompt } = checkpoint;
  const named = (remarks: Remark[]): FileRemark[] =>
    remarks.map(({ path, reason }) => ({ file: nameOf(path, root), reason }));
  const stepsWhere = (test: (step: PathChange) => unknown) =>
    namesOf(withoutParents(plan.steps).filter(test), root);

  async function apply(): Promise<RewindResult> {
    if (plan.steps.length === 0) return { failed: [] };
    const { undoId, failures } = await holding(project, sessionId, heldSession, (session) =>
      withStore(scope, (store) => rewind(store, session, { ...choice, to: id, steps: plan.steps })),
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
    forced: choice.force === true,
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
  if (!hasStore(scope)) return "";
  return withStore(scope, async (store) => {
    const history = await readHistory(store, sessionId);
    const [first] = history.checkpoints;
    if (!first) return "";
    const { courses } = await changesSince(store, history, first);
    const changes = netChanges([...courses.values()].map(wholeChange)).sort(byPath);
    await fetchContents(store, changes);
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
  if (!hasStore(scope)) return;
  await withStore(scope, (store) => {
    for (const path of historyPathsOf(store, sessionId)) removeHistoryAt(path);
    return collect(store);
  });
}
