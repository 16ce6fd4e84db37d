import { digest } from "../../core/digest.ts";
import { looseText } from "../../core/formats/encoding.ts";
import { createQueue } from "../../core/queue.ts";
import type { FileAction } from "../../gate/action.ts";
import type { LineSpan } from "../../sessions/entry.ts";
import type { Plan, ToolContext } from "../agent.ts";
import { isStale, MAX_EDIT_BYTES, noteSeen, unseenLines } from "./freshness.ts";
import { checkNothingOmitted } from "./omissions.ts";
import { readWhole, statFile } from "./read.ts";
import { withTwins } from "./twins.ts";

/** What a change makes of a file. */
export interface Changed {
  content: Buffer;
  summary: string;
  /** Whether the call holds all of the new content, or only what differs. */
  own: "whole" | "edit";
}

/** A file that is about to change. */
export interface Original {
  path: string;
  /** Undefined if there is no file yet. */
  bytes: Buffer | undefined;
  /** The first run of its lines that the model has not seen. */
  unseen: LineSpan | undefined;
  /** The most that one Read can show of it. */
  maxResultBytes: number;
}

/** Makes a file's new content from its old. Throws to refuse. */
export type FileChange = (original: Original) => Changed;

/** Subagents run together, and none may write between another's check and its write. */
const inTurn = createQueue();

async function compute(path: string, change: FileChange, context: ToolContext) {
  // Said first, or the advice to read the file would lead nowhere.
  if (context.workspace.mayWrite?.(path) === false)
    throw new Error(`The sandbox does not allow writing ${path}.`);
  const stat = await statFile(path, context.workspace);
  if (stat && stat.size > MAX_EDIT_BYTES) throw new Error(`${path} is over the limit of 32 MiB for editing.`);
  const before = stat && (await readWhole(path, context.workspace));
  if (before && isStale(path, digest(before), context)) {
    throw new Error(`${path} has changed since you last read it. Read it again first.`);
  }
  const { maxResultBytes } = context;
  const original = { path, bytes: before, unseen: unseenLines(path, context), maxResultBytes };
  const changed = await withTwins(change, original, context);
  const [from, to] = [looseText(before ?? Buffer.alloc(0)), looseText(changed.content)];
  checkNothingOmitted(from, to, path);
  return { ...changed, path, before, from, to };
}

async function patchOf(path: string, from: string, to: string): Promise<string> {
  const { createPatch } = await import("diff");
  const patch = createPatch(path, from, to, undefined, undefined, { timeout: 2000 });
  return patch?.slice(patch.indexOf("--- ")) ?? `The whole file becomes:\n${to}`;
}

/** One file of a plan, and what becomes of it. */
export interface PlannedChange {
  path: string;
  change: FileChange;
}

type Computed = Awaited<ReturnType<typeof compute>>;

/** It throws as the changes themselves would, before any is made. */
async function computeAll(changes: PlannedChange[], context: ToolContext): Promise<Computed[]> {
  const computed: Computed[] = [];
  for (const { path, change } of changes) computed.push(await compute(path, change, context));
  return computed;
}

/** If one write fails, the files that were already replaced get their old content back. */
async function writeAll(files: Computed[], { workspace }: ToolContext): Promise<void> {
  const written: Computed[] = [];
  try {
    for (const file of files) {
      await workspace.write(file.path, file.content);
      written.push(file);
    }
  } catch (error) {
    for (const { path, before } of written) if (before) await workspace.write(path, before);
    throw error;
  }
}

async function patchesOf(files: Computed[]): Promise<string> {
  return (await Promise.all(files.map(({ path, from, to }) => patchOf(path, from, to)))).join("");
}

async function applyChanges(changes: PlannedChange[], context: ToolContext): Promise<string> {
  const files = await computeAll(changes, context);
  await writeAll(files, context);
  for (const { path, content, own } of files) {
    const stat = await context.workspace.stat(path);
    if (stat) noteSeen(path, stat, { hash: digest(content), own }, context);
  }
  const { agent, call } = context.caller;
  if (agent.isWatched)
    agent.emit({ type: "diff", call, patch: context.secrets.redactText(await patchesOf(files)) });
  return files.map(({ summary, path }) => `${summary} ${path}`).join("\n");
}

/** Plans changes to one file or several. Nobody is asked about one that cannot work, since its preview throws. */
export function planChanges(tool: string, changes: PlannedChange[], context: ToolContext): Plan {
  const files = changes.map(({ path }): FileAction => ({ kind: "file", tool, effect: "write", path }));
  const [first] = files;
  return {
    action: first && files.length === 1 ? first : { kind: "files", tool, effect: "write", files },
    preview: async () => patchesOf(await computeAll(changes, context)),
    run: () => inTurn(() => applyChanges(changes, context)),
  };
}
