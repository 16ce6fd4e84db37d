import { isUtf8 } from "node:buffer";
import { formatPatch, type StructuredPatch, type StructuredPatchHunk, structuredPatch } from "diff";
import type { Layers } from "./layers.ts";
import type { State } from "./marks.ts";
import type { OverlayDiff } from "./overlay.ts";
import { type Difference, stepsOf, survey, toChange } from "./survey.ts";

/** The search for the smallest patch takes the square of this. Past it, the file is shown as replaced whole. */
const MAX_EDITS = 2000;

function gitMode({ kind, mode = 0 }: State): string {
  if (kind === "link") return "120000";
  return mode & 0o100 ? "100755" : "100644";
}

/** Undefined for what a patch cannot hold. */
async function textOf(state: State | null, read: () => Promise<Uint8Array | undefined>) {
  if (state?.kind !== "file") return state ? state.target : "";
  const bytes = await read();
  return bytes && isUtf8(bytes) && !bytes.includes(0) ? Buffer.from(bytes).toString() : undefined;
}

function signedLines(sign: string, text: string): { count: number; lines: string[] } {
  const lines = text.split("\n");
  const isEnded = lines.at(-1) === "";
  const signed = (isEnded ? lines.slice(0, -1) : lines).map((line) => sign + line);
  return { count: signed.length, lines: isEnded ? signed : [...signed, "\\ No newline at end of file"] };
}

function hunksOf(before: string, after: string): StructuredPatchHunk[] {
  const smallest = structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength: MAX_EDITS });
  if (smallest) return smallest.hunks;
  const [removed, added] = [signedLines("-", before), signedLines("+", after)];
  const lines = [...removed.lines, ...added.lines];
  return [{ oldStart: 1, oldLines: removed.count, newStart: 1, newLines: added.count, lines }];
}

async function patchOf(layers: Layers, { path, disk, wanted }: Difference): Promise<StructuredPatch> {
  const oldMode = disk ? gitMode(disk) : undefined;
  const newMode = wanted ? gitMode({ ...wanted, mode: wanted.mode ?? disk?.mode }) : undefined;
  const header = {
    isGit: true,
    isCreate: !disk,
    isDelete: !wanted,
    oldFileName: disk ? `a${path}` : "/dev/null",
    newFileName: wanted ? `b${path}` : "/dev/null",
    oldHeader: undefined,
    newHeader: undefined,
    ...(oldMode !== newMode && { oldMode, newMode }),
  };
  if (disk?.hash && disk.hash === wanted?.hash) return { ...header, hunks: [] };
  const before = await textOf(disk, () => layers.readableOnDisk(path));
  const after = await textOf(wanted, () => layers.marks.content(path));
  if (before === undefined || after === undefined) return { ...header, isBinary: true, hunks: [] };
  return { ...header, hunks: hunksOf(before, after) };
}

export async function diff(layers: Layers): Promise<OverlayDiff> {
  const steps = (await survey(layers)).differences.flatMap(stepsOf);
  const notices: string[] = [];
  const patches: string[] = [];
  for (const step of steps.filter((each) => toChange(each).kind !== "directory")) {
    const patch = await patchOf(layers, step);
    // Under a header of its own, a binary file would make git refuse the whole patch.
    if (patch.isBinary) notices.push(`${formatPatch(patch).trimEnd().split("\n").at(-1)}\n`);
    else if (patch.hunks.length > 0 || patch.oldMode !== patch.newMode) patches.push(formatPatch(patch));
  }
  return { changes: steps.map(toChange), patch: [...notices, ...patches].join("") };
}
