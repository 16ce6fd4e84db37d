import type { CheckpointItem } from "../item.ts";
import type { CheckpointStore } from "../store.ts";
import type { FolderListing } from "./cache.ts";

/** A folder of the project, as far as the limits are concerned. */
export interface LimitedFolder extends FolderListing {
  path: string;
  /** By their place in `names`. */
  folders: Map<number, this>;
  /** What the session's last scan had here. That stays covered, whatever the limits and the rules now say. */
  held(): CheckpointItem | undefined;
  /** It takes in nothing new. */
  isClosed: boolean;
}

export const isCovered = (item: CheckpointItem | undefined): boolean =>
  item !== undefined && item.kind !== "skipped";

/** Leaves out all in a folder that is not held. Of the root, it leaves out only the files that lie directly in it. */
function close<Folder extends LimitedFolder>(folder: Folder, store: CheckpointStore): void {
  const isRoot = folder.path === store.scope.root;
  folder.isClosed = !isRoot;
  const held = store.contents.entriesOf(folder.held());
  folder.skipped = new Map(folder.skipped);
  for (const [index, name] of folder.names.entries()) {
    const subfolder = folder.folders.get(index);
    if (subfolder && isRoot) continue;
    if (subfolder && isCovered(held.get(name))) close(subfolder, store);
    if (isCovered(held.get(name)) || folder.skipped.has(index)) continue;
    folder.skipped.set(index, "huge");
    folder.folders.delete(index);
  }
}

/**
 * Closes folders until what is open weighs no more than `limit`, and returns them. Each time it takes the innermost one
 * that has most of its parent's weight, so that a folder of data goes and the source beside it stays.
 */
export function fitLimit<Folder extends LimitedFolder>(
  top: Folder,
  store: CheckpointStore,
  { limit, ownWeight }: { limit: number; ownWeight(folder: Folder): number },
): Folder[] {
  const weights = new Map<Folder, number>();
  function weigh(folder: Folder): number {
    let weight = folder.isClosed ? 0 : ownWeight(folder);
    if (!folder.isClosed) for (const subfolder of folder.folders.values()) weight += weigh(subfolder);
    weights.set(folder, weight);
    return weight;
  }
  const weightOf = (folder: Folder) => weights.get(folder) ?? 0;

  function heaviestIn(folder: Folder): Folder | undefined {
    let heaviest: Folder | undefined;
    for (const each of folder.folders.values())
      if (!heaviest || weightOf(each) > weightOf(heaviest)) heaviest = each;
    return heaviest;
  }

  /** The folders from this one down to the one that should go. */
  function pathFrom(folder: Folder): Folder[] {
    const heaviest = heaviestIn(folder);
    return heaviest && weightOf(heaviest) > weightOf(folder) / 2 ? [folder, ...pathFrom(heaviest)] : [folder];
  }

  const isRoot = top.path === store.scope.root;
  let looseWeight = isRoot ? ownWeight(top) : 0;
  const closed: Folder[] = [];
  for (weigh(top); weightOf(top) > limit; ) {
    const heaviest = heaviestIn(top);
    const path = isRoot ? [top] : pathFrom(top);
    if (isRoot && heaviest && weightOf(heaviest) > looseWeight) path.push(...pathFrom(heaviest));
    const folder = path.at(-1) as Folder;
    const isLoose = isRoot && folder === top;
    const weight = isLoose ? looseWeight : weightOf(folder);
    for (const each of path) weights.set(each, weightOf(each) - weight);
    close(folder, store);
    if (isLoose) looseWeight = 0;
    else closed.push(folder);
  }
  return closed;
}
