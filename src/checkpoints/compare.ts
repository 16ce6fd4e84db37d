import { dirname, relative } from "node:path";
import { isInside } from "../core/folders.ts";
import type { ChangeSpan } from "./checkpoint.ts";
import { type CheckpointItem, hashOf, isSame, type PathChange } from "./item.ts";
import type { CheckpointStore } from "./store.ts";

/** Whether all that the change concerns is a folder. */
export function isFolder({ from, to }: PathChange): boolean {
  return [from, to].every((item) => !item || item.kind === "folder");
}

/** Whether a folder takes the place of something else, or gives way to it. That cannot be done in one step. */
export function changesKind({ from, to }: PathChange): boolean {
  return from !== undefined && to !== undefined && (from.kind === "folder") !== (to.kind === "folder");
}

/** Leaves out the folders that come and go with the files in them. */
export function withoutParents(changes: PathChange[]): PathChange[] {
  const parents = new Set(changes.map(({ path }) => dirname(path)));
  return changes.filter((change) => !(isFolder(change) && parents.has(change.path)));
}

/** From the project's root, or else absolute. */
export function nameOf(path: string, root: string): string {
  return isInside(path, root) ? relative(root, path) || "." : path;
}

/** A folder is named only if nothing in it is, and with a final slash. */
export function namesOf(changes: PathChange[], root: string): string[] {
  return withoutParents(changes).map(
    (change) => `${nameOf(change.path, root)}${isFolder(change) ? "/" : ""}`,
  );
}

/** Puts each folder before its entries. */
export const byPath = (a: { path: string }, b: { path: string }): number => (a.path < b.path ? -1 : 1);

/** Whatever lies in a skipped folder, or outside the project, counts as skipped. */
export function itemInTree(
  { scope, contents }: CheckpointStore,
  tree: CheckpointItem,
  path: string,
): CheckpointItem | undefined {
  if (!isInside(path, scope.root)) return { kind: "skipped", why: "ignored" };
  let item: CheckpointItem | undefined = tree;
  for (const name of path.slice(scope.root.length).split("/").filter(Boolean)) {
    if (item?.kind === "skipped") break;
    item = contents.entriesOf(item).get(name);
  }
  return item;
}

/** What differs between two scans of the project. */
export function compare(
  store: CheckpointStore,
  earlier: CheckpointItem,
  later: CheckpointItem,
): PathChange[] {
  const changes: PathChange[] = [];
  function visit(path: string, from: CheckpointItem | undefined, to: CheckpointItem | undefined): void {
    if (!isSame(from, to)) changes.push({ path, from, to });
    // Nothing is known of what a skipped folder held, so nothing in it can be called new or gone.
    if (from?.kind === "skipped" || to?.kind === "skipped" || hashOf(from) === hashOf(to)) return;
    const before = store.contents.entriesOf(from);
    const after = store.contents.entriesOf(to);
    for (const [name, item] of before) visit(`${path}/${name}`, item, after.get(name));
    for (const [name, item] of after) if (!before.has(name)) visit(`${path}/${name}`, undefined, item);
  }
  visit(store.scope.root, earlier, later);
  return changes.sort(byPath);
}

/** What changed within a span. */
export function changesIn(store: CheckpointStore, { start, end, files }: ChangeSpan): PathChange[] {
  const single = new Set(files.map(({ path }) => path));
  const scanned = start && end ? compare(store, start, end) : [];
  const changes = [...scanned.filter(({ path }) => !single.has(path)), ...files];
  return changes.filter(({ from, to }) => !isSame(from, to));
}
