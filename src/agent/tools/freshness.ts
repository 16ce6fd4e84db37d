import { newHash } from "../../core/digest.ts";
import type { ShellPart } from "../../gate/action.ts";
import { analyseShell } from "../../gate/shell/analyse.ts";
import type { LineSpan, Sighting } from "../../sessions/entry.ts";
import type { FileStat } from "../../workspace/workspace.ts";
import type { ToolContext } from "../agent.ts";

/** Larger files can be read in parts, but are neither edited nor tracked. */
export const MAX_EDIT_BYTES = 32 * 2 ** 20;

const stampOf = ({ size, modifiedMs }: FileStat) => `${size}@${modifiedMs}`;

export const realPath = (path: string, { caller }: ToolContext): string =>
  caller.agent.policy.agent.places.resolve(path);

async function hashFile(path: string, { workspace }: ToolContext): Promise<string> {
  const hash = newHash();
  for await (const chunk of workspace.read(path)) hash.update(chunk);
  return hash.digest("hex");
}

/** Notes what a file holds now that the agent has read or written it. */
export function noteSeen(
  path: string,
  stat: FileStat,
  sighting: Omit<Sighting, "stamp">,
  context: ToolContext,
): void {
  context.session.append({ type: "seen", path: realPath(path, context), stamp: stampOf(stat), ...sighting });
}

/** Whether a file's content differs from what the agent last saw. A new time alone is no change. */
export function isStale(path: string, hash: string, context: ToolContext): boolean {
  const seen = context.session.seen.files.get(realPath(path, context));
  return seen !== undefined && seen.hash !== hash;
}

/**
 * The first run of a file's lines that the model did not have before it when it made this call. A Read in the
 * same reply has not reached it yet, and one that a summary replaced is gone.
 */
export function unseenLines(path: string, context: ToolContext): LineSpan | undefined {
  const { seen, messages } = context.session;
  return seen.unseenLines(realPath(path, context), messages);
}

/** Whether all that a part of a line puts in the file at `path` stands in its own words. */
function spellsOut({ words, reads, doubt }: ShellPart, path: string, context: ToolContext): boolean {
  const [program] = words;
  if (doubt || reads.some((each) => realPath(each, context) !== path)) return false;
  if (program === "sed") return words.some((word) => /^(-[a-zA-Z]*i|--in-place)/.test(word));
  return (program === "echo" || program === "printf") && !words.some((word) => /[$`]/.test(word));
}

/** Whether the command's own text says what it does to a file, as `sed -i` does and `cp` does not. */
function isSpelledOut(path: string, context: ToolContext): boolean {
  const { caller, workspace } = context;
  const writers = analyseShell(String(caller.call.input.command ?? ""), workspace).filter(({ writes }) =>
    writes.some((each) => realPath(each, context) === path),
  );
  return writers.length > 0 && writers.every((part) => spellsOut(part, path, context));
}

/**
 * Runs a command of the agent's, and notes what became of the files that were up to date. A change that the
 * command does not spell out may be a person's save: Edit can still match its text, but Write would lose it.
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
  for (const [path, seen] of context.session.seen.files) {
    const stat = await tracked(path);
    if (stat && (stampOf(stat) === seen.stamp || (await hashFile(path, context)) === seen.hash))
      fresh.set(path, stampOf(stat));
  }
  const result = await run();
  for (const [path, stamp] of fresh) {
    const stat = await tracked(path);
    if (!stat || stampOf(stat) === stamp) continue;
    const hash = await hashFile(path, context);
    noteSeen(path, stat, { hash, own: isSpelledOut(path, context) ? "edit" : undefined }, context);
  }
  return result;
}
