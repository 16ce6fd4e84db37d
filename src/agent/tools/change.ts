import { dirname } from "node:path";
import { createTwoFilesPatch } from "diff";
import { digest } from "../../core/digest.ts";
import { messageOf } from "../../core/errors.ts";
import { looseText } from "../../core/formats/encoding.ts";
import { createQueue } from "../../core/queue.ts";
import type { FileAction } from "../../gate/action.ts";
import type { LineSpan } from "../../sessions/entry.ts";
import type { AgentWorkspace } from "../../workspace/workspace.ts";
import type { Plan, ToolContext } from "../agent.ts";
import { isStale, MAX_EDIT_BYTES, noteSeen, realPath, unseenLines } from "./freshness.ts";
import { notebookIn } from "./notebook/format.ts";
import { checkNothingOmitted } from "./omissions.ts";
import { readWhole, statFile } from "./read.ts";
import { withTwins } from "./twins.ts";

/** What a change makes of a file. */
export interface Changed {
  /** Undefined removes the file. */
  content: Buffer | undefined;
  /** What comes before the file's path in the result. Without one, the result does not name the file. */
  summary?: string;
  /** What else the model should know. */
  notes?: string[];
  /** Whether the call holds all of the new content, or only what differs. Undefined if it holds neither. */
  own?: "whole" | "edit";
  /** For a file that the change creates. */
  mode?: number;
  /** Content that the model has not seen would be gone, so a checkpoint must hold it. */
  needsCheckpoint?: boolean;
}

/** A file that is about to change. */
export interface Original {
  path: string;
  /** Undefined if there is no file yet. */
  bytes: Buffer | undefined;
  mode?: number;
  /** The first run of its lines that the model has not seen. */
  unseen: LineSpan | undefined;
  /** Whether an error may quote it. */
  mayShow: boolean;
  /** The most that one Read can show of it. */
  maxResultBytes: number;
}

/** Makes a file's new content from its old. Throws to refuse. */
export type FileChange = (original: Original) => Changed;

/** One file of a plan, and what becomes of it. A later change to the same file starts from this one's result. */
export interface PlannedChange {
  path: string;
  change: FileChange;
  /** The tools whose rules hold for it too. */
  standsFor?: string[];
}

/** A file as it is, and as a plan's changes leave it. */
interface Computed {
  before: Original;
  after: Original;
  own: Changed["own"];
  needsCheckpoint: boolean;
}

/** Subagents run together, and none may write between another's check and its write. */
const inTurn = createQueue();

const textOf = ({ bytes }: Original) => looseText(bytes ?? Buffer.alloc(0));

async function unchanged(path: string, context: ToolContext): Promise<Computed> {
  const { workspace, maxResultBytes } = context;
  // Said first, or the advice to read the file would lead nowhere.
  if (workspace.mayWrite?.(path) === false) throw new Error(`The sandbox does not allow writing ${path}.`);
  const stat = await statFile(path, workspace);
  if (stat && stat.size > MAX_EDIT_BYTES) throw new Error(`${path} is over the limit of 32 MiB for editing.`);
  const bytes = stat && (await readWhole(path, workspace));
  if (bytes && isStale(path, digest(bytes), context)) {
    throw new Error(`${path} has changed since you last read it. Read it again first.`);
  }
  const unseen = unseenLines(path, context);
  const before = { path, bytes, mode: stat?.mode, unseen, mayShow: context.mayRead(path), maxResultBytes };
  return { before, after: before, own: "edit", needsCheckpoint: false };
}

function withChange(file: Computed, { content, own, mode, needsCheckpoint }: Changed): Computed {
  const { after } = file;
  const unseen = { whole: undefined, edit: after.unseen, none: { first: 1 } }[own ?? "none"];
  return {
    before: file.before,
    after: { ...after, bytes: content, mode: mode ?? after.mode, unseen },
    own: own === "edit" ? file.own : own,
    needsCheckpoint: file.needsCheckpoint || needsCheckpoint === true,
  };
}

function checkResult({ before, after }: Computed): void {
  const { path } = before;
  if (!after.bytes) return;
  checkNothingOmitted(textOf(before), textOf(after), path);
  if (before.bytes && notebookIn(path, before.bytes) && !notebookIn(path, after.bytes))
    throw new Error(
      `Nothing was changed: ${path} would no longer be a valid notebook. Use Edit on its cells.`,
    );
}

/** It throws as the changes themselves would, before any is made. */
async function computeAll(changes: PlannedChange[], context: ToolContext) {
  const files = new Map<string, Computed>();
  const report: string[] = [];
  for (const { path, change } of changes) {
    const real = realPath(path, context);
    const file = files.get(real) ?? (await unchanged(path, context));
    const changed = await withTwins(change, file.after, context);
    files.set(real, withChange(file, changed));
    if (changed.summary) report.push(`${changed.summary} ${path}`);
    report.push(...(changed.notes ?? []));
  }
  for (const file of files.values()) checkResult(file);
  return { files: [...files.values()].filter(({ before, after }) => before.bytes || after.bytes), report };
}

function patchOf({ before, after }: Computed): string {
  const { path } = before;
  const [from, to] = [textOf(before), textOf(after)];
  const patch = createTwoFilesPatch(path, after.bytes ? path : "/dev/null", from, to, undefined, undefined, {
    timeout: 2000,
  });
  return patch?.slice(patch.indexOf("--- ")) ?? `The whole of ${path} becomes:\n${to}`;
}

const patchesOf = (files: Computed[]) => files.map(patchOf).join("");

/** The folders that writing a file would create, deepest first. */
async function missingFolders(path: string, workspace: AgentWorkspace): Promise<string[]> {
  const folder = dirname(path);
  if (folder === path || (await workspace.stat(folder))) return [];
  return [folder, ...(await missingFolders(folder, workspace))];
}

const put = ({ path, bytes, mode }: Original, workspace: AgentWorkspace) =>
  bytes ? workspace.write(path, bytes, mode) : workspace.remove(path);

/** If one step fails, the files and folders are put back as they were. Removals come last, so that a kill loses nothing. */
async function writeAll(files: Computed[], { workspace }: ToolContext): Promise<void> {
  const done: { before: Original; folders: string[] }[] = [];
  const inOrder = files.toSorted((a, b) => Number(!a.after.bytes) - Number(!b.after.bytes));
  try {
    for (const { before, after } of inOrder) {
      const folders = before.bytes || files.length === 1 ? [] : await missingFolders(before.path, workspace);
      await put(after, workspace);
      done.push({ before, folders });
    }
  } catch (error) {
    if (done.length === 0) throw error;
    const stuck: string[] = [];
    for (const { before, folders } of done.reverse()) {
      await put(before, workspace).catch(() => stuck.push(before.path));
      // One that has been given another file since then stays.
      for (const folder of folders) await workspace.remove(folder).catch(() => {});
    }
    const outcome = stuck.length
      ? `These could not be put back: ${stuck.join(", ")}`
      : "Nothing was changed.";
    throw new Error(`${messageOf(error)}\n${outcome}`);
  }
}

export const uncoveredLoss = (path: string): Error =>
  new Error(
    `Nothing was changed: you have not seen all of ${path}, and no checkpoint holds it. Read it first, or remove it with Bash.`,
  );

async function applyChanges(changes: PlannedChange[], context: ToolContext): Promise<string> {
  const { agent, call } = context.caller;
  const { files, report } = await computeAll(changes, context);
  for (const { before, needsCheckpoint } of files) {
    if (needsCheckpoint && !(await agent.checkpoints?.holds(realPath(before.path, context))))
      throw uncoveredLoss(before.path);
  }
  await writeAll(files, context);
  for (const { after, own } of files) {
    const stat = await context.workspace.stat(after.path);
    if (stat && after.bytes) noteSeen(after.path, stat, { hash: digest(after.bytes), own }, context);
  }
  if (agent.isWatched)
    agent.emit({ type: "diff", call, patch: context.secrets.redactText(patchesOf(files)) });
  return report.join("\n");
}

/** Plans changes to one file or several. Nobody is asked about one that cannot work, since its preview throws. */
export function planChanges(tool: string, changes: PlannedChange[], context: ToolContext): Plan {
  const files = changes.map(
    ({ path, standsFor }): FileAction => ({ kind: "file", tool, effect: "write", path, standsFor }),
  );
  const [first] = files;
  return {
    action: first && files.length === 1 ? first : { kind: "files", tool, effect: "write", files },
    preview: async () => patchesOf((await computeAll(changes, context)).files),
    run: () => inTurn(() => applyChanges(changes, context)),
  };
}
