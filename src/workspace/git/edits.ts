// Which lines differ between two texts. Where several answers are as short, this picks the one that git would.

import { diffArrays } from "diff";

/** Past this, what lies between the common start and end counts as replaced. */
const MAX_COMPARE_MS = 10_000;
const MAX_SLIDE = 100;

/** Lines `from` up to `to` of the old text become lines `start` up to `end` of the new. */
export interface Edit {
  from: number;
  to: number;
  start: number;
  end: number;
}

interface Side {
  lines: readonly string[];
  /** What is compared of each line. */
  keys: readonly string[];
  changed: boolean[];
}

/** The lines worth comparing: not those that the other text lacks, nor a common one such as `}` amid many of those. */
function comparable({ keys }: Side, other: Side, start: number, end: number): number[] {
  const counts = new Map<string, number>();
  for (const key of other.keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  const many = Math.min(1024, 2 ** Math.ceil(keys.length.toString(2).length / 2));
  const countAt = (at: number) => counts.get(keys[at] ?? "") ?? 0;
  function runFrom(at: number, step: number) {
    const run = { lacking: 0, common: 1 };
    for (let next = at + step; next >= start && next < end && Math.abs(next - at) <= 100; next += step) {
      if (countAt(next) === 0) run.lacking++;
      else if (countAt(next) >= many) run.common++;
      else break;
    }
    return run;
  }
  return Array.from({ length: end - start }, (_, index) => start + index).filter((at) => {
    if (countAt(at) < many) return countAt(at) > 0;
    const [up, down] = [runFrom(at, -1), runFrom(at, 1)];
    return !up.lacking || !down.lacking || up.lacking + down.lacking <= 3 * (up.common + down.common);
  });
}

function markChanges(old: Side, fresh: Side): void {
  const shorter = Math.min(old.keys.length, fresh.keys.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old.keys[head] === fresh.keys[head]) head++;
  while (head + tail < shorter && old.keys.at(-1 - tail) === fresh.keys.at(-1 - tail)) tail++;
  for (const side of [old, fresh]) side.changed.fill(true, head, side.keys.length - tail);
  const left = comparable(old, fresh, head, old.keys.length - tail);
  const right = comparable(fresh, old, head, fresh.keys.length - tail);
  const parts = diffArrays(
    left.map((at) => old.keys[at]),
    right.map((at) => fresh.keys[at]),
    { timeout: MAX_COMPARE_MS },
  );
  let [a, b] = [0, 0];
  for (const { added, removed, count } of parts ?? []) {
    for (let step = 0; step < count && !added && !removed; step++) {
      old.changed[left[a + step] as number] = false;
      fresh.changed[right[b + step] as number] = false;
    }
    if (!added) a += count;
    if (!removed) b += count;
  }
}

/** -1 for a blank line. */
function indentOf(line: string | undefined): number {
  const space = /^[ \t\r\n]*(?=[^ \t\r\n])/.exec(line ?? "")?.[0];
  return space === undefined
    ? -1
    : [...space].reduce((width, each) => width + (each === "\t" ? 8 - (width % 8) : Number(each === " ")), 0);
}

/** How badly a change reads if it starts or ends just above line `at`. A blank line is a good place, and a deep one is bad. */
function costOfCut(lines: readonly string[], at: number): { depth: number; penalty: number } {
  function scan(from: number, step: number) {
    let blanks = 0;
    for (let next = from; next >= 0 && next < lines.length; next += step) {
      if (indentOf(lines[next]) >= 0) return { blanks, indent: indentOf(lines[next]) };
      if (++blanks === 20) return { blanks, indent: 0 };
    }
    return { blanks, indent: -1 };
  }
  const [above, below, own] = [scan(at - 1, -1), scan(at + 1, 1), indentOf(lines[at])];
  const blanksBelow = own < 0 ? 1 + below.blanks : 0;
  const blanks = above.blanks + blanksBelow;
  const depth = own < 0 ? below.indent : own;
  let penalty = Number(at === 0) + 21 * Number(at >= lines.length) - 30 * blanks + 6 * blanksBelow;
  if (depth < 0 || above.indent < 0 || depth === above.indent) return { depth, penalty };
  if (depth > above.indent) penalty += blanks ? 10 : -4;
  else if (blanks) penalty += 17;
  else penalty += below.indent > depth ? 24 : 23;
  return { depth, penalty };
}

function bestEnd(lines: readonly string[], size: number, earliest: number, latest: number): number {
  let best: { end: number; depth: number; penalty: number } | undefined;
  for (let end = Math.max(earliest, latest - size - 1, latest - MAX_SLIDE); end <= latest; end++) {
    const [top, bottom] = [costOfCut(lines, end - size), costOfCut(lines, end)];
    const cost = { end, depth: top.depth + bottom.depth, penalty: top.penalty + bottom.penalty };
    if (!best || 60 * Math.sign(cost.depth - best.depth) + cost.penalty - best.penalty <= 0) best = cost;
  }
  return best?.end ?? latest;
}

/** A run of changed lines that ends as it starts can move. Each joins its neighbours, faces the other text's, or reads best. */
function slideRuns({ lines, keys, changed }: Side, other: Side): void {
  // By the number of unchanged lines above, whether the other text has a change there.
  const faces = [false];
  for (const isChanged of other.changed) {
    if (isChanged) faces[faces.length - 1] = true;
    else faces.push(false);
  }
  let [start, end, above] = [0, 0, 0];
  function up(): boolean {
    if (start === 0 || keys[start - 1] !== keys[end - 1]) return false;
    changed[--start] = true;
    changed[--end] = false;
    while (changed[start - 1]) start--;
    above--;
    return true;
  }
  function down(): boolean {
    if (end === keys.length || keys[start] !== keys[end]) return false;
    changed[start++] = false;
    changed[end++] = true;
    while (changed[end]) end++;
    above++;
    return true;
  }
  for (; start < keys.length; start = end + 1, above++) {
    for (end = start; changed[end]; ) end++;
    if (start === end) continue;
    let [size, earliest, facing] = [0, 0, -1];
    while (size !== end - start) {
      size = end - start;
      while (up());
      [earliest, facing] = [end, faces[above] ? end : -1];
      while (down()) if (faces[above]) facing = end;
    }
    const target = facing >= 0 ? facing : bestEnd(lines, size, earliest, end);
    while (end > target && up());
  }
}

export function editsBetween(
  before: readonly string[],
  after: readonly string[],
  keyOf = (line: string) => line,
): Edit[] {
  const sideOf = (lines: readonly string[]) => ({
    lines,
    keys: lines.map(keyOf),
    changed: lines.map(() => false),
  });
  const [old, fresh]: [Side, Side] = [sideOf(before), sideOf(after)];
  markChanges(old, fresh);
  slideRuns(old, fresh);
  slideRuns(fresh, old);
  const edits: Edit[] = [];
  for (let [to, end] = [0, 0]; to < before.length || end < after.length; to++, end++) {
    const [from, start] = [to, end];
    while (old.changed[to]) to++;
    while (fresh.changed[end]) end++;
    if (from < to || start < end) edits.push({ from, to, start, end });
  }
  return edits;
}

export const withoutSpace = (line: string): string => line.replace(/[ \t\r\n\v\f]/g, "");
