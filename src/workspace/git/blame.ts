import { GitError, GitOptions, notImplemented } from "./call.ts";
import { contentOf, NO_ID, type Version, versionsIn } from "./changes.ts";
import { formatDate } from "./dates.ts";
import { editsBetween, withoutSpace } from "./edits.ts";
import { CommitQueue, changeTo, onlyPath } from "./history.ts";
import { linesOf } from "./patch.ts";
import { fromTop } from "./paths.ts";
import { readMailmap } from "./pretty.ts";
import type { LoggedCommit, Repository } from "./repository.ts";
import { Worktree } from "./worktree.ts";

/** A line of the file, and its place in the version that is being looked at. Both count from 0. */
interface Line {
  final: number;
  at: number;
}

interface Suspect {
  commit: LoggedCommit;
  version: Version;
  lines: Line[];
}

/** Passes each line back through history, as far as the commit that brought it. */
class Blame {
  readonly #queue = new CommitQueue();
  readonly #waiting = new Map<string, Suspect[]>();

  constructor(
    readonly repository: Repository,
    readonly keyOf: typeof withoutSpace | undefined,
  ) {}

  suspect(suspect: Suspect): void {
    const others = this.#waiting.get(suspect.commit.id);
    if (suspect.lines.length === 0) return;
    if (!others) this.#queue.add(suspect.commit);
    const same = others?.find(({ version }) => version.path === suspect.version.path);
    if (same) same.lines = same.lines.concat(suspect.lines);
    else this.#waiting.set(suspect.commit.id, [...(others ?? []), suspect]);
  }

  /** Hands on the lines that an earlier version has too, and gives the rest. */
  async passOn(lines: Line[], version: Version, commit: LoggedCommit, earlier: Version): Promise<Line[]> {
    const [before = [], after = []] = await Promise.all(
      [earlier, version].map(async (each) => linesOf(await contentOf(this.repository, each))),
    );
    const edits = editsBetween(before, after, this.keyOf);
    const [passed, kept]: [Line[], Line[]] = [[], []];
    for (const line of lines) {
      const { to = 0, end = 0 } = edits.findLast(({ start }) => start <= line.at) ?? {};
      if (line.at < end) kept.push(line);
      else passed.push({ ...line, at: line.at - end + to });
    }
    this.suspect({ commit, version: earlier, lines: passed });
    return kept;
  }

  async *culprits(): AsyncGenerator<Suspect> {
    for (let commit = this.#queue.take(); commit; commit = this.#queue.take()) {
      const suspects = this.#waiting.get(commit.id) ?? [];
      this.#waiting.delete(commit.id);
      for (const suspect of suspects) yield { ...suspect, lines: await this.#ownLines(suspect) };
    }
  }

  async #ownLines({ commit, version, lines }: Suspect): Promise<Line[]> {
    const sources: { parent: LoggedCommit; earlier: Version }[] = [];
    for (const id of commit.parents) {
      const parent = await this.repository.commit(id);
      const change = await changeTo(this.repository, commit, version.path, id);
      const earlier = change ? change.before : version;
      if (earlier?.id === version.id) {
        this.suspect({ commit: parent, version: earlier, lines });
        return [];
      }
      if (earlier) sources.push({ parent, earlier });
    }
    let own = lines;
    for (const { parent, earlier } of sources) own = await this.passOn(own, version, parent, earlier);
    return own;
  }
}

/** The lines that the `-L` options choose, counted from 0. */
function chosenLines(ranges: string[], count: number, path: string): number[] {
  const spans = ranges.map((range) => {
    const [whole, first, sign, last] = /^([1-9]\d*)?(?:,(?:([+-])?([1-9]\d*))?)?$/.exec(range) ?? [];
    if (!whole) throw notImplemented(`the range '${range}'`);
    const start = Number(first ?? 1);
    if (start > count) throw new GitError(`file ${path} has only ${count} lines`);
    const end = sign ? start + Number(`${sign}1`) * (Number(last) - 1) : Number(last ?? count);
    return { start: Math.min(start, end) - 1, end: Math.max(start, end) };
  });
  const all = Array.from({ length: count }, (_, at) => at);
  return all.filter((at) => spans.length === 0 || spans.some(({ start, end }) => at >= start && at < end));
}

function uncommitted(head: LoggedCommit): LoggedCommit {
  const author = {
    name: "Not Committed Yet",
    email: "not.committed.yet",
    timestamp: Math.floor(Date.now() / 1000),
    timezone: "+0000",
  };
  return { ...head, id: NO_ID, parents: [head.id], author };
}

async function printBlame(
  repository: Repository,
  options: GitOptions,
  path: string,
  texts: string[],
  culprits: Suspect[],
) {
  const mailmap = await readMailmap(repository);
  const rows = [];
  let idLength = 0;
  for (const { commit, version, lines } of culprits) {
    const author = mailmap(commit.author);
    const who = options.has("e") ? `<${author.email}>` : author.name;
    const id = commit.parents.length === 0 ? `^${commit.id}` : commit.id;
    idLength = Math.max(idLength, options.has("l") ? 40 : (await repository.shortId(commit.id)).length + 1);
    for (const { final } of lines)
      rows.push({
        final,
        id,
        who,
        file: version.path,
        when: formatDate(author, options.get("date") ?? "iso"),
      });
  }
  rows.sort((a, b) => a.final - b.final);
  const widest = (words: string[]) => words.reduce((width, word) => Math.max(width, word.length), 0);
  const fileWidth = rows.some(({ file }) => file !== path) ? widest(rows.map(({ file }) => file)) : 0;
  const [whoWidth, whenWidth] = [widest(rows.map(({ who }) => who)), widest(rows.map(({ when }) => when))];
  const numberWidth = String((rows.at(-1)?.final ?? 0) + 1).length;
  const printed = rows.flatMap(({ final, id, who, file, when }) => {
    const fields = [
      id.slice(0, idLength),
      fileWidth && file.padEnd(fileWidth),
      !options.has("s") && `(${who.padEnd(whoWidth)} ${when.padEnd(whenWidth)}`,
      `${String(final + 1).padStart(numberWidth)}) `,
    ];
    return [
      Buffer.from(fields.filter(Boolean).join(" ")),
      Buffer.from(texts[final]?.replace(/\n?$/, "\n") ?? "", "latin1"),
    ];
  });
  await repository.call.print(Buffer.concat(printed));
}

export async function blame(repository: Repository, args: readonly string[]): Promise<number> {
  const options = new GitOptions(args, "L= l s e|show-email w date=");
  const words = [...options.operands, ...(options.paths ?? [])];
  // The revision may also follow the file.
  if (!options.paths && words.length === 2 && (await repository.find(words[1] ?? "").catch(() => undefined)))
    words.reverse();
  const [typed, revision, ...others] = words.reverse();
  if (!typed || others.length > 0) throw new GitError("usage: git blame [REVISION] [--] FILE", 129);
  if (revision?.includes("..") || repository.config.has("blame.ignorerevsfile"))
    throw notImplemented("blame within a range, or with ignored revisions,");
  const path = fromTop(repository, typed);
  if (!(await repository.mayShow(path))) return 0;
  const pathspec = onlyPath(repository, path);
  const commit = await repository.commitNamed(revision ?? "HEAD");
  const committed = (await versionsIn(repository, commit.tree, pathspec)).get(path);
  const version = revision
    ? committed
    : (await (await Worktree.open(repository)).current(pathspec)).get(path);
  if (!version) throw new GitError(`no such path '${path}' in ${revision ?? "HEAD"}`);
  const texts = linesOf(await contentOf(repository, version));
  const all = chosenLines(options.all("L"), texts.length, path).map((at) => ({ final: at, at }));
  const search = new Blame(repository, options.has("w") ? withoutSpace : undefined);
  const lines = committed ? await search.passOn(all, version, commit, committed) : all;
  const culprits = [{ commit: uncommitted(commit), version, lines }];
  for await (const culprit of search.culprits()) culprits.push(culprit);
  await printBlame(
    repository,
    options,
    path,
    texts,
    culprits.filter((each) => each.lines.length > 0),
  );
  return 0;
}
