// The commands that only print names: of revisions, branches and files.

import { join, relative } from "node:path";
import { isInside } from "../../core/folders.ts";
import { own } from "../../core/formats/json.ts";
import { GitError, GitOptions, notImplemented } from "./call.ts";
import { comparePaths, Pathspec, quotePath } from "./paths.ts";
import { type Repository, textAt } from "./repository.ts";
import { Worktree } from "./worktree.ts";

const lines = (texts: string[], ending = "\n") => texts.map((text) => text + ending).join("");

/** What `rev-parse` tells of the checkout, by the option that asks. */
function placesOf({ folders, prefix }: Repository): Record<string, string> {
  return {
    "show-toplevel": folders.top,
    "show-prefix": prefix && `${prefix}/`,
    "git-dir": !prefix && folders.own === join(folders.top, ".git") ? ".git" : folders.own,
    "is-inside-work-tree": "true",
  };
}

/** Undefined if there is no such revision. */
async function parsedName(repository: Repository, revision: string, options: GitOptions) {
  // With a file's id, its content could be guessed by one who may not read it.
  if (/^\^|\.\.|:/.test(revision)) throw notImplemented(`parsing '${revision}'`);
  const id = await repository.find(revision);
  if (!id) return undefined;
  if (!options.has("abbrev-ref")) return options.has("short") ? repository.shortId(id) : id;
  if (revision !== "HEAD") throw notImplemented(`--abbrev-ref of '${revision}'`);
  return (await repository.branch()) ?? "HEAD";
}

export async function revParse(repository: Repository, args: readonly string[]): Promise<number> {
  const places = placesOf(repository);
  const options = new GitOptions(args, `${Object.keys(places).join(" ")} short abbrev-ref verify q|quiet`);
  const { operands, given } = options;
  if (options.paths || operands.some((operand, index) => operand !== args[given.length + index]))
    throw notImplemented("an option or a path after a revision");
  if (isInside(repository.call.cwd, repository.folders.own)) throw notImplemented("rev-parse inside .git");
  const names = await Promise.all(operands.map((revision) => parsedName(repository, revision, options)));
  if (options.has("verify", "short") && (names.length !== 1 || !names[0])) {
    if (options.has("q")) return 1;
    throw new GitError("Needed a single revision");
  }
  const unknown = operands.find((_, index) => !names[index]);
  if (unknown !== undefined) throw new GitError(`ambiguous argument '${unknown}': unknown revision`);
  const answers = given.flatMap(([key]) => own(places, key) ?? []);
  await repository.call.print(lines([...answers, ...names.flatMap((name) => name ?? [])]));
  return 0;
}

/** The branches that any of the repository's checkouts is on, as whole ref names. */
async function checkedOut({ call: { files }, folders: { common } }: Repository): Promise<string[]> {
  const linked = join(common, "worktrees");
  const entries = (await files.stat(linked)) ? await files.list(linked) : [];
  const folders = [common, ...entries.map(({ name }) => join(linked, name))];
  const heads = await Promise.all(folders.map((folder) => textAt(files, join(folder, "HEAD"))));
  return heads.flatMap((head) => /^ref: (.*)/.exec(head ?? "")?.[1] ?? []);
}

async function refsUnder({ store }: Repository, folder: string): Promise<string[]> {
  return (await store.refStore.listRefs(folder)).map(({ name }) => name).sort(comparePaths);
}

async function localBranches(repository: Repository): Promise<string[]> {
  const current = await repository.branch();
  if (!current) throw notImplemented("listing branches while HEAD is detached");
  const inUse = await checkedOut(repository);
  return (await refsUnder(repository, "refs/heads")).map((ref) => {
    const name = relative("refs/heads", ref);
    if (name === current) return `* ${name}`;
    return `${inUse.includes(ref) ? "+" : " "} ${name}`;
  });
}

/** Each is named from the folder `base` on. */
async function remoteBranches(repository: Repository, base: string): Promise<string[]> {
  const rows = (await refsUnder(repository, "refs/remotes")).map(async (ref) => {
    const stored = await repository.store.refStore.readRef(ref);
    const target = stored?.type === "symbolic" ? ` -> ${relative("refs/remotes", stored.target)}` : "";
    return `  ${relative(base, ref)}${target}`;
  });
  return Promise.all(rows);
}

export async function branch(repository: Repository, args: readonly string[]): Promise<number> {
  const options = new GitOptions(args, "show-current l|list a|all r|remotes");
  if (options.operands.length > 0 || options.paths) throw notImplemented("making or matching a branch");
  if (options.has("show-current")) {
    const current = await repository.branch();
    await repository.call.print(current ? `${current}\n` : "");
    return 0;
  }
  const scope = options.last("a", "r");
  const local = scope === "r" ? [] : await localBranches(repository);
  const remote = scope ? await remoteBranches(repository, scope === "a" ? "refs" : "refs/remotes") : [];
  await repository.call.print(lines([...local, ...remote]));
  return 0;
}

export async function lsFiles(repository: Repository, args: readonly string[]): Promise<number> {
  const options = new GitOptions(args, "c|cached o|others exclude-standard z full-name");
  const wantsOthers = options.has("o");
  if (wantsOthers && !options.has("exclude-standard")) throw notImplemented("-o without --exclude-standard");
  const typed = [...options.operands, ...(options.paths ?? [])];
  const pathspec = new Pathspec(repository, typed.length > 0 ? typed : ["."]);
  const worktree = await Worktree.open(repository);
  const others = wantsOthers ? await worktree.untracked(pathspec, true) : [];
  const entries = options.has("c") || !wantsOthers ? worktree.entries : [];
  const tracked = entries.map(({ path }) => path).filter((path) => pathspec.has(path));
  const base = options.has("full-name") ? "/" : `/${repository.prefix}`;
  const paths = [...others, ...tracked].map(
    (path) => relative(base, `/${path}`) + (path.endsWith("/") ? "/" : ""),
  );
  await repository.call.print(
    options.has("z") ? lines(paths, "\0") : lines(paths.map((path) => quotePath(repository, path))),
  );
  return 0;
}
