// The ways in which `diff` shows what differs. Each line keeps its line break, if it has one.

import { hunkRange, markLines } from "../../../../core/hunks.ts";

/** The old lines from `oldStart` up to `oldEnd` gave way to the new ones. Lines count from 0. */
export interface Change {
  oldStart: number;
  oldEnd: number;
  newStart: number;
  newEnd: number;
  /** It is shown only among the context of another. */
  isIgnored?: boolean;
}

export interface Comparison {
  old: string[];
  new: string[];
  changes: Change[];
  namesFunctions: boolean;
}

const TAB_WIDTH = 8;

const range = (start: number, end: number) => (end - start > 1 ? `${start + 1},${end}` : String(end));

export function normal({ old, new: fresh, changes }: Comparison): string {
  const blocks = changes.map(({ oldStart, oldEnd, newStart, newEnd }) => {
    const letter = oldStart === oldEnd ? "a" : newStart === newEnd ? "d" : "c";
    const lines =
      markLines("< ", old.slice(oldStart, oldEnd)) +
      (letter === "c" ? "---\n" : "") +
      markLines("> ", fresh.slice(newStart, newEnd));
    return `${range(oldStart, oldEnd)}${letter}${range(newStart, newEnd)}\n${lines}`;
  });
  return blocks.join("");
}

/** A script for `ed`, which goes from the end so that its numbers stay right. */
export function forEd({ new: fresh, changes }: Comparison): string {
  const blocks = changes.toReversed().map(({ oldStart, oldEnd, newStart, newEnd }) => {
    if (newStart === newEnd) return `${range(oldStart, oldEnd)}d\n`;
    const lines = fresh.slice(newStart, newEnd).map((line) => line.replace(/\n?$/, "\n"));
    const text = lines.map((line) => (line === ".\n" ? "..\n.\ns/.//\na\n" : line)).join("");
    return `${range(oldStart, oldEnd)}${oldStart === oldEnd ? "a" : "c"}\n${text}.\n`;
  });
  return blocks.join("");
}

/** What `-p` adds to a hunk's heading: the last line above it that starts with a name. */
function functionAbove({ old, namesFunctions }: Comparison, start: number): string {
  const line = namesFunctions && old.slice(0, start).findLast((each) => /^[\p{L}$_]/u.test(each));
  return line ? ` ${line.slice(0, 40).trimEnd()}` : "";
}

/** Changes that are close together, with the stretch that they and their context cover. */
function hunksOf({ old, changes }: Comparison, context: number): (Change & { changes: Change[] })[] {
  const groups: Change[][] = [];
  for (const change of changes) {
    const last = groups.at(-1);
    if (
      last &&
      change.oldStart - (last.at(-1)?.oldEnd ?? 0) <= (change.isIgnored ? context - 1 : 2 * context)
    )
      last.push(change);
    else groups.push([change]);
  }
  return groups
    .filter((group) => group.some(({ isIgnored }) => !isIgnored))
    .map((group) => {
      const [first, last] = [group[0], group.at(-1)] as [Change, Change];
      const [before, after] = [
        Math.min(context, first.oldStart),
        Math.min(context, old.length - last.oldEnd),
      ];
      return {
        oldStart: first.oldStart - before,
        newStart: first.newStart - before,
        oldEnd: last.oldEnd + after,
        newEnd: last.newEnd + after,
        changes: group,
      };
    });
}

export function unified(comparison: Comparison, context: number): string {
  const hunks = hunksOf(comparison, context).map((hunk) => {
    let text = `@@ -${hunkRange(hunk.oldStart, hunk.oldEnd)} +${hunkRange(hunk.newStart, hunk.newEnd)} @@${functionAbove(comparison, hunk.oldStart)}\n`;
    let at = hunk.oldStart;
    for (const { oldStart, oldEnd, newStart, newEnd } of hunk.changes) {
      text +=
        markLines(" ", comparison.old.slice(at, oldStart)) +
        markLines("-", comparison.old.slice(oldStart, oldEnd));
      text += markLines("+", comparison.new.slice(newStart, newEnd));
      at = oldEnd;
    }
    return text + markLines(" ", comparison.old.slice(at, hunk.oldEnd));
  });
  return hunks.join("");
}

export function withContext(comparison: Comparison, context: number): string {
  function half(hunk: Change & { changes: Change[] }, side: "old" | "new"): string {
    const [start, end] = [`${side}Start`, `${side}End`] as const;
    if (hunk.changes.every((change) => change[start] === change[end])) return "";
    let [text, at] = ["", hunk[start]];
    for (const change of hunk.changes) {
      const isReplaced = change.oldEnd > change.oldStart && change.newEnd > change.newStart;
      text += markLines("  ", comparison[side].slice(at, change[start]));
      text += markLines(
        isReplaced ? "! " : side === "old" ? "- " : "+ ",
        comparison[side].slice(change[start], change[end]),
      );
      at = change[end];
    }
    return text + markLines("  ", comparison[side].slice(at, hunk[end]));
  }
  const hunks = hunksOf(comparison, context).map(
    (hunk) =>
      `***************${functionAbove(comparison, hunk.oldStart)}\n*** ${range(hunk.oldStart, hunk.oldEnd)} ****\n${half(hunk, "old")}--- ${range(hunk.newStart, hunk.newEnd)} ----\n${half(hunk, "new")}`,
  );
  return hunks.join("");
}

/** Every stretch of both files in order: lines that are the same, then those that differ. */
function* stretchesOf({ old, new: fresh, changes }: Comparison) {
  let at = 0;
  for (const { oldStart, oldEnd, newStart, newEnd } of changes) {
    yield {
      same: old.slice(at, oldStart),
      sameInNew: fresh.slice(newStart - (oldStart - at), newStart),
      removed: old.slice(oldStart, oldEnd),
      added: fresh.slice(newStart, newEnd),
    };
    at = oldEnd;
  }
  yield { same: old.slice(at), sameInNew: fresh.slice(changes.at(-1)?.newEnd), removed: [], added: [] };
}

/** Each line through the function for its kind, with its number. */
export function byLine(
  comparison: Comparison,
  show: Record<"same" | "removed" | "added", (line: string, number: number) => string>,
): string {
  let [text, inOld, inNew] = ["", 0, 0];
  for (const { same, removed, added } of stretchesOf(comparison)) {
    for (const line of same) text += show.same(line, ++inOld);
    inNew += same.length;
    for (const line of removed) text += show.removed(line, ++inOld);
    for (const line of added) text += show.added(line, ++inNew);
  }
  return text;
}

/** Each stretch through the function for its kind, which gets its old lines and its new ones. */
export function byGroup(
  comparison: Comparison,
  show: (kind: "unchanged" | "old" | "new" | "changed", old: string, fresh: string) => string,
): string {
  const groups = [...stretchesOf(comparison)].map(({ same, removed, added }) => {
    const [kept, old, fresh] = [same.join(""), removed.join(""), added.join("")];
    const kind = old && fresh ? "changed" : old ? "old" : "new";
    return (kept && show("unchanged", kept, kept)) + ((old || fresh) && show(kind, old, fresh));
  });
  return groups.join("");
}

/** `common` is where a line that both have is shown. */
export function sideBySide(
  comparison: Comparison,
  width: number,
  common: "both" | "left" | "nowhere",
): string {
  const offset = Math.floor((width + TAB_WIDTH + 3) / (2 * TAB_WIDTH)) * TAB_WIDTH;
  const half = Math.max(0, Math.min(offset - 3, width - offset));
  const widthOf = (text: string) =>
    [...text].reduce(
      (column, each) => (each === "\t" ? column + TAB_WIDTH - (column % TAB_WIDTH) : column + 1),
      0,
    );
  const cut = (line: string) => {
    let text = line.replace(/\n$/, "").slice(0, half);
    while (widthOf(text) > half) text = text.slice(0, -1);
    return text;
  };
  const padTo = (text: string, column: number) => {
    const tabbed =
      text + "\t".repeat(Math.max(0, Math.floor(column / TAB_WIDTH) - Math.floor(widthOf(text) / TAB_WIDTH)));
    return tabbed + " ".repeat(Math.max(0, column - widthOf(tabbed)));
  };
  function row(left = "", mark = "", right = ""): string {
    const start = mark ? padTo(cut(left), Math.floor((half + offset - 1) / 2)) + mark : cut(left);
    return `${cut(right) ? padTo(start, offset) + cut(right) : start}\n`;
  }
  const rows = [...stretchesOf(comparison)].flatMap(({ same, sameInNew, removed, added }) => [
    ...(common === "nowhere" ? [] : same).map((line, index) =>
      common === "left" ? row(line, "(") : row(line, "", sameInNew[index]),
    ),
    ...Array.from({ length: Math.max(removed.length, added.length) }, (_, index) =>
      row(removed[index], index >= added.length ? "<" : index >= removed.length ? ">" : "|", added[index]),
    ),
  ]);
  return rows.join("");
}
