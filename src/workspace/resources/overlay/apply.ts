import { accessSync, constants } from "node:fs";
import { dirname, join } from "node:path";
import { CLIError } from "../../../core/errors.ts";
import { ifExists } from "../../../core/files.ts";
import { nameSome } from "../bulk.ts";
import { MAX_FILE_BYTES } from "../resource.ts";
import type { Layers } from "./layers.ts";
import { type Difference, stepsOf, survey, toChange } from "./survey.ts";
import type { OverlayChange } from "./types.ts";

function checkConflicts({ lower }: Layers, differences: Difference[]): void {
  const paths = differences.filter(({ conflicts }) => conflicts).map(({ path }) => path.slice(1));
  if (paths.length === 0) return;
  throw new CLIError(
    "OVERLAY_CONFLICT",
    `Nothing was applied. These have changed in ${lower.config.root} since the overlay changed them: ` +
      `${nameSome(paths)}. Review the diff, then apply with force, or discard the changes.`,
    { details: { paths } },
  );
}

function isWritable(folder: string): boolean {
  try {
    ifExists(() => accessSync(folder, constants.W_OK));
    return true;
  } catch {
    return false;
  }
}

/** What would stop a step halfway through the work. Force does not help with these. */
async function obstacleTo(layers: Layers, { path, disk, wanted }: Difference, made: Set<string>) {
  if (wanted?.kind === "link" && (await layers.leadsOutside(path, wanted.target)))
    return "a link that leads out of the folder";
  if (!wanted && disk?.kind === "directory" && (await layers.holdsUnseen(path)))
    return "it holds something that the overlay cannot see";
  if (!made.has(dirname(path)) && !isWritable(join(layers.lower.config.root, dirname(path))))
    return "its folder cannot be written";
  return undefined;
}

async function checkObstacles(layers: Layers, steps: Difference[]): Promise<void> {
  const made = new Set(steps.filter(({ disk }) => !disk).map(({ path }) => path));
  const problems: string[] = [];
  for (const step of steps) {
    const obstacle = await obstacleTo(layers, step, made);
    if (obstacle) problems.push(`${step.path.slice(1)} (${obstacle})`);
  }
  if (problems.length > 0)
    throw new CLIError("OVERLAY_BLOCKED", `Nothing was applied, because of ${nameSome(problems)}.`);
}

async function writeFile({ lower, marks }: Layers, { path, disk, wanted }: Difference): Promise<void> {
  const mode = wanted?.mode ?? disk?.mode;
  if (disk?.hash === wanted?.hash) return lower.setInfo(path, { mode });
  const { size = 0 } = (await marks.contentInfo(path)) ?? {};
  if (size <= MAX_FILE_BYTES) return lower.swap(path, { content: await marks.content(path), mode });
  // A write would follow a link that is in the way.
  if ((await lower.stat(path))?.kind === "link") await lower.remove(path);
  await lower.writeStream(path, marks.pieces(path));
  await lower.setInfo(path, { mode });
}

async function carryOut(layers: Layers, steps: Difference[]): Promise<void> {
  const { lower } = layers;
  const wanting = (kind: string) => steps.filter(({ wanted }) => wanted?.kind === kind);
  // A file or a link takes the place of another in one step.
  const swapped = new Set([...wanting("file"), ...wanting("link")].map(({ path }) => path));
  for (const { path, disk, wanted } of steps.toReversed())
    if (!wanted && (disk?.kind === "directory" || !swapped.has(path))) await lower.remove(path);
  for (const { path, disk } of wanting("directory")) if (!disk) await lower.mkdir(path);
  for (const step of wanting("file")) await writeFile(layers, step);
  for (const { path, wanted } of wanting("link")) await lower.swap(path, { target: wanted?.target ?? "" });
  // Last, since a folder's mode may forbid the writes above.
  for (const { path, wanted } of wanting("directory").reverse())
    await lower.setInfo(path, { mode: wanted?.mode });
}

export async function apply(layers: Layers, force: boolean): Promise<OverlayChange[]> {
  const { differences } = await survey(layers);
  if (!force) checkConflicts(layers, differences);
  const steps = differences.flatMap(stepsOf);
  await checkObstacles(layers, steps);
  await carryOut(layers, steps);
  // A second look keeps what another process has changed in the meantime.
  for (const path of (await survey(layers)).settled) await layers.marks.clear(path);
  return steps.map(toChange);
}
