import { hunksOf, patchableText } from "../../../core/hunks.ts";
import { MAX_FILE_BYTES } from "../resource.ts";
import { binaryHunk } from "./binary.ts";
import { modeLines, openingLine, sidesOf } from "./header.ts";
import type { Layers } from "./layers.ts";
import type { State } from "./marks.ts";
import { type Difference, removalThenAddition, stepsOf, survey, toChange } from "./survey.ts";
import type { OverlayDiff } from "./types.ts";

const CONTEXT_LINES = 3;

/** Null where there is no file, and undefined for one that cannot be read whole. */
async function contentOf(state: State | null, read: () => Promise<Uint8Array | undefined>) {
  if (state?.kind === "file") return read();
  return state && (state.target === undefined ? undefined : Buffer.from(state.target));
}

/** Undefined for what a patch cannot hold. */
async function patchOf(layers: Layers, step: Difference): Promise<string | undefined> {
  const { path, disk, wanted } = step;
  const modes = modeLines(step);
  const header = openingLine(step) + modes;
  if (disk?.hash && disk.hash === wanted?.hash) return modes && header;
  const { size = 0 } = (await layers.marks.contentInfo(path)) ?? {};
  if (size > MAX_FILE_BYTES) return undefined;
  const old = await contentOf(disk, () => layers.readableOnDisk(path));
  const fresh = await contentOf(wanted, () => layers.marks.content(path));
  if (old === undefined || fresh === undefined) return undefined;
  const [before, after] = [old, fresh].map((content) => (content ? patchableText(content) : ""));
  if (before === undefined || after === undefined) return header + binaryHunk(old, fresh);
  if (before === after) return modes && header;
  const [from, to] = sidesOf(step);
  return `${header}--- ${from}\n+++ ${to}\n${hunksOf(before, after, CONTEXT_LINES)}`;
}

/** patch will not edit a link, so one that changes is removed and made again. */
function partsOf(step: Difference): Difference[] {
  if (step.disk?.kind !== "link" || !step.wanted) return [step];
  return removalThenAddition(step);
}

export async function diff(layers: Layers): Promise<OverlayDiff> {
  const steps = (await survey(layers)).differences.flatMap(stepsOf);
  const notices: string[] = [];
  const patches: string[] = [];
  for (const step of steps.filter((each) => toChange(each).kind !== "directory").flatMap(partsOf)) {
    const patch = await patchOf(layers, step);
    // Under a header of its own, it would make git refuse the whole patch.
    if (patch === undefined) notices.push(`Binary files ${sidesOf(step).join(" and ")} differ\n`);
    else patches.push(patch);
  }
  return { changes: steps.map(toChange), patch: [...notices, ...patches].join("") };
}
