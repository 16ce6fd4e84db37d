// `git log` and `git show`.

import { readTree } from "just-git/repo";
import { RE2JS } from "re2js";
import { messageOf } from "../../core/errors.ts";
import { GitError, GitOptions, notImplemented } from "./call.ts";
import { type Change, contentOf, versionsIn } from "./changes.ts";
import { formatDate, parseDate } from "./dates.ts";
import { changesIn, changeTo, onlyPath, rangeOf, walk } from "./history.ts";
import { ChangePrinter, DIFF_OPTIONS } from "./patch.ts";
import { fromTop, Pathspec, splitOperands } from "./paths.ts";
import { CommitPrinter, commitRefs, PRETTY_OPTIONS } from "./pretty.ts";
import type { LoggedCommit, Repository } from "./repository.ts";
import { Worktree } from "./worktree.ts";

const LOG_OPTIONS = `n|max-count= skip= all reverse first-parent merges no-merges follow since|after= until|before=
  author= committer= grep= S= i|regexp-ignore-case E|extended-regexp F|fixed-strings`;

interface LogEntry {
  commit: LoggedCommit;
  changes: Change[];
}

/** Prints commits with their changes, and what git puts between them. */
class EntryPrinter {
  readonly commits: CommitPrinter;
  readonly changes: ChangePrinter;
  #hasPrinted = false;

  constructor(
    readonly repository: Repository,
    readonly options: GitOptions,
    isPatchUsual: boolean,
  ) {
    this.commits = new CommitPrinter(repository, options);
    this.changes = new ChangePrinter(repository, options, isPatchUsual);
  }

  /** Prints the heading of a commit, a tag or a tree. */
  async heading(text: string): Promise<void> {
    const { call, store } = this.repository;
    if (
      !this.#hasPrinted &&
      this.commits.preset === "medium" &&
      (await store.refStore.readRef("refs/notes/commits"))
    )
      await call.printError("warning: this shell's git does not show notes\n");
    await call.print((this.#hasPrinted && this.commits.separates ? "\n" : "") + text);
    this.#hasPrinted = true;
  }

  async entry({ commit, changes }: LogEntry, isCombined = false): Promise<void> {
    const { print } = this.repository.call;
    const { preset, template } = this.commits;
    await this.heading(await this.commits.format(commit));
    if (!this.changes.showsAnything || (changes.length === 0 && !isCombined)) return;
    const hasBoth = !isCombined && this.options.has("stat") && this.changes.showsPatch;
    if ((preset !== "oneline" || isCombined) && template) await print(hasBoth ? "---\n" : "\n");
    await this.changes.print(changes);
  }
}

/** Whether a text fits any value of an option. Without `-E`, a pattern is POSIX's basic kind. */
function patternTest(options: GitOptions, key: string): (text: string) => boolean {
  const syntax = options.last("E", "F");
  const patterns = options.all(key).map((typed) => {
    const swapped = typed.replace(/\[\^?\]?[^\]]*\]|\\.|[+?|(){}]/g, (part) =>
      /^\\[+?|(){}]$/.test(part) ? part.slice(1) : part.replace(/^.$/, "\\$&"),
    );
    const source = syntax === "F" ? RE2JS.quote(typed) : (syntax ? typed : swapped).replace(/\\[<>]/g, "\\b");
    try {
      return RE2JS.compile(source, RE2JS.MULTILINE | (options.has("i") ? RE2JS.CASE_INSENSITIVE : 0));
    } catch (error) {
      throw new GitError(`'${typed}': ${messageOf(error)}`);
    }
  });
  return (text) => patterns.length === 0 || patterns.some((pattern) => pattern.matcher(text).find());
}

function commitTest(options: GitOptions, printer: CommitPrinter): (commit: LoggedCommit) => Promise<boolean> {
  const [since = -Infinity, until = Infinity] = ["since", "until"].map((key) =>
    options.all(key).map(parseDate).at(-1),
  );
  const fits = {
    author: patternTest(options, "author"),
    committer: patternTest(options, "committer"),
    message: patternTest(options, "grep"),
  };
  return async (commit) => {
    const { parents, committer, message } = commit;
    if (options.has(parents.length > 1 ? "no-merges" : "merges")) return false;
    for (const role of ["author", "committer"] as const) {
      const { name, email } = await printer.mapped(commit[role]);
      if (!fits[role](`${name} <${email}>`)) return false;
    }
    return committer.timestamp >= since && committer.timestamp <= until && fits.message(message);
  };
}

/** The changes that alter how often a text is in a file. */
async function pickaxe(repository: Repository, changes: Change[], text: string): Promise<Change[]> {
  const kept: Change[] = [];
  for (const change of changes) {
    if (!(await repository.mayShow(change.before?.path ?? change.path, change.path))) continue;
    const [before, after] = await Promise.all(
      [change.before, change.after].map(
        async (side) => String(await contentOf(repository, side)).split(text).length,
      ),
    );
    if (before !== after) kept.push(change);
  }
  return kept;
}

async function* entriesOf(
  repository: Repository,
  options: GitOptions,
  printer: EntryPrinter,
): AsyncGenerator<LogEntry> {
  const { revisions, paths } = await splitOperands(repository, options);
  const pathspec = new Pathspec(repository, paths);
  const range = await rangeOf(repository, revisions.length > 0 || options.has("all") ? revisions : ["HEAD"]);
  if (options.has("all"))
    for (const ref of [...(await commitRefs(repository)), await repository.head()])
      if (ref) range.starts.push(ref.id);
  if (options.has("follow") && paths.length !== 1)
    throw new GitError("--follow requires exactly one pathspec");
  const text = options.get("S");
  if (text !== undefined && options.has("i")) throw notImplemented("-S with -i");
  let [followed] = options.has("follow") ? pathspec.wanted : [];
  const firstParent = options.has("first-parent");
  const isWanted = commitTest(options, printer.commits);
  const needsChanges = Boolean(followed || text) || options.has("diff-filter");
  for await (const commit of walk(repository, {
    ...range,
    firstParent,
    pathspec: followed ? undefined : pathspec,
  })) {
    if (!(await isWanted(commit))) continue;
    let changes: Change[] = [];
    const isCompared =
      (commit.parents.length < 2 || firstParent) && (needsChanges || printer.changes.showsAnything);
    if (isCompared && followed) {
      const change = await changeTo(repository, commit, followed);
      followed = change?.before?.path ?? followed;
      changes = change ? [change] : [];
    } else if (isCompared) changes = await changesIn(repository, commit, pathspec);
    changes = await printer.changes.select(changes);
    if (text) changes = await pickaxe(repository, changes, text);
    if (changes.length > 0 || !needsChanges) yield { commit, changes };
  }
}

export async function log(repository: Repository, args: readonly string[]): Promise<number> {
  const options = new GitOptions(args, `${LOG_OPTIONS} ${PRETTY_OPTIONS} ${DIFF_OPTIONS}`);
  const printer = new EntryPrinter(repository, options, false);
  const skip = options.count("skip") ?? 0;
  const end = skip + (options.count("n") ?? Infinity);
  const held: LogEntry[] = [];
  let count = 0;
  for await (const entry of entriesOf(repository, options, printer)) {
    if (count >= skip && count < end)
      await (options.has("reverse") ? held.push(entry) : printer.entry(entry));
    if (++count >= end) break;
  }
  for (const entry of held.reverse()) await printer.entry(entry);
  return 0;
}

async function showCommit(printer: EntryPrinter, commit: LoggedCommit, pathspec: Pathspec): Promise<void> {
  const { repository } = printer;
  const changes = await changesIn(repository, commit, pathspec);
  if (pathspec.isLimited && changes.length === 0) return;
  if (commit.parents.length < 2 || printer.options.has("first-parent"))
    return printer.entry({ commit, changes: await printer.changes.select(changes) });
  if (!printer.changes.showsPatch && !printer.changes.showsNames)
    return printer.entry({ commit, changes: await printer.changes.select(changes) }, true);
  let combined = changes.map(({ path }) => path);
  for (const parent of commit.parents.slice(1)) {
    const paths = new Set((await changesIn(repository, commit, pathspec, parent)).map(({ path }) => path));
    combined = combined.filter((path) => paths.has(path));
  }
  await printer.entry({ commit, changes: [] }, true);
  if (combined.length > 0 || printer.changes.showsStats)
    throw notImplemented("a merge's combined diff, unlike --first-parent,");
}

/** `REVISION:PATH`, or `:PATH` for the index. */
async function showPath(printer: EntryPrinter, word: string): Promise<void> {
  const { repository } = printer;
  const [, revision, typed = ""] = /^([^:]*):(.*)$/s.exec(word) ?? [];
  const path = /^\.\.?(\/|$)/.test(typed) ? fromTop(repository, typed) : typed.replace(/\/$/, "");
  const tree = revision ? (await repository.commitNamed(revision)).tree : undefined;
  const pathspec = onlyPath(repository, path);
  const versions = tree
    ? await versionsIn(repository, tree, pathspec)
    : (await Worktree.open(repository)).staged(pathspec);
  if (versions.has(path)) {
    if (await repository.mayShow(path))
      await repository.call.print(await contentOf(repository, versions.get(path)));
    return;
  }
  let folder = tree;
  for (const part of path.split("/").filter(Boolean))
    folder = folder && (await readTree(repository.store, folder)).find(({ name }) => name === part)?.hash;
  if (!folder)
    throw new GitError(`path '${path}' does not exist in ${revision ? `'${revision}'` : "the index"}`);
  const names = (await readTree(repository.store, folder)).map(
    ({ name, mode }) => `${name}${/^0?4/.test(mode) ? "/" : ""}\n`,
  );
  await printer.heading(`tree ${word}\n\n${names.join("")}`);
}

function tagText(content: string, { commits, options }: EntryPrinter): string {
  const [, name, email, timestamp, timezone = ""] = /^tagger (.*) <(.*)> (\d+) (\S+)$/m.exec(content) ?? [];
  const date =
    commits.preset === "medium" &&
    name &&
    `Date:   ${formatDate({ timestamp: Number(timestamp), timezone }, options.get("date"))}\n`;
  const tagger =
    name && commits.preset && commits.preset !== "oneline" ? `Tagger: ${name} <${email}>\n${date || ""}` : "";
  return `${/^tag .*\n/m.exec(content)?.[0]}${tagger}${content.slice(content.indexOf("\n\n") + 1)}`;
}

export async function show(repository: Repository, args: readonly string[]): Promise<number> {
  const options = new GitOptions(
    args.map((word) => (word === "--quiet" ? "-s" : word)),
    `first-parent ${PRETTY_OPTIONS} ${DIFF_OPTIONS}`,
  );
  const printer = new EntryPrinter(repository, options, true);
  const isObjects = options.operands.every((word) => word.includes(":")) && !options.paths;
  const { revisions, paths } = isObjects
    ? { revisions: options.operands, paths: [] }
    : await splitOperands(repository, options);
  const pathspec = new Pathspec(repository, paths);
  for (const revision of revisions.length > 0 ? revisions : ["HEAD"]) {
    if (revision.includes(":")) {
      await showPath(printer, revision);
      continue;
    }
    if (/\.\.|^\^/.test(revision)) throw notImplemented("showing a range, unlike 'git log -p',");
    const id = await repository.find(revision);
    const { type = "commit", content = "" } = id ? await repository.object(id) : {};
    // Without a path, no rule could say whether it may be read.
    if (type === "blob" || type === "tree")
      throw notImplemented(`showing a ${type} by its id, unlike REVISION:PATH,`);
    if (type === "tag") await printer.heading(tagText(String(content), printer));
    await showCommit(printer, await repository.commitNamed(revision), pathspec);
  }
  return 0;
}
