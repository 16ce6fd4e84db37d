import { newHash } from "../../core/digest.ts";
import { analyseShell } from "../../gate/shell/analyse.ts";
import type { FileStat } from "../../workspace/workspace.ts";
import type { ToolContext } from "../agent.ts";

/** Larger files can be read in parts, but are neither edited nor tracked. */
export const MAX_EDIT_BYTES = 32 * 2 ** 20;

const stampOf = ({ size, modifiedMs }: FileStat) => `${size}@${modifiedMs}`;

const realPath = (path: string, { caller }: ToolContext) => caller.agent.policy.agent.places.resolve(path);

async function hashFile(path: string, { workspace }: ToolContext): Promise<string> {
  const hash = newHash();
  for await (const chunk of workspace.read(path)) hash.update(chunk);
  return hash.digest("hex");
}

/** Notes what a file holds now that the agent has read or written it. */
export function noteSeen(
  path: string,
  hash: string,
  stat: FileStat,
  context: ToolContext,
  unread = false,
): void {
  context.session.append({
    type: "seen",
    path: realPath(path, context),
    hash,
    stamp: stampOf(stat),
    ...(unread && { unread }),
  });
}

/** Whether a file's content differs from what the agent last saw. A new time alone is no change. */
export function isStale(path: string, hash: string, context: ToolContext): boolean {
  const seen = context.session.seen.get(realPath(path, context));
  return seen !== undefined && seen.hash !== hash;
}

/** Where agents work side by side, a file that one has never seen may be another's new work. */
export function isUnread(path: string, context: ToolContext): boolean {
  const { session, caller } = context;
  const seen = session.seen.get(realPath(path, context));
  return seen ? (seen.unread ?? false) : caller.agent.parent !== undefined || session.background.size > 0;
}

/** The files that the command's own text says it writes. */
async function namedWrites(context: ToolContext): Promise<Set<string>> {
  const { caller, workspace } = context;
  const parts = analyseShell(String(caller.call.input.command ?? ""), workspace);
  return new Set(parts.flatMap(({ writes }) => writes.map((path) => realPath(path, context))));
}

/**
 * Runs a command of the agent's, and notes what became of the files that were up to date. A change that the
 * command does not name may be a person's save: Edit can still match its text, but Write would lose it.
 */
export async function asOwnChanges<Result>(
  context: ToolContext,
  run: () => Promise<Result>,
): Promise<Result> {
  const tracked = async (path: string) => {
    const stat = await context.workspace.stat(path);
    return stat?.kind === "file" && stat.size <= MAX_EDIT_BYTES ? stat : undefined;
  };
  const fresh = new Map<string, string>();
  for (const [path, seen] of context.session.seen) {
    const stat = await tracked(path);
    if (stat && (stampOf(stat) === seen.stamp || (await hashFile(path, context)) === seen.hash))
      fresh.set(path, stampOf(stat));
  }
  const result = await run();
  let named: Set<string> | undefined;
  for (const [path, stamp] of fresh) {
    const stat = await tracked(path);
    if (!stat || stampOf(stat) === stamp) continue;
    named ??= await namedWrites(context);
    const hash = await hashFile(path, context);
    const unread = isUnread(path, context) || (isStale(path, hash, context) && !named.has(path));
    noteSeen(path, hash, stat, context, unread);
  }
  return result;
}
