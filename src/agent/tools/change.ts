import { digest } from "../../core/digest.ts";
import { looseText } from "../../core/formats/encoding.ts";
import { createQueue } from "../../core/queue.ts";
import type { LineSpan } from "../../sessions/entry.ts";
import type { ToolContext } from "../agent.ts";
import { isStale, MAX_EDIT_BYTES, noteSeen, unseenLines } from "./freshness.ts";
import { checkNothingOmitted } from "./omissions.ts";
import { readWhole, statFile } from "./read.ts";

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
  const changed = change({ path, bytes: before, unseen: unseenLines(path, context), maxResultBytes });
  const [from, to] = [looseText(before ?? Buffer.alloc(0)), looseText(changed.content)];
  checkNothingOmitted(from, to, path);
  return { ...changed, from, to };
}

async function patchOf(path: string, from: string, to: string): Promise<string> {
  const { createPatch } = await import("diff");
  const patch = createPatch(path, from, to, undefined, undefined, { timeout: 2000 });
  return patch?.slice(patch.indexOf("--- ")) ?? `The whole file becomes:\n${to}`;
}

async function writeChange(path: string, change: FileChange, context: ToolContext): Promise<string> {
  const { content, summary, own, from, to } = await compute(path, change, context);
  await context.workspace.write(path, content);
  const stat = await context.workspace.stat(path);
  if (stat) noteSeen(path, stat, { hash: digest(content), own }, context);
  const { agent, call } = context.caller;
  if (agent.isWatched)
    agent.emit({
      type: "diff",
      call,
      patch: context.secrets.redactText(await patchOf(path, from, to)),
    });
  return `${summary} ${path}`;
}

export const applyChange = (path: string, change: FileChange, context: ToolContext): Promise<string> =>
  inTurn(() => writeChange(path, change, context));

/** A unified diff. It throws as the change itself would, so that nobody is asked about one that cannot work. */
export async function previewChange(path: string, change: FileChange, context: ToolContext): Promise<string> {
  const { from, to } = await compute(path, change, context);
  return patchOf(path, from, to);
}
