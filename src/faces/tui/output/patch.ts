import { safe } from "./style.ts";

export interface PatchLine {
  sign: "+" | "-" | " ";
  /** In the new file, or for a removed line in the old. */
  number: number;
  text: string;
  /** Such as that no newline follows it. */
  remark?: string;
}

export type Hunk = PatchLine[];

/** One file's part of a unified diff, in text that is safe to show. */
export interface FilePatch {
  /** Empty for what is said before any file is named. */
  name: string;
  fate?: "new" | "deleted";
  hunks: Hunk[];
  /** The lines that are in no hunk, such as that two binary files differ. */
  notes: string[];
}

const NO_FILE = "/dev/null";
const HUNK_HEAD = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;

function fileOf(oldLabel: string, newLabel: string): FilePatch {
  const name = (newLabel === NO_FILE ? oldLabel : newLabel).replace(/^[ab]\//, "").trimEnd();
  const fate = (oldLabel === NO_FILE && "new") || (newLabel === NO_FILE && "deleted") || undefined;
  return { name, fate, hunks: [], notes: [] };
}

/** Takes a hunk's lines off the end of `unread`. */
function takeHunk([, from, removed = "1", to, added = "1"]: RegExpExecArray, unread: string[]): Hunk {
  const numbers = { old: Number(from), new: Number(to) };
  const hunk: Hunk = [];
  for (let left = Number(removed) + Number(added); left > 0 && unread.length > 0; ) {
    const text = unread.pop() ?? "";
    const sign = text[0] === "+" || text[0] === "-" ? text[0] : " ";
    const remark = unread.at(-1)?.startsWith("\\") ? unread.pop() : undefined;
    hunk.push({ sign, number: sign === "-" ? numbers.old : numbers.new, text: text.slice(1), remark });
    if (sign !== "+") numbers.old++;
    if (sign !== "-") numbers.new++;
    left -= sign === " " ? 2 : 1;
  }
  return hunk;
}

/** Unlike a library's parser, it keeps the lines that it does not understand: a person may be deciding on them. */
export function readPatch(patch: string): FilePatch[] {
  const unread = safe(patch.replace(/\n$/, "")).split("\n").reverse();
  let file = fileOf("", "");
  const files = [file];
  for (let text = unread.pop(); text !== undefined; text = unread.pop()) {
    const head = HUNK_HEAD.exec(text);
    if (head) file.hunks.push(takeHunk(head, unread));
    else if (text.startsWith("--- ") && unread.at(-1)?.startsWith("+++ ")) {
      file = fileOf(text.slice(4), unread.pop()?.slice(4) ?? "");
      files.push(file);
    } else file.notes.push(text);
  }
  return files.filter(({ name, hunks, notes }) => name || hunks.length || notes.length);
}

/** Keeps the unchanged lines that are within `reach` of a change, but for blank ones at a hunk's ends. */
export function withLessContext(file: FilePatch, reach: number): FilePatch {
  const hunks = file.hunks.map((hunk) => {
    const isChange = ({ sign }: PatchLine) => sign !== " ";
    const near = hunk.slice(
      Math.max(0, hunk.findIndex(isChange) - reach),
      hunk.findLastIndex(isChange) + reach + 1,
    );
    const matters = (line: PatchLine) => isChange(line) || line.text.trim() !== "";
    return near.slice(near.findIndex(matters), near.findLastIndex(matters) + 1);
  });
  return { ...file, hunks };
}
