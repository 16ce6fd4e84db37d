import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { makeFolder, realPath } from "../../core/files.ts";
import { isInside } from "../../core/folders.ts";
import { type GitContext, inertGit, NO_OTHER_REPOSITORY } from "../../core/process/git.ts";
import { createQueue } from "../../core/queue.ts";
import { writeWhole } from "../../core/write-file.ts";
import { WORKTREES } from "../../gate/paths.ts";
import type { Places } from "../../gate/policy.ts";
import type { Agent } from "../agent.ts";
import { following } from "./child.ts";
import type { SubagentTask } from "./task.ts";

/** Where it started. Git keeps this ref with the worktree, so a later process finds it. */
const BASE = "refs/worktree/belay-base";

const FINISH_TIMEOUT_MS = 60_000;

/** Git cannot add or remove two worktrees of one repository at once. */
const inTurn = createQueue();

export interface Worktree {
  /** What the subagent is told. */
  note: string;
  /** The same agent, with its shell, files and gate rooted in the worktree. */
  enter(child: Agent): Agent;
  /** Removes it if it is unchanged, and says what became of it. */
  finish(): Promise<string>;
}

interface Location {
  path: string;
  branch: string;
}

/** A worktree's own children get theirs beside it, in the project where the run began. */
const anchorOf = ({ anchor, project }: Places) => anchor ?? project;

const folderFor = ({ policy }: Agent) => join(anchorOf(policy.agent.places), WORKTREES);

function siteOf({ policy, workspace }: Agent, signal: AbortSignal): GitContext {
  return { cwd: policy.agent.places.project, env: workspace.env, signal };
}

async function obstacle(
  { type }: SubagentTask,
  agent: Agent,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (type?.readOnly) return `${type.name} only reads`;
  if (!agent.workspace.movedTo) return "the workspace is virtual";
  if (realPath(folderFor(agent)) !== folderFor(agent)) return `${WORKTREES} is behind a link`;
  const site = siteOf(agent, signal);
  try {
    const [top] = (await inertGit(["rev-parse", "--show-toplevel", "HEAD"], site)).split("\n");
    return top === site.cwd ? undefined : "the project is not the root of its git repository";
  } catch (error) {
    return `it needs a git repository with a commit (${messageOf(error)})`;
  }
}

/** Throws unless a worktree can be made. It changes nothing. */
export async function checkWorktree(task: SubagentTask, agent: Agent, signal: AbortSignal): Promise<void> {
  const why = await obstacle(task, agent, signal);
  if (why) throw new Error(`There can be no worktree, because ${why}. Leave out isolation.`);
}

/** Clearing up goes on when the subagent has been stopped. */
const unstoppable = (site: GitContext): GitContext => ({
  ...site,
  signal: AbortSignal.timeout(FINISH_TIMEOUT_MS),
});

async function remove({ path, branch }: Location, site: GitContext, ...flags: string[]): Promise<void> {
  await inertGit(["worktree", "remove", ...flags, path], site);
  await inertGit(["update-ref", "-d", `refs/heads/${branch}`], site);
}

async function create(location: Location, folder: string, site: GitContext): Promise<void> {
  const { path, branch } = location;
  const ignore = join(folder, ".gitignore");
  if (realPath(ignore) === ignore && !existsSync(ignore)) writeWhole(ignore, "/*\n");
  await inertGit(["worktree", "add", "--no-checkout", "-b", branch, path, "HEAD"], unstoppable(site));
  try {
    // A step of its own, since git's settings for the new branch may name other filters.
    await inertGit(["reset", "--hard", "--no-recurse-submodules"], { ...site, cwd: path });
    await inertGit(["update-ref", BASE, "HEAD"], { ...site, cwd: path });
  } catch (error) {
    await remove(location, unstoppable(site), "--force");
    throw error;
  }
}

/** Ignored files count, since removing the worktree would lose them too. */
async function isUnchanged({ path, branch }: Location, site: GitContext): Promise<boolean> {
  const inside = { ...site, cwd: path };
  const commits = await inertGit(["rev-parse", BASE, "HEAD", `refs/heads/${branch}`], inside);
  const status = [
    "status",
    "--porcelain",
    "--untracked-files=normal",
    "--ignored",
    "--ignore-submodules=dirty",
  ];
  return new Set(commits.split("\n")).size === 1 && (await inertGit(status, inside)) === "";
}

async function finish(location: Location, site: GitContext): Promise<string> {
  const { path, branch } = location;
  const where = `${path}, on the branch ${branch}`;
  try {
    if (!(await isUnchanged(location, site)))
      return `[Its changes are in the worktree ${where}, and may be uncommitted. Nothing is merged. It began at your last commit, without your uncommitted changes.]`;
    await remove(location, site);
    return "[Its worktree, made from your last commit without your uncommitted changes, was unchanged and is removed.]";
  } catch (error) {
    return `[Its worktree was ${where}, and could not be cleared up: ${messageOf(error)}]`;
  }
}

function rootedAt(path: string, places: Places): Places {
  const anchor = anchorOf(places);
  // Otherwise a project in the temporary folder would still be open to edits.
  const scratch = places.scratch.filter((folder) => !isInside(anchor, folder));
  return { ...places, project: path, anchor, scratch };
}

/** Makes a subagent's worktree from its parent's last commit, or finds the one in which it parked. */
export async function openWorktree(
  { id, isResumed }: { id: string; isResumed: boolean },
  parent: Agent,
  signal: AbortSignal,
): Promise<Worktree> {
  const folder = folderFor(parent);
  const location = { path: join(folder, id), branch: `belay/${id}` };
  const { path, branch } = location;
  const site = siteOf(parent, signal);
  if (!isResumed) await inTurn(() => create(location, folder, site));
  else if (!existsSync(join(path, ".git")))
    throw new Error(`The subagent cannot be continued: its worktree ${path} is gone.`);
  const cwd = join(path, relative(site.cwd, parent.workspace.cwd));
  // The parent may be in a folder that has never been committed.
  makeFolder(cwd);
  const workspace = parent.workspace.movedTo?.(cwd, NO_OTHER_REPOSITORY);
  if (!workspace) throw new Error("The subagent cannot be continued in a virtual workspace.");
  return {
    note: `[Your working directory is now ${cwd}, in a git worktree on the branch ${branch}. It holds the last commit of ${site.cwd}, with no uncommitted or ignored files. Change files only inside ${path}.]`,
    enter: (child) => ({
      ...child,
      cwd,
      workspace,
      policy: following(child.policy, (agent) => ({ ...agent, places: rootedAt(path, agent.places) })),
    }),
    finish: () => inTurn(() => finish(location, unstoppable(site))),
  };
}
