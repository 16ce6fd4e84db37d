import { digest } from "../../core/digest.ts";
import { decodeText } from "../../core/files.ts";
import { createQueue } from "../../core/queue.ts";
import type { ToolContext } from "../agent.ts";
import { isStale, isUnread, MAX_EDIT_BYTES, noteSeen } from "./freshness.ts";
import { readWhole, statFile } from "./read.ts";

/**
 * Makes a file's new content from its old, which is undefined if there is no file yet. Throws to refuse.
 * `unread` says that the old content has changes which the agent has not seen.
 */
export type FileChange = (
  before: Buffer | undefined,
  unread?: boolean,
) => { content: Buffer; summary: string };

/** Subagents run together, and none may write between another's check and its write. */
const inTurn = createQueue();

async function compute(path: string, change: FileChange, context: ToolContext) {
  const stat = await statFile(path, context.workspace);
  if (stat && stat.size > MAX_EDIT_BYTES) throw new Error(`${path} is over the limit of 32 MiB for editing.`);
  const before = stat && (await readWhole(path, context.workspace));
  if (before && isStale(path, digest(before), context)) {
    throw new Error(`${path} has changed since you last read it. Read it again first.`);
  }
  const unread = before !== undefined && isUnread(path, context);
  const { content, summary } = change(before, unread);
  return { before, content, summary, unread };
}

async function patchOf(path: string, before: Buffer | undefined, content: Buffer): Promise<string> {
  const { createPatch } = await import("diff");
  const [from, to] = [decodeText(before ?? Buffer.alloc(0)), decodeText(content)];
  const patch = createPatch(path, from, to, undefined, undefined, { timeout: 2000 });
  return patch?.slice(patch.indexOf("--- ")) ?? `The whole file becomes:\n${to}`;
}

async function writeChange(path: string, change: FileChange, context: ToolContext): Promise<string> {
  const { before, content, summary, unread } = await compute(path, change, context);
  await context.workspace.write(path, content);
  const stat = await context.workspace.stat(path);
  if (stat) noteSeen(path, digest(content), stat, context, unread);
  const { agent, call } = context.caller;
  if (agent.isWatched)
    agent.emit({
      type: "diff",
      call,
      patch: context.secrets.redactText(await patchOf(path, before, content)),
    });
  return `${summary} ${path}`;
}

export const applyChange = (path: string, change: FileChange, context: ToolContext): Promise<string> =>
  inTurn(() => writeChange(path, change, context));

/** A unified diff. It throws as the change itself would, so that nobody is asked about one that cannot work. */
export async function previewChange(path: string, change: FileChange, context: ToolContext): Promise<string> {
  const { before, content } = await compute(path, change, context);
  return patchOf(path, before, content);
}
