// Walks commits, newest first.

import { findMergeBases } from "just-git/repo";
import { type Change, compareTrees, withRenames } from "./changes.ts";
import { Pathspec } from "./paths.ts";
import type { LoggedCommit, Repository } from "./repository.ts";

/** Hands out the commit with the latest date, and of equals the one that came first. */
export class CommitQueue {
  readonly #waiting: LoggedCommit[] = [];

  add(commit: LoggedCommit): void {
    const after = this.#waiting.findLastIndex(
      ({ committer }) => committer.timestamp < commit.committer.timestamp,
    );
    this.#waiting.splice(after + 1, 0, commit);
  }

  take(): LoggedCommit | undefined {
    return this.#waiting.pop();
  }
}

export interface Walk {
  starts: string[];
  hidden?: ReadonlySet<string>;
  firstParent?: boolean;
  /** Only commits that change these paths are given, and a side branch that does not is passed over. */
  pathspec?: Pathspec;
}

export async function changesIn(
  repository: Repository,
  commit: LoggedCommit,
  pathspec: Pathspec,
  parent = commit.parents[0],
) {
  return compareTrees(repository, [parent && (await repository.commit(parent)).tree, commit.tree], pathspec);
}

export const onlyPath = (repository: Repository, path: string): Pathspec =>
  new Pathspec(repository, [`:/${path}`]);

/** What a commit did to one file, which it may have renamed from another. */
export async function changeTo(
  repository: Repository,
  commit: LoggedCommit,
  path: string,
  parent = commit.parents[0],
): Promise<Change | undefined> {
  const change = (await changesIn(repository, commit, onlyPath(repository, path), parent)).find(
    (each) => each.path === path,
  );
  if (!change || change.before) return change;
  const deletions = (await changesIn(repository, commit, new Pathspec(repository, []), parent)).filter(
    ({ after }) => !after,
  );
  return (await withRenames(repository, [...deletions, change])).find((each) => each.path === path);
}

export async function* walk(
  repository: Repository,
  { starts, hidden, firstParent, pathspec }: Walk,
): AsyncGenerator<LoggedCommit> {
  const queue = new CommitQueue();
  const seen = new Set(hidden);
  async function enter(ids: string[]): Promise<void> {
    for (const id of ids) {
      if (!seen.has(id)) queue.add(await repository.commit(id));
      seen.add(id);
    }
  }
  await enter(starts);
  for (let commit = queue.take(); commit; commit = queue.take()) {
    const parents = commit.parents.slice(0, firstParent ? 1 : undefined);
    const same: (string | undefined)[] = [];
    for (const parent of parents.length > 0 ? parents : [undefined])
      if (pathspec?.isLimited && (await changesIn(repository, commit, pathspec, parent)).length === 0)
        same.push(parent);
    const source = same.find((parent) => parent && !hidden?.has(parent));
    await enter(source ? [source] : parents);
    if (same.length === 0) yield commit;
  }
}

export async function ancestorsOf(repository: Repository, starts: string[]): Promise<Set<string>> {
  const ids = new Set<string>();
  for await (const { id } of walk(repository, { starts })) ids.add(id);
  return ids;
}

/** Reads `A`, `^A`, `A..B` and `A...B`. */
export async function rangeOf(repository: Repository, revisions: readonly string[]): Promise<Walk> {
  const starts: string[] = [];
  const ends: string[] = [];
  for (const revision of revisions) {
    const names = revision.replace(/^\^/, "").split(/\.{2,3}/);
    const [left = "", right] = await Promise.all(
      names.map(async (name) => (await repository.commitNamed(name || "HEAD")).id),
    );
    if (right && revision.includes("...")) {
      starts.push(left);
      ends.push(...(await findMergeBases(repository.store, left, right)));
    } else (right || revision.startsWith("^") ? ends : starts).push(left);
    if (right) starts.push(right);
  }
  return { starts, hidden: await ancestorsOf(repository, ends) };
}
