import type { Stats } from "node:fs";
import type { IndexFile } from "../../core/formats/git-index.ts";
import type { Env } from "../../core/host.ts";
import { NO_OTHER_REPOSITORY, withoutPrograms } from "../../core/process/git.ts";
import type { CheckpointStore } from "../store.ts";
import { gitOutput } from "./borrowed.ts";
import type { GitIndex } from "./index-file.ts";
import type { GitFolders } from "./repository.ts";

/** Fewer files are copied sooner than git is asked about them. */
const MIN_FILES = 200;

/** The files that git may store as other bytes of the same length. A change of line endings shows in the length. */
const CONVERTED = ":(exclude,attr:!filter !working-tree-encoding !ident)";

/** A partial clone would otherwise fetch what it lacks, through a program that its config names. */
const NO_FETCHING: Env = { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" };

async function convertedFiles(top: string, env: Env): Promise<Set<string>> {
  const git = await withoutPrograms(async (args, added) => {
    const site = { cwd: top, env: { ...env, ...NO_OTHER_REPOSITORY, ...NO_FETCHING, ...added } };
    const { output, succeeded } = await gitOutput(args, site);
    if (!succeeded) throw new Error("git failed");
    return output.toString();
  });
  return new Set((await git(["--no-literal-pathspecs", "ls-files", "-z", "--", CONVERTED])).split("\0"));
}

/** A tracked file, by its place in the loan. */
export interface LoanEntry {
  place: number;
  mode: number;
  size: number;
  /** It is just as it was when git read it. */
  isUnchanged: boolean;
}

/** The contents that one repository can lend to a scan, which then need be neither read nor copied. */
export class Loan {
  /** Settles once `lentHash` and `keptHash` can answer. Where git or a link fails, nothing is lent. */
  ready: Promise<void> = Promise.resolve();
  readonly #ids: string[] = [];
  #sizes: number[] = [];
  #converted = new Set<number | undefined>();

  private constructor(private readonly files: IndexFile[]) {}

  /** Git is asked while the scan goes on. Undefined if the repository is not worth asking. */
  static async open(
    store: CheckpointStore,
    repository: GitFolders,
    index: GitIndex,
  ): Promise<Loan | undefined> {
    const count = index.files.reduce((sum, file) => sum + file.count, 0);
    if (!index.usesSha1 || count < MIN_FILES) return undefined;
    const loan = new Loan(index.files);
    const converted = convertedFiles(repository.top, store.scope.env).catch(() => undefined);
    for (const file of index.files) {
      for (let entry = 0; entry < file.count; entry++) {
        loan.#ids.push(file.idOf(entry));
        if (entry % 1000 === 0 && store.pace.isDue) await store.pace.pause();
      }
    }
    try {
      await store.borrowed.link(repository, () => new Set(loan.#ids), store.pace);
    } catch {
      // The data folder is on another disk, or the objects are another user's.
      return loan;
    }
    loan.ready = Promise.all([store.borrowed.sizesOf(loan.#ids), converted])
      .then(([sizes, paths]) => {
        if (!paths) return;
        loan.#converted = new Set([...paths].map((path) => loan.#locate(path)?.place));
        loan.#sizes = sizes;
      })
      .catch(() => {});
    return loan;
  }

  /** Undefined for a file that git does not track. `path` is from the checkout's top. */
  find(path: string, stats: Stats): LoanEntry | undefined {
    const found = this.#locate(path);
    if (!found) return undefined;
    const { file, entry, place } = found;
    return { place, mode: stats.mode, size: stats.size, isUnchanged: file.isUnchanged(entry, stats) };
  }

  /** The name of a file's content, if the borrowed object has exactly its bytes. */
  lentHash({ place, size, isUnchanged }: LoanEntry): string | undefined {
    const isExact = isUnchanged && this.#sizes[place] === size && !this.#converted.has(place);
    return isExact ? this.#ids[place] : undefined;
  }

  /** The name of what git has for a file, if that is borrowed and as long. Reading the file may show that it is the same. */
  keptHash({ place, size }: LoanEntry): string | undefined {
    return this.#sizes[place] === size ? this.#ids[place] : undefined;
  }

  /** A split index has two files, whose entries are numbered in a row. */
  #locate(path: string): { file: IndexFile; entry: number; place: number } | undefined {
    let start = 0;
    for (const file of this.files) {
      const entry = file.find(path);
      if (entry !== undefined) return { file, entry, place: start + entry };
      start += file.count;
    }
    return undefined;
  }
}
