// The caller's git repository: which commit a step starts from, and what is left out of it.

import { relative, resolve } from "node:path";
import { type GitSite, inertGit } from "../agent/subagent/git.ts";
import { CLIError } from "../core/errors.ts";
import { oneLine, plural, shellLine } from "../core/text.ts";
import { capture } from "./tools.ts";

export interface Revision {
  commit?: string;
  branch?: string;
}

export const shortCommit = (commit: string): string => commit.slice(0, 12);

export class Repository {
  private constructor(
    readonly root: string,
    readonly site: GitSite,
  ) {}

  static async open({ cwd, env, signal }: GitSite): Promise<Repository> {
    const { exitCode, stdout, stderr } = await capture(
      { run: ["git", "rev-parse", "--show-toplevel"], cwd },
      { env, signal },
    );
    const root = stdout.replace(/\n$/, "");
    if (exitCode === 0) return new Repository(root, { cwd: root, env, signal });
    const message = `Belay works from a commit, and found no repository at ${cwd} (${oneLine(stderr)}).`;
    throw new CLIError("NO_COMMIT", message, { retry: shellLine(["git", "init", cwd]) });
  }

  /** Git's output, or undefined if it fails. */
  async ask(...args: string[]): Promise<string | undefined> {
    const { exitCode, stdout } = await capture({ run: ["git", ...args], cwd: this.root }, this.site);
    return exitCode === 0 ? stdout : undefined;
  }

  async #line(...args: string[]): Promise<string | undefined> {
    return (await this.ask(...args))?.trim() || undefined;
  }

  #commitOf(name: string): Promise<string | undefined> {
    return this.#line("rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`);
  }

  pathOf(folder: string): string {
    return relative(this.root, folder) || ".";
  }

  /** `origin`, else the first. */
  async #remote(): Promise<string | undefined> {
    const remotes = (await this.#line("remote"))?.split("\n") ?? [];
    return remotes.includes("origin") ? "origin" : remotes[0];
  }

  /** Where another machine fetches from. It signs in as itself, so a token in the URL stays here. */
  async remoteUrl(): Promise<string | undefined> {
    const remote = await this.#remote();
    const url = remote && (await this.#line("remote", "get-url", "--", remote));
    if (!url) return undefined;
    return url.includes(":") ? url.replace(/^(https?:\/\/)[^/]*@/i, "$1") : resolve(this.root, url);
  }

  async isPushed(commit: string): Promise<boolean> {
    return Boolean(await this.#line("for-each-ref", "--count=1", "--contains", commit, "refs/remotes"));
  }

  async #latestOn(branch: string): Promise<string> {
    const [remote, local] = await Promise.all([this.#remote(), this.#commitOf(`refs/heads/${branch}`)]);
    // Not the upstream: a new branch often tracks main, which is not what was pushed from it.
    const commit = remote ? await this.#commitOf(`refs/remotes/${remote}/${branch}`) : local;
    if (commit) return commit;
    if (!local || !remote) {
      const message = `There is no commit on a branch '${branch}'. Belay works from a commit, never from the working tree.`;
      throw new CLIError("NO_COMMIT", message, { retry: "git status" });
    }
    const message = `The branch '${branch}' has not been pushed to ${remote}. Push it, or name a local commit with --commit.`;
    throw new CLIError("NOT_PUSHED", message, { retry: shellLine(["git", "push", "-u", remote, branch]) });
  }

  /** The commit that was named, else the branch's latest pushed one. Without a remote, its latest local one. */
  async choose({ commit, branch }: Revision): Promise<string> {
    const onBranch =
      branch ?? (commit === undefined ? await this.#line("branch", "--show-current") : undefined);
    const latest = onBranch === undefined ? undefined : await this.#latestOn(onBranch);
    if (latest && commit === undefined) return latest;
    const found = await this.#commitOf(commit ?? "HEAD");
    if (found && (!latest || (await this.ask("merge-base", "--is-ancestor", found, latest)) !== undefined))
      return found;
    const message = `There is no commit '${commit}' ${latest ? `on ${branch}` : `in ${this.root}`}.`;
    throw new CLIError("NOT_FOUND", message, { retry: "git log --oneline -10" });
  }

  /** Says what work under `path` the commit lacks. */
  async leftOut(commit: string, path: string): Promise<string[]> {
    const only = ["--", `:(literal)${path}`];
    const [status, later] = await Promise.all([
      inertGit(["--no-optional-locks", "status", "--porcelain", "--ignore-submodules", ...only], this.site),
      this.#line("rev-list", "--count", `${commit}..HEAD`, ...only),
    ]);
    const counts = [
      [status ? status.split("\n").length : 0, "uncommitted change"],
      [Number(later ?? 0), "unpushed commit"],
    ] as const;
    return counts
      .filter(([count]) => count > 0)
      .map(([count, noun]) => `${shortCommit(commit)} leaves out ${plural(count, noun)} in ${path}.`);
  }
}
