// What a question about production shows of the version that is there.

import { ellipsize, plural, printable } from "../../core/text.ts";
import { originOf, type Repository } from "../../delivery/repository.ts";
import type { ProductStore } from "../../delivery/store.ts";

const MAX_COMMITS = 10;
const MAX_LINE_LENGTH = 100;

function listed(verb: string, commits: string[]): string[] {
  if (commits.length === 0) return [];
  const shown = commits.slice(0, MAX_COMMITS).map((line) => printable(ellipsize(line, MAX_LINE_LENGTH)));
  if (commits.length > MAX_COMMITS) shown.push(`and ${commits.length - MAX_COMMITS} more`);
  return [`This ${verb} ${plural(commits.length, "commit")}:`, ...shown.map((line) => `  ${line}`)];
}

/** Lines on what an environment has now, and on the commits between that and `commit`. */
export async function compareWithLive(
  repository: Repository,
  store: ProductStore,
  { service, environment, commit }: Record<"service" | "environment" | "commit", string>,
): Promise<string[]> {
  const { version, attempt } = await store.deployment(environment, service);
  const unfinished = attempt
    ? [`A change with version ${attempt.version} has failed there, or is under way.`]
    : [];
  const live = version === undefined ? undefined : await store.version("builds", service, version);
  if (!live) return [`No version in ${environment} is recorded here.`, ...unfinished];
  const now = [`${environment} has version ${live.version} (${originOf(live)}) now.`, ...unfinished];
  if (live.commit === commit) return [...now, "The commit is the same."];
  const [added, removed] = await Promise.all([
    repository.between(live.commit, commit),
    repository.between(commit, live.commit),
  ]);
  if (!added || !removed)
    return [...now, "This clone lacks the commits between. 'git fetch' may bring them."];
  return [...now, ...listed("adds", added), ...listed("takes back", removed)];
}
