// Which files differ between two states of a repository.

import { basename, join } from "node:path";
import { readTree } from "just-git/repo";
import { comparePaths, type Pathspec } from "./paths.ts";
import type { Repository } from "./repository.ts";

export const MODES = { file: "100644", executable: "100755", link: "120000", submodule: "160000" };

/** The id of no object. It also stands for content that could not be read. */
export const NO_ID = "0".repeat(40);

const RENAME_THRESHOLD = 0.5;
const MAX_RENAME_PAIRS = 1_000_000;

/** One state of a file. */
export interface Version {
  path: string;
  id: string;
  mode: string;
  /** Present if the content is the working tree's, and so in no object. */
  read?(): Promise<Buffer>;
}

export type Versions = ReadonlyMap<string, Version>;

export interface Change {
  /** The new one, in a rename. */
  path: string;
  before?: Version;
  after?: Version;
  /** In percent. Only a rename has it. */
  similarity?: number;
}

const isRegular = ({ mode }: Version): boolean => mode.startsWith("100");

export function letterOf({ before, after, similarity }: Change): "A" | "D" | "R" | "M" | "T" {
  if (!before || !after) return after ? "A" : "D";
  if (similarity !== undefined) return "R";
  return before.mode.slice(0, 3) === after.mode.slice(0, 3) ? "M" : "T";
}

export async function contentOf(repository: Repository, version: Version | undefined): Promise<Buffer> {
  if (!version) return Buffer.of();
  if (version.mode === MODES.submodule) return Buffer.from(`Subproject commit ${version.id}\n`);
  return version.read ? version.read() : (await repository.object(version.id)).content;
}

export const looksBinary = (content: Buffer): boolean => content.subarray(0, 8000).includes(0);

const inOrder = (changes: Change[]) => changes.sort((a, b) => comparePaths(a.path, b.path));

export function compareVersions(old: Versions, fresh: Versions): Change[] {
  const paths = [...new Set([...old.keys(), ...fresh.keys()])];
  const pairs = paths.map((path) => ({ path, before: old.get(path), after: fresh.get(path) }));
  return inOrder(
    pairs.filter(({ before, after }) => before?.id !== after?.id || before?.mode !== after?.mode),
  );
}

/** A folder that is the same in both is not opened. Undefined is the empty tree. */
export async function compareTrees(
  repository: Repository,
  trees: (string | undefined)[],
  pathspec: Pathspec,
  folder = "",
): Promise<Change[]> {
  const sides = await Promise.all(trees.map((tree) => (tree ? readTree(repository.store, tree) : [])));
  const files = sides.map(() => new Map<string, Version>());
  const folders = new Map<string, (string | undefined)[]>();
  for (const [side, entries] of sides.entries()) {
    for (const { name, mode, hash: id } of entries) {
      const path = join(folder, name);
      if (/^0?40000$/.test(mode))
        folders.set(path, (folders.get(path) ?? [undefined, undefined]).with(side, id));
      else if (pathspec.has(path)) files[side]?.set(path, { path, id, mode });
    }
  }
  const found = [compareVersions(files[0] ?? new Map(), files[1] ?? new Map())];
  for (const [path, below] of folders)
    if (below[0] !== below[1] && pathspec.mayHaveBelow(path))
      found.push(await compareTrees(repository, below, pathspec, path));
  return folder ? found.flat() : inOrder(found.flat());
}

export async function versionsIn(
  repository: Repository,
  tree: string | undefined,
  pathspec: Pathspec,
): Promise<Versions> {
  const added = await compareTrees(repository, [undefined, tree], pathspec);
  return new Map(added.flatMap(({ path, after }) => (after ? [[path, after]] : [])));
}

/** How many bytes each line makes up. A long one counts as several, and a text's line endings do not matter. */
function profileOf(content: Buffer) {
  const text = content.toString("latin1");
  const bytes = new Map<string, number>();
  for (const [piece] of (looksBinary(content) ? text : text.replaceAll("\r\n", "\n")).matchAll(
    /[^\n]{0,63}\n|[^\n]{1,64}/g,
  ))
    bytes.set(piece, (bytes.get(piece) ?? 0) + piece.length);
  return { size: content.length, bytes };
}

function likeness(a: ReturnType<typeof profileOf>, b: ReturnType<typeof profileOf>): number {
  const larger = Math.max(a.size, b.size);
  if (Math.min(a.size, b.size) < larger * RENAME_THRESHOLD) return 0;
  let shared = 0;
  for (const [piece, count] of a.bytes) shared += Math.min(count, b.bytes.get(piece) ?? 0);
  return shared / larger;
}

/** Joins each deletion with the addition that is most like it, if they share half their content. */
export async function withRenames(repository: Repository, changes: Change[]): Promise<Change[]> {
  const deleted = new Set(changes.flatMap(({ before, after }) => (before && !after ? [before] : [])));
  const added = new Set(changes.flatMap(({ before, after }) => (after && !before ? [after] : [])));
  if (deleted.size === 0 || added.size === 0) return changes;
  const result = changes.filter(({ before, after }) => before && after);
  function pairUp(candidates: { before: Version; after: Version; score: number }[]): void {
    const keepsName = ({ before, after }: (typeof candidates)[number]) =>
      Number(basename(before.path) === basename(after.path));
    for (const { before, after, score } of candidates.sort(
      (a, b) => b.score - a.score || keepsName(b) - keepsName(a),
    )) {
      if (!deleted.has(before) || !added.delete(after)) continue;
      deleted.delete(before);
      result.push({ path: after.path, before, after, similarity: Math.floor(score * 100 + 1e-9) });
    }
  }
  const byId = new Map<string, Version[]>();
  const keyOf = ({ id, mode }: Version) => id + mode.slice(0, 3);
  for (const before of deleted) byId.set(keyOf(before), [...(byId.get(keyOf(before)) ?? []), before]);
  pairUp(
    [...added].flatMap((after) =>
      (byId.get(keyOf(after)) ?? []).map((before) => ({ before, after, score: 1 })),
    ),
  );
  const pairs = deleted.size * added.size;
  if (pairs > MAX_RENAME_PAIRS)
    await repository.call.printError(
      "warning: exhaustive rename detection was skipped due to too many files.\n",
    );
  else if (pairs > 0) {
    const profiles = (versions: Set<Version>) =>
      Promise.all(
        [...versions]
          .filter(isRegular)
          .map(async (version) => ({ version, ...profileOf(await contentOf(repository, version)) })),
      );
    const [sources, targets] = [await profiles(deleted), await profiles(added)];
    const likeEnough = targets.flatMap((target) =>
      sources
        .map((source) => ({ before: source.version, after: target.version, score: likeness(source, target) }))
        .filter(({ score }) => score >= RENAME_THRESHOLD),
    );
    pairUp(likeEnough);
  }
  for (const before of deleted) result.push({ path: before.path, before });
  for (const after of added) result.push({ path: after.path, after });
  return inOrder(result);
}
