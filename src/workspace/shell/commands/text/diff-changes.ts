// Finds what differs between two lists of lines. Where repeated lines leave a choice, it aims for GNU's.

import { diffArrays } from "diff";
import { CommandError } from "../../call.ts";
import type { Change } from "./diff-formats.ts";

/** The comparison holds up the whole process. */
const MAX_MS = 10_000;

/** One file's lines, and which of them the other lacks. */
interface Marked {
  lines: string[];
  isChanged: boolean[];
}

/** How many lines at the start, and then how many of the rest at the end, are the same in both. */
function commonEnds(old: string[], fresh: string[]): [number, number] {
  const shorter = Math.min(old.length, fresh.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === fresh[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  return [head, tail];
}

/** A line that is only on one side cannot be common, and the search is far quicker without those. */
function mark(old: string[], fresh: string[]): [Marked, Marked] {
  const sharedWith = (lines: string[], others: Set<string>) =>
    [...lines.keys()].filter((index) => others.has(lines[index] ?? ""));
  const [inOld, inNew] = [sharedWith(old, new Set(fresh)), sharedWith(fresh, new Set(old))];
  const [oldShared, newShared] = [
    inOld.map((index) => old[index] ?? ""),
    inNew.map((index) => fresh[index] ?? ""),
  ];
  const [, tail] = commonEnds(oldShared, newShared);
  const withoutTail = (lines: string[]) => lines.slice(0, lines.length - tail);
  const parts = diffArrays(withoutTail(oldShared), withoutTail(newShared), { timeout: MAX_MS });
  if (!parts)
    throw new CommandError("the files differ too much to compare here. Use -q, or comm on sorted files.");
  const allChanged = (lines: string[]): Marked => ({ lines, isChanged: lines.map(() => true) });
  const [a, b] = [allChanged(old), allChanged(fresh)];
  let [oldAt, newAt] = [0, 0];
  for (const { added, removed, count } of [...parts, { added: false, removed: false, count: tail }]) {
    if (added) newAt += count;
    else if (removed) oldAt += count;
    else
      for (let left = count; left > 0; left--)
        a.isChanged[inOld[oldAt++] ?? 0] = b.isChanged[inNew[newAt++] ?? 0] = false;
  }
  return [a, b];
}

/** A stretch of changed lines, which can move past a line that is the same as the one at its other end. */
class Run {
  end: number;

  constructor(
    readonly file: Marked,
    public start: number,
    /** How many common lines come before it. */
    public place: number,
  ) {
    this.end = start;
    this.#joinNeighbours();
  }

  /** Moves one line up or down, and says whether it could. */
  move(step: -1 | 1): boolean {
    const { lines, isChanged } = this.file;
    const [gained, lost] = step < 0 ? [this.start - 1, this.end - 1] : [this.end, this.start];
    if (lines[gained] !== lines[lost]) return false;
    [isChanged[gained], isChanged[lost]] = [true, false];
    [this.start, this.end, this.place] = [this.start + step, this.end + step, this.place + step];
    this.#joinNeighbours();
    return true;
  }

  #joinNeighbours(): void {
    while (this.file.isChanged[this.start - 1]) this.start--;
    while (this.file.isChanged[this.end]) this.end++;
  }
}

/** Joins a run with all that it can reach. It then rests at the lowest of `facing` that it can, or else as low as it can. */
function settle(run: Run, facing: ReadonlySet<number>): void {
  let best: number | undefined;
  for (let length = 0; length !== run.end - run.start; ) {
    length = run.end - run.start;
    while (run.move(-1));
    best = undefined;
    do if (facing.has(run.place)) best = run.place;
    while (run.move(1));
  }
  while (run.place > (best ?? Infinity) && run.move(-1));
}

/** Moves each run of `file` so that there are few of them, and so that they face the runs of `other`. */
function slide(file: Marked, other: Marked): void {
  const facing = new Set<number>();
  let common = 0;
  for (const isChanged of other.isChanged) {
    if (isChanged) facing.add(common);
    else common++;
  }
  for (let [at, place] = [0, 0]; at < file.lines.length; at++, place++) {
    if (!file.isChanged[at]) continue;
    const run = new Run(file, at, place);
    settle(run, facing);
    [at, place] = [run.end, run.place];
  }
}

/** No change moves further than `context` lines into what the files start or end with alike. */
export function changesOf(old: string[], fresh: string[], context: number): Change[] {
  const [head = 0, tail = 0] = commonEnds(old, fresh).map((count) => Math.max(0, count - context));
  const [a, b] = mark(old.slice(head, old.length - tail), fresh.slice(head, fresh.length - tail));
  slide(a, b);
  slide(b, a);
  const changes: Change[] = [];
  for (let [oldAt, newAt] = [0, 0]; oldAt < a.lines.length || newAt < b.lines.length; oldAt++, newAt++) {
    const [oldStart, newStart] = [head + oldAt, head + newAt];
    while (a.isChanged[oldAt]) oldAt++;
    while (b.isChanged[newAt]) newAt++;
    const [oldEnd, newEnd] = [head + oldAt, head + newAt];
    if (oldEnd > oldStart || newEnd > newStart) changes.push({ oldStart, oldEnd, newStart, newEnd });
  }
  return changes;
}
