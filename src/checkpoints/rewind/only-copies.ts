// A rewind discards what the agent wrote. That is safe only if whatever it was made from is there afterwards.

import { blobId } from "../../core/digest.ts";
import { isInside } from "../../core/folders.ts";
import type { ChangeSpan, LostContent } from "../checkpoint.ts";
import { type CheckpointItem, contentOf, type PathChange, skippedSizeOf, stampIn } from "../item.ts";
import { isGenerated } from "../record/watch.ts";
import type { Period, TimedChange } from "./timeline.ts";

/** A file that may be all that is left of another. Without `of`, it was moved in from somewhere unknown. */
export interface OnlyCopy {
  of?: string;
}

/** Content that a path had, and will not have again after the rewind. */
interface Loss extends LostContent {
  /** The place in the timeline of the period in which it went. */
  period: number;
  /** Known if a checkpoint has a copy of it. */
  hash?: string;
}

/** What a rewind would leave. */
export interface Outcome {
  root: string;
  stateOf(path: string): CheckpointItem | undefined;
  /** The contents of all the changed paths. */
  contents: ReadonlySet<string | undefined>;
}

/** What a change did to something that no checkpoint has a copy of. */
function uncopiedLoss({ path, from, to }: PathChange): LostContent | undefined {
  if (from?.kind !== "skipped" || skippedSizeOf(from) === 0) return undefined;
  if (["own", "worktree", "special"].includes(from.why)) return undefined;
  // Otherwise only the rules about it have changed.
  if (to && to.kind !== "skipped" && to.kind !== "link") return undefined;
  return { path, isGone: to?.kind !== "skipped" || skippedSizeOf(to) < skippedSizeOf(from) };
}

/** `copies` are the files that are already known to hold lost content, which can be lost again. */
function lossesIn(periods: Period[], outcome: Outcome, copies: ReadonlyMap<string, OnlyCopy>): Loss[] {
  const empty = blobId(Buffer.alloc(0));
  // What the agent made is there to be discarded. These have each file's hash, or else its stamp.
  const made = new Map<string, Set<string | undefined>>();
  const isMade = (path: string, item: CheckpointItem | undefined) =>
    !copies.has(path) && made.get(path)?.has(contentOf(item) ?? stampIn(item)) === true;
  const losses: Loss[] = [];
  for (const [period, { span, changes, unscanned = [] }] of periods.entries()) {
    for (const each of span?.lost ?? []) losses.push({ ...each, period });
    for (const change of [...changes, ...unscanned] as TimedChange[]) {
      const { path, from, to, doubt } = change;
      const isPrecious = !isMade(path, from);
      const uncopied = uncopiedLoss(change);
      // An ignored file that Write or Edit changed is put back from their own copy.
      if (isPrecious && uncopied && (span || outcome.stateOf(path)?.kind !== "file"))
        losses.push({ ...uncopied, period });
      const hash = contentOf(from);
      if (isPrecious && hash && hash !== empty && !outcome.contents.has(hash))
        losses.push({ path, isGone: !to || copies.has(path), period, hash });
      const mark = contentOf(to) ?? stampIn(to);
      const hasUncopiedPart = from?.kind === "skipped" && isPrecious;
      if (span && mark && !doubt && !hasUncopiedPart) made.set(path, (made.get(path) ?? new Set()).add(mark));
    }
  }
  return losses;
}

/** Which of the files that a span wrote may have been made from what was lost. */
function exposureTo(loss: Loss, span: ChangeSpan, period: number, root: string): "all" | "new" | undefined {
  if (period > loss.period || span.by === "edit") return undefined;
  const sources = span.sources ?? [];
  // A program may have changed the file that it was given, as a database is changed. A plain command copied it.
  const isOverwritten = loss.isGone || !(loss.hash || span.opaque);
  if (sources.some((source) => isInside(source, loss.path))) return isOverwritten ? "all" : "new";
  const folders = sources.filter((source) => isInside(loss.path, source));
  // A formatter is given a whole folder too, and its edits are no copies of a file that went some time later.
  const isLikely = period === loss.period || (!loss.hash && folders.some((folder) => folder !== root));
  if (loss.isGone && folders.length > 0) return isLikely ? "all" : "new";
  if (folders.some((folder) => folder !== root)) return "new";
  if (!span.opaque || !loss.isGone || isGenerated(loss.path, root)) return undefined;
  if (period === loss.period) return "all";
  return loss.hash ? undefined : "new";
}

/** Adds the files that hold, or may hold, one of the losses. Returns whether there were any more. */
function addCopies(
  periods: Period[],
  outcome: Outcome,
  losses: Loss[],
  copies: Map<string, OnlyCopy>,
): boolean {
  const before = copies.size;
  const byHash = new Map(losses.map((loss) => [loss.hash, loss]));
  const originOf = ({ path }: Loss) => copies.get(path) ?? { of: path };
  for (const [period, { span, changes, unscanned = [] }] of periods.entries()) {
    if (!span) continue;
    const exposing = (wanted: string) =>
      losses.find((loss) => exposureTo(loss, span, period, outcome.root) === wanted);
    const ofAll = exposing("all");
    const ofNew = ofAll ?? exposing("new");
    const arrived = new Set(span.arrived);
    for (const { path, from, to } of [...changes, ...unscanned]) {
      const hash = contentOf(to);
      if (copies.has(path) || !to || to.kind === "folder" || to.kind === "link") continue;
      if (hash && outcome.contents.has(hash)) continue;
      const loss = (hash ? byHash.get(hash) : undefined) ?? (from ? ofAll : ofNew);
      if (loss && loss.path !== path) copies.set(path, originOf(loss));
      else if (arrived.has(path)) copies.set(path, {});
    }
  }
  return copies.size > before;
}

/** The files that the agent wrote, and that may hold content which nothing else will hold after the rewind. */
export function findOnlyCopies(periods: Period[], outcome: Outcome): Map<string, OnlyCopy> {
  const copies = new Map<string, OnlyCopy>();
  let hasGrown = true;
  while (hasGrown) hasGrown = addCopies(periods, outcome, lossesIn(periods, outcome, copies), copies);
  return copies;
}
