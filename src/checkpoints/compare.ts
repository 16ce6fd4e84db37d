import { dirname, relative } from "node:path";
import { isInside } from "../core/folders.ts";
import { type CheckpointItem, hashOf, type ItemsByPath, isSame, type Snapshot } from "./item.ts";
import type { CheckpointStore } from "./store.ts";

/** A side is undefined where nothing was. */
export interface PathChange {
  path: string;
  from: CheckpointItem | undefined;
  to: CheckpointItem | undefined;
}

/** Whether all that the change concerns is a folder. */
export function isFolder({ from, to }: PathChange): boolean {
  return [from, to].every((item) => !item || item.kind === "folder");
}

/** Leaves out the folders that come and go with the files in them. */
export function withoutParents(changes: PathChange[]): PathChange[] {
  const parents = new Set(changes.map(({ path }) => dirname(path)));
  return changes.filter((change) => !(isFolder(change) && parents.has(change.path)));
}

/** Whatever lies in a skipped folder, or outside the project, counts as skipped. */
export function itemInTree(
  { scope, contents }: CheckpointStore,
  tree: CheckpointItem,
  path: string,
): CheckpointItem | undefined {
  if (!isInside(path, scope.root)) return { kind: "skipped", why: "ignored" };
  let item: CheckpointItem | undefined = tree;
  for (const name of relative(scope.root, path).split("/")) {
    if (item?.kind === "skipped") break;
    item = contents.entriesOf(item).get(name);
  }
  return item;
}

function* changesBelow(store: CheckpointStore, change: PathChange): Generator<PathChange> {
  const { path, from, to } = change;
  if (!isSame(from, to)) yield change;
  // Nothing is known of what a skipped folder held, so nothing in it can be called new or gone.
  if (from?.kind === "skipped" || to?.kind === "skipped" || hashOf(from) === hashOf(to)) return;
  const before = store.contents.entriesOf(from);
  const after = store.contents.entriesOf(to);
  for (const name of new Set([...before.keys(), ...after.keys()]))
    yield* changesBelow(store, { path: `${path}/${name}`, from: before.get(name), to: after.get(name) });
}

/** What differs between two snapshots, by path, with each folder before its entries. */
export function compare(
  store: CheckpointStore,
  touched: ItemsByPath,
  earlier: Snapshot,
  later: Snapshot,
): PathChange[] {
  function touchedAt({ tree, others }: Snapshot, path: string): CheckpointItem | undefined {
    const item = itemInTree(store, tree, path);
    if (item?.kind !== "skipped") return item;
    // Before a file was first touched, the best that is known of it is what it held then.
    return (path in others ? others[path] : touched[path]) ?? undefined;
  }

  const top = { path: store.scope.root, from: earlier.tree, to: later.tree };
  const changes = new Map([...changesBelow(store, top)].map((change) => [change.path, change]));
  for (const path of Object.keys(touched)) {
    const change = { path, from: touchedAt(earlier, path), to: touchedAt(later, path) };
    if (isSame(change.from, change.to)) changes.delete(path);
    else changes.set(path, change);
  }
  return [...changes.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
}
