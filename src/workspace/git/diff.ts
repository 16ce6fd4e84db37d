import { findMergeBases } from "just-git/repo";
import { GitError, GitOptions, notImplemented } from "./call.ts";
import { type Change, compareTrees, compareVersions, versionsIn } from "./changes.ts";
import { ChangePrinter, DIFF_OPTIONS } from "./patch.ts";
import { Pathspec, splitOperands } from "./paths.ts";
import type { Repository } from "./repository.ts";
import { Worktree } from "./worktree.ts";

const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

async function treesNamed(repository: Repository, revision: string): Promise<(string | undefined)[]> {
  if (revision === EMPTY_TREE) return [undefined];
  if (/^\^|:/.test(revision)) throw notImplemented(`comparing '${revision}'`);
  const commits = await Promise.all(
    revision.split(/\.{2,3}/).map((name) => repository.commitNamed(name || "HEAD")),
  );
  const [left, right] = commits;
  if (!left || !right || !revision.includes("...")) return commits.map(({ tree }) => tree);
  const [base] = await findMergeBases(repository.store, left.id, right.id);
  if (!base) throw new GitError(`${revision}: no merge base`);
  return [(await repository.commit(base)).tree, right.tree];
}

async function changesOf(repository: Repository, options: GitOptions): Promise<Change[]> {
  const { revisions, paths } = await splitOperands(repository, options);
  const pathspec = new Pathspec(repository, paths);
  const trees = (await Promise.all(revisions.map((revision) => treesNamed(repository, revision)))).flat();
  const isStaged = options.has("cached");
  if (trees.length > (isStaged ? 1 : 2)) throw notImplemented("comparing that many revisions");
  if (trees.length === 2) return compareTrees(repository, trees, pathspec);
  const worktree = await Worktree.open(repository);
  const [conflict] = worktree.conflicts(pathspec).keys();
  if (conflict) throw notImplemented(`comparing ${conflict}, which has a conflict,`);
  if (trees.length === 0 && !isStaged)
    return compareVersions(worktree.staged(pathspec), await worktree.current(pathspec));
  const before = await versionsIn(
    repository,
    trees.length > 0 ? trees[0] : (await repository.head())?.tree,
    pathspec,
  );
  return compareVersions(before, isStaged ? worktree.staged(pathspec) : await worktree.current(pathspec));
}

export async function diff(repository: Repository, args: readonly string[]): Promise<number> {
  const options = new GitOptions(args, `${DIFF_OPTIONS} cached|staged quiet exit-code`);
  const tellsByStatus = options.has("quiet", "exit-code");
  if (tellsByStatus && options.has("w")) throw notImplemented("-w with --quiet or --exit-code");
  const printer = new ChangePrinter(repository, options, true);
  const changes = await printer.select(await changesOf(repository, options));
  if (!options.has("quiet")) await printer.print(changes);
  return Number(tellsByStatus && changes.length > 0);
}
