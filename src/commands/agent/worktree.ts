import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { mainCheckoutOf } from "../../core/checkouts/repository.ts";
import { CLIError, messageOf, UsageError } from "../../core/errors.ts";
import { makeFolder, realPath } from "../../core/files.ts";
import { type GitContext, runGit } from "../../core/process/git.ts";
import { unicodePattern } from "../../core/text.ts";
import { writeWhole } from "../../core/write-file.ts";
import { WORKTREES } from "../../gate/paths.ts";
import { randomId } from "../../sessions/session.ts";

const NAME = unicodePattern(String.raw`^[\p{L}\p{N}_]+([./-][\p{L}\p{N}_]+)*$`);

export interface OwnWorktree {
  name: string;
  /** The folder in it that corresponds to where Belay was started. */
  cwd: string;
  /** What the person is told. */
  note: string;
}

async function rootOf(site: GitContext): Promise<string> {
  try {
    const [root = ""] = (await runGit(["rev-parse", "--show-toplevel", "HEAD"], site)).split("\n");
    return root;
  } catch (error) {
    site.signal.throwIfAborted();
    throw new UsageError(`--worktree needs a git repository with a commit (${messageOf(error)}).`);
  }
}

/** Gives what the worktree starts from. A branch of its name is taken up, not replaced. */
async function add(path: string, branch: string, site: GitContext): Promise<string> {
  const isThere = (await runGit(["branch", "--list", branch], site)) !== "";
  // git still lists a worktree whose folder was deleted, and would refuse its path.
  if (isThere && !existsSync(path)) await runGit(["worktree", "remove", path], site).catch(() => {});
  try {
    await runGit(["worktree", "add", ...(isThere ? [path, branch] : ["-b", branch, path, "HEAD"])], site);
  } catch (error) {
    site.signal.throwIfAborted();
    throw new CLIError("FAILED", `The worktree could not be made: ${messageOf(error)}`);
  }
  return isThere ? `the branch ${branch}` : `the new branch ${branch}, without uncommitted or ignored files`;
}

/** Makes the worktree of `--worktree`, or finds it. It stays until the person removes it. */
export async function openOwnWorktree(given: string | true, site: GitContext): Promise<OwnWorktree> {
  const name = given === true ? randomId(6) : given;
  if (!NAME().test(name) || name.length > 100)
    throw new UsageError(
      `--worktree: '${name}' cannot name a branch. Use up to 100 letters, digits and dashes.`,
    );
  const root = await rootOf(site);
  const folder = join(mainCheckoutOf(root) ?? root, WORKTREES);
  const path = join(folder, name.replaceAll("/", "+"));
  const ignore = join(folder, ".gitignore");
  // A clone could otherwise have the files written anywhere.
  if ([path, ignore].some((each) => realPath(each) !== each))
    throw new UsageError(`--worktree cannot be used, since ${WORKTREES} is or holds a link.`);
  if (!existsSync(ignore)) writeWhole(ignore, "/*\n");
  const start = existsSync(join(path, ".git")) ? "" : `, on ${await add(path, name, site)}`;
  const cwd = join(path, relative(root, realPath(site.cwd)));
  // The person may be in a folder that has never been committed.
  makeFolder(cwd);
  return { name, cwd, note: `Working in ${path}${start}. 'git worktree remove' clears it.` };
}
