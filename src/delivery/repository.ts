// The caller's git repository: which commit a step starts from, and what is left out of it.

import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { CLIError } from "../core/errors.ts";
import { ancestors } from "../core/folders.ts";
import { type GitContext, inertGit } from "../core/process/git.ts";
import { oneLine, plural, shellLine } from "../core/text.ts";
import { capture } from "./tools.ts";

export interface Revision {
  commit?: string;
  branch?: string;
}

export const shortCommit = (commit: string): string => commit.slice(0, 12);

/** Where a build came from, for a person. */
export const originOf = ({ branch, commit }: { branch?: string; commit: string }): string =>
  `${branch ? `branch ${branch}, ` : ""}commit ${shortCommit(commit)}`;

interface Branch {
  isCurrent: boolean;
  ref: string;
  commit: string;
}

/** Beside `belay.yaml`: which environments exist, and where their state is. */
export const DEPLOYED_FILE = "belay.deployed.json";

/** No build needs that file, so a change to it is never work that was left out. */
const NOT_THE_DEPLOYED_FILE = `:(exclude,glob)**/${DEPLOYED_FILE}`;

const FROM_A_COMMIT = "Belay works from a commit, never from the working tree.";

export class Repository {
  readonly root: string;

  constructor(private readonly site: GitContext) {
    const root = ancestors(site.cwd).find((folder) => existsSync(join(folder, ".git")));
    if (!root) {
      const retry = shellLine(["git", "init", site.cwd]);
      throw new CLIError("NO_COMMIT", `${site.cwd} is in no git repository. ${FROM_A_COMMIT}`, { retry });
    }
    this.root = root;
  }

  /** Git's output, or undefined if it fails. */
  async ask(...args: string[]): Promise<string | undefined> {
    const { exitCode, stdout } = await capture({ run: ["git", ...args], cwd: this.root }, this.site);
    return exitCode === 0 ? stdout : undefined;
  }

  async #line(...args: string[]): Promise<string | undefined> {
    return (await this.ask(...args))?.trim() || undefined;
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

  async #branches(): Promise<Branch[]> {
    const run = [
      "git",
      "for-each-ref",
      "--format=%(HEAD)%(objectname) %(refname)",
      "refs/heads",
      "refs/remotes",
    ];
    const { exitCode, stdout, stderr } = await capture({ run, cwd: this.root }, this.site);
    if (exitCode !== 0)
      throw new CLIError("NO_COMMIT", `git failed: ${oneLine(stderr)}`, { retry: "git status" });
    const rows = [...stdout.matchAll(/^([* ])(\w+) (.+)$/gm)];
    return rows.map(([, mark, commit = "", ref = ""]) => ({ isCurrent: mark === "*", ref, commit }));
  }

  /** The latest pushed commit of a branch, by default the current one. Undefined if no branch is checked out. */
  async #latestOn(typed: string | undefined): Promise<string | undefined> {
    const [remote, branches] = await Promise.all([this.#remote(), this.#branches()]);
    const name = typed ?? branches.find(({ isCurrent }) => isCurrent)?.ref.replace("refs/heads/", "");
    if (name === undefined) return undefined;
    const at = (wanted: string) => branches.find(({ ref }) => ref === wanted)?.commit;
    const local = at(`refs/heads/${name}`);
    // Not the upstream: a new branch often tracks main, which is not what was pushed from it.
    const commit = remote ? at(`refs/remotes/${remote}/${name}`) : local;
    if (commit) return commit;
    if (!local || !remote)
      throw new CLIError("NOT_FOUND", `There is no branch '${name}'.`, { retry: "git branch --all" });
    const message = `The branch '${name}' has not been pushed to ${remote}. Push it, or name a local commit with --commit.`;
    throw new CLIError("NOT_PUSHED", message, { retry: shellLine(["git", "push", "-u", remote, name]) });
  }

  #commitOf(name: string): Promise<string | undefined> {
    return this.#line("rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`);
  }

  async #isOn(branch: string, commit: string): Promise<boolean> {
    const latest = (await this.#latestOn(branch)) ?? "";
    return this.isAncestor(commit, latest);
  }

  async isAncestor(commit: string, of: string): Promise<boolean> {
    return (await this.ask("merge-base", "--is-ancestor", commit, of)) !== undefined;
  }

  async has(commit: string): Promise<boolean> {
    return (await this.#commitOf(commit)) !== undefined;
  }

  /** The branch that is checked out, if one is, and its latest commits: as it was pushed, and here. */
  async position(): Promise<{ branch?: string; tips: string[] }> {
    const [remote, branches] = await Promise.all([this.#remote(), this.#branches()]);
    const current = branches.find(({ isCurrent }) => isCurrent);
    const branch = current?.ref.replace("refs/heads/", "");
    const pushed = current && branches.find(({ ref }) => ref === `refs/remotes/${remote}/${branch}`);
    const tips = [pushed?.commit, current?.commit ?? (await this.#commitOf("HEAD"))];
    return { branch, tips: [...new Set(tips.flatMap((tip) => tip ?? []))] };
  }

  /** The branch that a chosen commit is built as: the one that was named, else the current one if it has the commit. */
  async branchOf(commit: string, revision: Revision): Promise<string | undefined> {
    if (revision.branch !== undefined) return revision.branch;
    const { branch, tips } = await this.position();
    for (const tip of tips) if (tip === commit || (await this.isAncestor(commit, tip))) return branch;
    return undefined;
  }

  /** The commits that `to` has and `from` lacks, newest first, a line each. Undefined if this clone lacks either. */
  async between(from: string, to: string, path = "."): Promise<string[] | undefined> {
    const format = ["--no-show-signature", "--format=%h %s"];
    const only = ["--", `:(literal)${path}`, NOT_THE_DEPLOYED_FILE];
    const lines = await this.ask("log", ...format, `${from}..${to}`, ...only);
    return lines?.split("\n").filter(Boolean);
  }

  /** A file's text on the remote's default branch and on its copy of the current one, as last fetched. */
  async pushedCopies(file: string): Promise<string[]> {
    const [remote, { branch }] = await Promise.all([this.#remote(), this.position()]);
    const names = remote ? [...new Set([branch ?? "HEAD", "HEAD", "main", "master"])] : [];
    const read = (name: string) =>
      this.ask("cat-file", "blob", `refs/remotes/${remote}/${name}:${this.pathOf(file)}`);
    return (await Promise.all(names.map(read))).flatMap((text) => text ?? []);
  }

  /** The commit that was named, else the branch's latest pushed one. Without a remote, its latest local one. */
  async choose({ commit, branch }: Revision): Promise<string> {
    if (commit === undefined) {
      const latest = (await this.#latestOn(branch)) ?? (await this.#commitOf("HEAD"));
      if (latest) return latest;
      throw new CLIError("NO_COMMIT", `Nothing has been committed yet. ${FROM_A_COMMIT}`, {
        retry: "git status",
      });
    }
    const found = await this.#commitOf(commit);
    if (found && (branch === undefined || (await this.#isOn(branch, found)))) return found;
    const message = `There is no commit '${commit}' ${branch === undefined ? `in ${this.root}` : `on ${branch}`}.`;
    throw new CLIError("NOT_FOUND", message, { retry: "git log --oneline -10" });
  }

  async #countLeftOut(commit: string, revision: Revision, tip: string, paths: string[]) {
    const only = ["--", ...paths, NOT_THE_DEPLOYED_FILE];
    const status = ["--no-optional-locks", "status", "--porcelain", "--ignore-submodules", ...only];
    // Whoever names a commit means to leave out the pushed ones that follow it.
    const known = revision.commit === undefined ? [commit] : [commit, "--remotes"];
    const [changes, later] = await Promise.all([
      tip === "HEAD" ? inertGit(status, { ...this.site, cwd: this.root }) : "",
      this.#line("rev-list", "--count", tip, "--not", ...known, ...only),
    ]);
    const counts = [
      [changes ? changes.split("\n").length : 0, "uncommitted change"],
      [Number(later ?? 0), "unpushed commit"],
    ] as const;
    return counts.filter(([count]) => count > 0).map(([count, noun]) => plural(count, noun));
  }

  /** Says what work the commit lacks under `path` and, for a step that can use any file, elsewhere. */
  async leftOut(commit: string, revision: Revision, path: string, usesAnyFile: boolean): Promise<string[]> {
    const { branch } = revision;
    const isCurrent = branch === undefined || branch === (await this.position()).branch;
    const tip = isCurrent ? "HEAD" : `refs/heads/${branch}`;
    const [inside, outside] = await Promise.all([
      this.#countLeftOut(commit, revision, tip, [`:(literal)${path}`]),
      usesAnyFile && path !== "."
        ? this.#countLeftOut(commit, revision, tip, [".", `:(exclude,literal)${path}`])
        : [],
    ]);
    return [
      ...inside.map((work) => `${shortCommit(commit)} leaves out ${work} in ${path}.`),
      ...outside.map((work) => `${shortCommit(commit)} leaves out ${work} outside ${path}.`),
    ];
  }
}
