import { resolve } from "node:path";
import { messageOf } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import { createQueue } from "../../core/queue.ts";
import { ellipsize, oneLine } from "../../core/text.ts";
import type { ShellPart } from "../../gate/action.ts";
import { typedText } from "../../models/message.ts";
import type { Session } from "../../sessions/session.ts";
import type { ChangeSpan } from "../checkpoint.ts";
import { collect, isCollectionDue } from "../collect.ts";
import { itemInTree } from "../compare.ts";
import {
  addCheckpoint,
  amendHistory,
  type CheckpointHistory,
  historyStamp,
  lastTree,
  readHistory,
  saveHistory,
} from "../history.ts";
import { type CheckpointItem, SKIP_REASONS } from "../item.ts";
import type { PaceWatcher } from "../pace.ts";
import { saveScan, takeSnapshot } from "../scan/snapshot.ts";
import { listedPath } from "../spellings.ts";
import { type CheckpointScope, type CheckpointStore, isOwnPath, scopeOf, withStore } from "../store.ts";
import { type CommandReach, reachOf, UNKNOWN_REACH } from "./reach.ts";
import {
  addFiles,
  beforeEdit,
  closeCommand,
  closeFiles,
  hasFile,
  isIdle,
  type OpenCommand,
  openCommand,
  settle,
} from "./spans.ts";
import { endWatch, startWatch, type Watch } from "./watch.ts";

const MAX_PROMPT_LENGTH = 80;

/** Who is about to change something. */
export interface ChangeCaller extends PaceWatcher {
  virtual: boolean;
  /** Those of the lines that are running in the background. */
  jobParts?: ShellPart[];
}

interface RunningCommand {
  reach: CommandReach;
  watch?: Watch;
}

/** A history while its store is held. */
interface HeldHistory {
  store: CheckpointStore;
  history: CheckpointHistory;
}

const spansOf = ({ history }: HeldHistory): ChangeSpan[] => history.checkpoints.at(-1)?.spans ?? [];

/** Whether the open span has a file's content, by itself or in its scan. */
function hasCopy(held: HeldHistory, path: string): boolean {
  const { files = [], start } = spansOf(held).at(-1) ?? {};
  const single = files.find((each) => each.path === path);
  return (single ? single.from : start && itemInTree(held.store, start, path))?.kind === "file";
}

/**
 * Takes one session's checkpoints, and notes what each of its calls changes. Subagents' commands may overlap, so a span
 * is a time in which the same ones were running. A failure is a warning, and the call goes ahead.
 */
export class Recorder {
  readonly #scope: CheckpointScope;
  readonly #queue = createQueue();
  readonly #running = new Set<RunningCommand>();
  readonly #warned = new Set<string>();
  /** The turn that is being recorded, by its message. */
  #turn: { message: number; hasCheckpoint: boolean } | undefined;
  /** Set while the history's last span is that of the running commands. */
  #open: OpenCommand | undefined;
  /** The files of the running edit of which there is a copy. */
  #copied: string[] = [];

  /** The folders that the last checkpoint left out for their size. Undefined until one has been taken. */
  oversized: string[] | undefined;

  /** The history as this recorder last saved it. */
  #saved: { history: CheckpointHistory; stamp: string | undefined } | undefined;

  constructor(
    project: { root: string; env: Env },
    private readonly session: Session,
    private readonly warn: (message: string) => void,
  ) {
    this.#scope = scopeOf(project);
  }

  get isRecording(): boolean {
    return this.#turn?.hasCheckpoint === true;
  }

  /** Takes the turn's checkpoint, for work whose changes are recorded call by call. */
  async mark(caller: ChangeCaller): Promise<void> {
    await this.#queue(() => this.#before(caller, () => {}));
  }

  /** Runs a Write or an Edit of the host's `paths`. No command starts or ends meanwhile. */
  edit<Result>(paths: string[], caller: ChangeCaller, work: () => Promise<Result>): Promise<Result> {
    const wanted = paths.map(listedPath).filter((path) => !isOwnPath(this.#scope, path));
    return this.#queue(async () => {
      const { hasSpan, copied = [] } =
        (await this.#before(caller, (held) => ({
          hasSpan: this.#openEdit(held, wanted),
          copied: wanted.filter((path) => hasCopy(held, path)),
        }))) ?? {};
      this.#copied = copied;
      try {
        return await work();
      } finally {
        this.#copied = [];
        if (hasSpan) await this.#update((held) => this.#closeEdit(held));
      }
    });
  }

  /** Whether there is a copy of a file that the running edit changes. */
  holds(path: string): boolean {
    return this.#copied.includes(listedPath(path));
  }

  /** Runs anything else that may change files. `parts` are those of a line for the host's shell. */
  async command<Result>(parts: ShellPart[] | undefined, caller: ChangeCaller, work: () => Promise<Result>) {
    const command: RunningCommand = { reach: UNKNOWN_REACH };
    const start = async (held: HeldHistory, scanned: CheckpointItem | undefined) => {
      // What a job writes meanwhile counts as this command's, so what the job may take away must be watched too.
      const reach = reachOf([...(parts ?? []), ...(caller.jobParts ?? [])], this.#scope.home);
      command.reach = parts ? reach : { ...reach, opaque: true, mayMove: true };
      const tree =
        (await this.#closeSpan(held)) ?? scanned ?? (await takeSnapshot(held.store, lastTree(held.history)));
      command.watch = startWatch(held.store, tree, command.reach);
      this.#running.add(command);
      this.#openSpan(held, tree, this.#running.size === 1);
    };
    try {
      await this.#queue(() => this.#before(caller, start));
      return await work();
    } finally {
      await this.#queue(() => this.#endCommand(command));
    }
  }

  endTurn(): Promise<void> {
    return this.#queue(async () => {
      const { isRecording } = this;
      this.#turn = undefined;
      if (!isRecording) return;
      await withStore(this.#scope, async (store) => {
        saveScan(store);
        if (isCollectionDue(store)) await collect(store);
      }).catch((error) => this.#warnOfFailure(error));
    });
  }

  /** Makes sure that the turn has its checkpoint, and then runs `prepare`, with the scan if it took one. */
  async #before<Result>(
    caller: ChangeCaller,
    prepare: (held: HeldHistory, scanned: CheckpointItem | undefined) => Result | Promise<Result>,
  ): Promise<Result | undefined> {
    const message = this.session.userMessages.length;
    // A subagent in the background can keep one turn going into the next.
    const isNew = this.#turn?.message !== message;
    if (!isNew && !this.isRecording) return undefined;
    const saved = await this.#update(async (held) => {
      const scanned = isNew ? await this.#beginTurn(held, message, caller) : undefined;
      return { result: await prepare(held, scanned) };
    }, caller);
    caller.signal?.throwIfAborted();
    if (isNew) this.#turn = { message, hasCheckpoint: saved !== undefined };
    return saved?.result;
  }

  async #beginTurn(held: HeldHistory, message: number, { virtual }: ChangeCaller): Promise<CheckpointItem> {
    const { store, history } = held;
    const tree = (await this.#closeSpan(held)) ?? (await settle(store, history));
    // A turn that parked keeps its checkpoint.
    if (history.checkpoints.at(-1)?.message !== message) {
      const request = this.session.userMessages.at(-1);
      const prompt = ellipsize(oneLine(request ? typedText(request) : ""), MAX_PROMPT_LENGTH);
      addCheckpoint(history, { message, prompt, virtual, tree });
    }
    this.#noteGaps(store, tree);
    this.#openSpan(held, tree);
    return tree;
  }

  /** Returns whether the edit has a span of its own. */
  #openEdit(held: HeldHistory, paths: string[]): boolean {
    const { store, history } = held;
    const running = this.#open && spansOf(held).at(-1);
    if (!running?.start) {
      const files = beforeEdit(store, history, paths);
      if (files.length) spansOf(held).push({ by: "edit", startedMs: Date.now(), files });
      return files.length > 0;
    }
    // The scan that ends the running commands' span sees the others.
    const { start } = running;
    const unseen = paths.filter((path) => itemInTree(store, start, path)?.kind === "skipped");
    addFiles(running, beforeEdit(store, history, unseen));
    return false;
  }

  #closeEdit(held: HeldHistory): void {
    const span = spansOf(held).at(-1);
    if (span?.by !== "edit") return;
    closeFiles(held.store, span);
    span.endedMs = Date.now();
    if (span.files.length === 0) spansOf(held).pop();
  }

  #openSpan(held: HeldHistory, tree: CheckpointItem, isFirst = false): void {
    const reaches = [...this.#running].map(({ reach }) => reach);
    if (reaches.length === 0) return;
    spansOf(held).push(openCommand(held.store, held.history, tree, reaches));
    this.#open = {
      startScan: held.store.lastScan,
      mayMove: reaches.some(({ mayMove }) => mayMove),
      isFirst,
    };
  }

  /** Returns the scan that it took, if a span was open. `watch` is that of the command which has ended. */
  async #closeSpan(held: HeldHistory, watch?: Watch): Promise<CheckpointItem | undefined> {
    const [open, span] = [this.#open, spansOf(held).at(-1)];
    this.#open = undefined;
    if (!open || !span?.start || span.end) return undefined;
    const end = await closeCommand(held.store, span, open, this.#running.size === 0);
    if (watch) {
      const { lost, moved, named } = endWatch(held.store, watch);
      addFiles(span, moved);
      span.named = named.filter(({ path }) => !hasFile(span, path));
      span.lost = lost.filter(({ path }) => !hasFile(span, path));
    }
    if (isIdle(span)) spansOf(held).pop();
    return end;
  }

  async #endCommand(command: RunningCommand): Promise<void> {
    if (!this.#running.delete(command)) return;
    await this.#update(async (held) => {
      const end = await this.#closeSpan(held, command.watch);
      if (end) this.#openSpan(held, end);
    });
  }

  /** Undefined if it failed. */
  async #update<Result>(change: (held: HeldHistory) => Result | Promise<Result>, watcher?: PaceWatcher) {
    try {
      return await withStore(this.#scope, (store) => this.#change(store, change), watcher);
    } catch (error) {
      this.#open = undefined;
      if (!watcher?.signal?.aborted) this.#warnOfFailure(error);
      return undefined;
    }
  }

  async #change<Result>(
    store: CheckpointStore,
    change: (held: HeldHistory) => Result | Promise<Result>,
  ): Promise<Result> {
    const { id } = this.session;
    const known = this.#saved?.stamp === historyStamp(store, id) ? this.#saved?.history : undefined;
    this.#saved = undefined;
    const held = { store, history: known ?? (await readHistory(store, id)) };
    const [checkpoint, lastSpan] = [held.history.checkpoints.at(-1), Math.max(spansOf(held).length - 1, 0)];
    const result = await change(held);
    if (known && checkpoint === known.checkpoints.at(-1)) amendHistory(store, known, lastSpan);
    else saveHistory(store, held.history);
    this.#saved = { history: held.history, stamp: historyStamp(store, id) };
    return result;
  }

  #noteGaps({ lastScan }: CheckpointStore, tree: CheckpointItem): void {
    const { root } = this.#scope;
    if (tree.kind === "skipped")
      this.#warnOnce(
        "gap",
        `Checkpoints cover only Write and Edit in ${root}, because ${SKIP_REASONS[tree.why]}.`,
      );
    const folders = [...(lastScan?.oversized.keys() ?? [])].map((key) => `${key.slice(1)}/`);
    this.oversized = tree.kind === "skipped" ? [root] : folders.map((folder) => resolve(root, `./${folder}`));
    if (folders.length === 0) return;
    const names = ellipsize(folders.join(", "), 200);
    this.#warnOnce(
      "gap",
      `Checkpoints leave out what is too large to copy: ${names}. Write and Edit are covered there.`,
    );
  }

  #warnOfFailure(error: unknown): void {
    this.#warnOnce("failure", `A checkpoint failed, so this turn may not be rewindable: ${messageOf(error)}`);
  }

  #warnOnce(kind: "gap" | "failure", message: string): void {
    if (!this.#warned.has(kind)) this.warn(message);
    this.#warned.add(kind);
  }
}
