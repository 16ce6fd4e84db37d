import { messageOf } from "../core/errors.ts";
import { isInside } from "../core/folders.ts";
import type { Env } from "../core/host.ts";
import { createQueue } from "../core/queue.ts";
import { ellipsize, oneLine } from "../core/text.ts";
import { typedText } from "../models/message.ts";
import type { Session } from "../sessions/session.ts";
import { collect, isCollectionDue } from "./collect.ts";
import { addCheckpoint, type CheckpointHistory, readHistory, saveHistory, snapshotNow } from "./history.ts";
import { SKIP_REASONS, type Snapshot } from "./item.ts";
import { captureFiles } from "./snapshot.ts";
import { type CheckpointScope, type CheckpointStore, scopeOf, withStore } from "./store.ts";
import { isRepositoryData } from "./survey.ts";

const MAX_PROMPT_LENGTH = 80;

/** What is known of a change before it is made. Paths are the host's, with links followed. */
export interface ChangeIntent {
  /** The files that Write or Edit would change. */
  touches: string[];
  /** The paths that a shell line says it writes. */
  names: string[];
  virtual: boolean;
}

/** The span that is under way. It has no checkpoint if taking one failed. */
interface Recording {
  message: number;
  checkpointId?: string;
  touched: Set<string>;
  outside: Set<string>;
}

/** Takes one session's checkpoints. It scans twice a turn, however many calls there are, and never throws. */
export class Recorder {
  #recording: Recording | undefined;
  readonly #queue = createQueue();
  #hasWarned = false;
  private readonly scope: CheckpointScope;

  constructor(
    project: { root: string; env: Env },
    private readonly session: Session,
    private readonly warn: (message: string) => void,
  ) {
    this.scope = scopeOf(project);
  }

  beforeChange({ touches, names, virtual }: ChangeIntent): Promise<void> {
    return this.#inOrder(async () => {
      const message = this.session.userMessages.length;
      // A subagent in the background can keep one turn going into the next.
      if (this.#recording?.message !== message) await this.#end();
      const recording = this.#recording ?? (await this.#begin(message, virtual));
      const { root, ownFolders, worktrees } = this.scope;
      const isOwn = (path: string) =>
        [...ownFolders, worktrees].some((own) => isInside(path, own) && !isInside(root, own));
      for (const path of names) if (!isInside(path, root) && !isOwn(path)) recording.outside.add(path);
      const fresh = touches.filter((path) => !recording.touched.has(path) && !isOwn(path));
      if (!recording.checkpointId || fresh.length === 0) return;
      await this.#update((store, history) => Object.assign(history.touched, captureFiles(store, fresh)));
      for (const path of fresh) recording.touched.add(path);
    });
  }

  /** Whether this turn's checkpoint has a copy of a file that `beforeChange` was told of. */
  holds(path: string): boolean {
    return (this.#recording?.touched.has(path) ?? false) && !path.split("/").some(isRepositoryData);
  }

  /** Notes how the agent left the files, so that later changes are known to be someone else's. */
  endTurn(): Promise<void> {
    return this.#inOrder(() => this.#end());
  }

  async #begin(message: number, virtual: boolean): Promise<Recording> {
    const recording: Recording = { message, touched: new Set(), outside: new Set() };
    this.#recording = recording;
    const { id, touched } = await this.#update((store, history) => {
      const start = snapshotNow(store, history);
      if (start.tree.kind === "skipped") {
        const reason = SKIP_REASONS[start.tree.why];
        this.#warnOnce(`Checkpoints cover only Write and Edit in ${this.scope.root}, because ${reason}.`);
      }
      return { id: this.#addSpan(history, start, message, virtual), touched: Object.keys(history.touched) };
    });
    return Object.assign(recording, { checkpointId: id, touched: new Set(touched) });
  }

  /** Returns its checkpoint's id. */
  #addSpan(history: CheckpointHistory, start: Snapshot, message: number, virtual: boolean): string {
    const last = history.checkpoints.at(-1);
    if (last?.message === message) {
      last.spans.push({ start });
      return last.id;
    }
    const request = this.session.userMessages.at(-1);
    const prompt = ellipsize(oneLine(request ? typedText(request) : ""), MAX_PROMPT_LENGTH);
    return addCheckpoint(history, { message, prompt, virtual, spans: [{ start }] }).id;
  }

  async #end(): Promise<void> {
    const recording = this.#recording;
    this.#recording = undefined;
    if (!recording?.checkpointId) return;
    await withStore(this.scope, (store) => {
      const history = readHistory(this.scope, this.session.id);
      const checkpoint = history.checkpoints.find(({ id }) => id === recording.checkpointId);
      const span = checkpoint?.spans.at(-1);
      if (!checkpoint || !span) return;
      span.end = snapshotNow(store, history);
      checkpoint.outside = [...new Set([...(checkpoint.outside ?? []), ...recording.outside])];
      saveHistory(store, history);
      if (isCollectionDue(store)) collect(store);
    });
  }

  #update<Result>(change: (store: CheckpointStore, history: CheckpointHistory) => Result): Promise<Result> {
    return withStore(this.scope, (store) => {
      const history = readHistory(this.scope, this.session.id);
      const result = change(store, history);
      saveHistory(store, history);
      return result;
    });
  }

  /** Subagents work side by side, and none may change a file while another's checkpoint is being taken. */
  #inOrder(work: () => Promise<void>): Promise<void> {
    return this.#queue(work).catch((error) => {
      this.#warnOnce(`A checkpoint failed, so this turn may not be rewindable: ${messageOf(error)}`);
    });
  }

  #warnOnce(message: string): void {
    if (!this.#hasWarned) this.warn(message);
    this.#hasWarned = true;
  }
}
