import { join, relative } from "node:path";
import { plural } from "../../core/text.ts";
import { GitOptions } from "./call.ts";
import { type Change, compareVersions, letterOf, versionsIn, withRenames } from "./changes.ts";
import { ancestorsOf } from "./history.ts";
import { comparePaths, Pathspec, quotePath } from "./paths.ts";
import type { LoggedCommit, Repository } from "./repository.ts";
import { Worktree } from "./worktree.ts";

const LABELS = { A: "new file:", D: "deleted:", M: "modified:", R: "renamed:", T: "typechange:" };

/** By the stages that the index has. */
const CONFLICTS: Record<string, [letters: string, label: string]> = {
  1: ["DD", "both deleted:"],
  2: ["AU", "added by us:"],
  3: ["UA", "added by them:"],
  12: ["UD", "deleted by them:"],
  13: ["DU", "deleted by us:"],
  23: ["AA", "both added:"],
  123: ["UU", "both modified:"],
};

/** By the file that marks each. */
const UNDER_WAY = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  BISECT_LOG: "bisection",
};

interface Upstream {
  name: string;
  /** Absent if the branch is gone. */
  distance?: { ahead: number; behind: number };
}

interface Status {
  branch: string | undefined;
  head: LoggedCommit | undefined;
  staged: Change[];
  unstaged: Change[];
  conflicts: Map<string, string>;
  /** Absent if they were not looked for. */
  untracked: string[] | undefined;
  show(path: string): string;
}

async function upstreamOf(repository: Repository, { branch, head }: Status): Promise<Upstream | undefined> {
  const [remote, merge] = ["remote", "merge"].map((key) => repository.config.get(`branch.${branch}.${key}`));
  if (!remote || !merge || !head) return undefined;
  const name = merge.replace(/^refs\/heads\//, remote === "." ? "" : `${remote}/`);
  const id = await repository.find(remote === "." ? merge : `refs/remotes/${name}`);
  if (!id || id === head.id) return { name, distance: id ? { ahead: 0, behind: 0 } : undefined };
  const [mine, theirs] = [await ancestorsOf(repository, [head.id]), await ancestorsOf(repository, [id])];
  const shared = [...mine].filter((each) => theirs.has(each)).length;
  return { name, distance: { ahead: mine.size - shared, behind: theirs.size - shared } };
}

function shortBranch({ branch, head }: Status, upstream: Upstream | undefined): string {
  if (!branch || !head) return branch ? `## No commits yet on ${branch}\n` : "## HEAD (no branch)\n";
  if (!upstream) return `## ${branch}\n`;
  const { name, distance } = upstream;
  const notes = distance
    ? Object.entries(distance).flatMap(([way, count]) => (count ? [`${way} ${count}`] : []))
    : ["gone"];
  return `## ${branch}...${name}${notes.length > 0 ? ` [${notes.join(", ")}]` : ""}\n`;
}

const nameOf = ({ path, before, similarity }: Change, show: Status["show"]) =>
  before && similarity !== undefined ? `${show(before.path)} -> ${show(path)}` : show(path);

function shortLines({ staged, unstaged, conflicts, untracked = [], show }: Status): string {
  const rows = new Map(
    staged.map((change) => [change.path, { letters: `${letterOf(change)} `, name: nameOf(change, show) }]),
  );
  for (const change of unstaged) {
    const { letters = " ", name = nameOf(change, show) } = rows.get(change.path) ?? {};
    rows.set(change.path, { letters: letters.charAt(0) + letterOf(change), name });
  }
  for (const [path, stages] of conflicts)
    rows.set(path, { letters: CONFLICTS[stages]?.[0] ?? "", name: show(path) });
  const tracked = [...rows]
    .sort(([a], [b]) => comparePaths(a, b))
    .map(([, { letters, name }]) => `${letters} ${name}\n`);
  return [...tracked, ...untracked.map((path) => `?? ${show(path)}\n`)].join("");
}

function describeUpstream({ name, distance }: Upstream): string {
  if (!distance) return `Your branch is based on '${name}', but the upstream is gone.`;
  const { ahead, behind } = distance;
  if (ahead && behind)
    return `Your branch and '${name}' have diverged,\nand have ${ahead} and ${behind} different commits each, respectively.`;
  if (behind)
    return `Your branch is behind '${name}' by ${plural(behind, "commit")}, and can be fast-forwarded.`;
  return ahead
    ? `Your branch is ahead of '${name}' by ${plural(ahead, "commit")}.`
    : `Your branch is up to date with '${name}'.`;
}

function verdictOf({ head, staged, unstaged, conflicts, untracked }: Status): string {
  if (staged.length > 0) return untracked ? "" : "Untracked files not listed\n";
  if (unstaged.length + conflicts.size > 0) return "no changes added to commit\n";
  if (untracked?.length) return "nothing added to commit but untracked files present\n";
  return head && untracked ? "nothing to commit, working tree clean\n" : "nothing to commit\n";
}

/** As git prints it without hints, which would name commands that are not here. */
async function longText(repository: Repository, status: Status): Promise<string> {
  const { branch, head, staged, unstaged, conflicts, untracked = [], show } = status;
  const has = (name: string) => repository.call.files.stat(join(repository.folders.own, name));
  const section = (title: string, rows: string[]) =>
    rows.length > 0 ? `${title}:\n${rows.map((row) => `\t${row}\n`).join("")}\n` : "";
  const rowOf = (change: Change) => LABELS[letterOf(change)].padEnd(12) + nameOf(change, show);
  const upstream = await upstreamOf(repository, status);
  const parts = [
    branch ? `On branch ${branch}\n` : `HEAD detached at ${await repository.shortId(head?.id ?? "")}\n`,
  ];
  if (upstream) parts.push(`${describeUpstream(upstream)}\n\n`);
  if (await has("MERGE_HEAD"))
    parts.push(
      conflicts.size > 0
        ? "You have unmerged paths.\n\n"
        : "All conflicts fixed but you are still merging.\n\n",
    );
  for (const [file, work] of Object.entries(UNDER_WAY))
    if (await has(file)) parts.push(`A ${work} is in progress.\n\n`);
  if (!head) parts.push("\nNo commits yet\n\n");
  parts.push(
    section("Changes to be committed", staged.map(rowOf)),
    section(
      "Unmerged paths",
      [...conflicts].map(([path, stages]) => (CONFLICTS[stages]?.[1] ?? "").padEnd(17) + show(path)),
    ),
    section("Changes not staged for commit", unstaged.map(rowOf)),
    section("Untracked files", untracked.map(show)),
  );
  return parts.join("") + verdictOf(status);
}

export async function status(repository: Repository, args: readonly string[]): Promise<number> {
  const options = new GitOptions(args, "s|short b|branch porcelain=? long u|untracked-files=? no-renames");
  options.choice("porcelain", "", "v1", "1");
  const untracked =
    options.choice("u", "", "all", "normal", "no") ??
    repository.config.get("status.showuntrackedfiles") ??
    "normal";
  const form = options.last("s", "porcelain", "long") ?? "long";
  const pathspec = new Pathspec(repository, [...options.operands, ...(options.paths ?? [])]);
  const worktree = await Worktree.open(repository);
  const head = await repository.head();
  const [index, conflicts] = [worktree.staged(pathspec), worktree.conflicts(pathspec)];
  const renamed = async (changes: Change[]) =>
    options.has("no-renames") ? changes : withRenames(repository, changes);
  const staged = compareVersions(await versionsIn(repository, head?.tree, pathspec), index);
  const found: Status = {
    branch: await repository.branch(),
    head,
    conflicts,
    staged: await renamed(staged.filter(({ path }) => !conflicts.has(path))),
    unstaged: await renamed(compareVersions(index, await worktree.current(pathspec))),
    untracked: untracked === "no" ? undefined : await worktree.untracked(pathspec, untracked !== "normal"),
    show(path) {
      const near = (relative(`/${repository.prefix}`, `/${path}`) || ".") + (path.endsWith("/") ? "/" : "");
      return quotePath(repository, form === "porcelain" ? path : near, { spaces: form !== "long" });
    },
  };
  const opening =
    form !== "long" && options.has("b") ? shortBranch(found, await upstreamOf(repository, found)) : "";
  await repository.call.print(
    form === "long" ? await longText(repository, found) : opening + shortLines(found),
  );
  return 0;
}
