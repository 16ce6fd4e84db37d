import { diffLines } from "diff";
import { DIFF_LIMITS, hunksOf, patchableText, wholeLines } from "../../core/hunks.ts";
import type { Secrets } from "../../core/secrets.ts";
import type { ContentStore } from "../contents.ts";
import type { PathChange } from "../item.ts";
import { type CheckpointItem, SKIP_REASONS } from "../item.ts";

const CONTEXT_LINES = 4;

/** Undefined for what is not text. What is not there, and a folder, are empty. */
function textOf(item: CheckpointItem | undefined, contents: ContentStore): string | undefined {
  if (item?.kind === "link") return `${item.target}\n`;
  if (item?.kind !== "file") return "";
  return patchableText(contents.read(item.hash));
}

/** The lines that taking the changes back would add and remove. */
export function countLines(
  steps: PathChange[],
  contents: ContentStore,
): { insertions: number; deletions: number } {
  const total = { insertions: 0, deletions: 0 };
  for (const { from, to } of steps) {
    const [now, then] = [textOf(to, contents), textOf(from, contents)];
    if (now === undefined || then === undefined) continue;
    const parts = now && then ? diffLines(now, then, DIFF_LIMITS) : undefined;
    const shared =
      parts?.reduce((sum, part) => (part.added || part.removed ? sum : sum + part.count), 0) ?? 0;
    total.insertions += wholeLines(then).length - shared;
    total.deletions += wholeLines(now).length - shared;
  }
  return total;
}

/** One file's part of a unified diff. */
export function unifiedDiff(
  { from, to }: PathChange,
  name: string,
  contents: ContentStore,
  secrets: Secrets,
): string {
  const skipped = [from, to].find((item) => item?.kind === "skipped");
  if (skipped)
    return skipped.why === "ignored" ? "" : `Not compared: ${name} (${SKIP_REASONS[skipped.why]})\n`;
  const label = (side: string, item?: CheckpointItem) =>
    item && item.kind !== "folder" ? `${side}/${name.replace(/^\//, "")}` : "/dev/null";
  const [oldName, newName] = [label("a", from), label("b", to)];
  if (oldName === newName) return "";
  const [before, after] = [textOf(from, contents), textOf(to, contents)];
  if (before === undefined || after === undefined) return `Binary files ${oldName} and ${newName} differ\n`;
  const modes =
    from?.kind === "file" && to?.kind === "file" && from.mode !== to.mode
      ? `Mode of ${name} changed from ${from.mode.toString(8)} to ${to.mode.toString(8)}\n`
      : "";
  // Secrets go first, since a hunk could part the lines of one.
  const hunks = hunksOf(secrets.redactText(before), secrets.redactText(after), CONTEXT_LINES);
  return modes && !hunks ? modes : `${modes}--- ${oldName}\n+++ ${newName}\n${hunks}`;
}
