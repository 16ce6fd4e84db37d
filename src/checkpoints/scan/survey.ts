import { lstatSync, readdirSync, type Stats } from "node:fs";
import { ifReadable } from "../../core/files.ts";
import { IgnoreRules } from "../../core/ignore-rules.ts";
import { DAY_MS } from "../../core/limits.ts";
import { type GitIndex, isTracked, readIndex } from "../git/index-file.ts";
import { Loan, type LoanEntry } from "../git/loan.ts";
import { findRepository } from "../git/repository.ts";
import type { CheckpointItem, SkipReason } from "../item.ts";
import type { CheckpointStore } from "../store.ts";
import type { ScanCache } from "./cache.ts";
import { isRepositoryData } from "./capture.ts";
import { fitLimit, isCovered, type LimitedFolder } from "./limits.ts";
import { hasStamp, newStamps, OWN, setStamp } from "./stamps.ts";

/** The most files and folders that a scan looks at. Every command waits for two scans. */
const MAX_ENTRIES = 250_000;

/** How long an oversized folder is taken to be so still, unless its own entries change. */
const OVERSIZED_FOR_MS = DAY_MS;

/** The git checkout that a folder lies in. */
interface Tracking {
  top: string;
  index(): GitIndex;
  loan?: Loan;
}

export interface Surveyed extends LimitedFolder {
  /** Its path from the root. */
  key: string;
  mode: number;
  ctimeMs: number;
  loan?: Loan;
  /** The files that the loan knows, by their place in `names`. */
  tracked?: (LoanEntry | undefined)[];
  /** How many entries it has at any depth, leaving out closed folders. */
  count: number;
}

/** What a folder takes over from the one above it. */
interface Surroundings {
  rules: IgnoreRules;
  tracking?: Tracking;
  held(): CheckpointItem | undefined;
  /** It is entered only for what git tracks or the session holds. All else in it is left out for this reason. */
  excluded?: "ignored" | "huge";
}

function once<Value>(make: () => Value): () => Value {
  let made: { value: Value } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
}

/** A walk of a project that follows no link. A folder that has not changed is neither listed nor matched again. */
export class Survey {
  /** For the next scan. */
  readonly oversized: ScanCache["oversized"] = new Map();
  readonly loans: Loan[] = [];
  readonly #nowMs = Date.now();
  #seen = 0;

  constructor(
    private readonly store: CheckpointStore,
    private readonly earlier: ScanCache,
  ) {}

  /** Whatever `held` covers is covered again. Throws if the project's folder cannot be read. */
  async walk(held: CheckpointItem | undefined): Promise<Surveyed> {
    const { root } = this.store.scope;
    this.store.pace.progress = () => `${this.#seen.toLocaleString("en")} files found`;
    const top = await this.#visit(root, lstatSync(root), { rules: new IgnoreRules(root), held: () => held });
    if (!top) throw new Error(`${root} cannot be read.`);
    return top;
  }

  /** Closes folders until `top` fits a limit. */
  fit(top: Surveyed, limit: number, ownWeight: (folder: Surveyed) => number): void {
    for (const { key, ctimeMs } of fitLimit(top, this.store, { limit, ownWeight }))
      this.oversized.set(key, { ctimeMs, foundMs: this.#nowMs });
  }

  async #visit(path: string, own: Stats, outer: Surroundings): Promise<Surveyed | undefined> {
    const { pace, scope } = this.store;
    const key = path.slice(scope.root.length);
    const before = this.earlier.folders.get(key);
    const unchanged = before && hasStamp(before.stamps, OWN, own) ? before : undefined;
    const names = unchanged?.names ?? ifReadable(() => readdirSync(path).sort());
    if (!names) return undefined;

    const tracking = names.includes(".git") ? await this.#track(path, !before) : outer.tracking;
    const here = {
      rules: outer.rules.within(path, names),
      tracking,
      held: outer.held,
      excluded: outer.excluded,
    };
    const rulesKey = here.excluded ?? here.rules.key;
    const isMatched = unchanged?.rulesKey === rulesKey;
    const folder: Surveyed = {
      path,
      key,
      mode: own.mode,
      ctimeMs: own.ctimeMs,
      names,
      stamps: unchanged?.stamps ?? newStamps(names.length),
      rulesKey,
      ignored: isMatched ? unchanged.ignored : undefined,
      skipped: undefined,
      folders: new Map(),
      held: outer.held,
      loan: tracking?.loan,
      tracked: tracking?.loan && [],
      count: ownCount({ key, names }),
      isClosed: false,
    };
    if (!unchanged) setStamp(folder.stamps, OWN, own, this.#nowMs);
    for (let index = 0; index < names.length && !folder.isClosed; index++) {
      const child = `${path}/${names[index]}`;
      const stats = ifReadable(() => lstatSync(child));
      if (++this.#seen % 50 === 0 && pace.isDue) await pace.pause();
      if (!stats || !unchanged || !hasStamp(folder.stamps, index, stats)) {
        if (folder.stamps === unchanged?.stamps) folder.stamps = folder.stamps.slice();
        setStamp(folder.stamps, index, stats, this.#nowMs);
      }
      if (!stats) continue;
      if (!isMatched) this.#match(folder, index, child, stats, here);
      const excluded = this.#whyExcluded(folder, index, child, stats, here);
      const why = this.#whySkipped(folder, index, child, excluded, here);
      if (why) folder.skipped = (folder.skipped ?? new Map()).set(index, why);
      else if (stats.isDirectory()) await this.#descend(folder, index, stats, here, excluded);
    }
    // A folder that was closed on the way is walked again, only for what is held.
    if (!folder.isClosed || outer.excluded === "huge") return folder;
    const rest = await this.#visit(path, own, { ...outer, excluded: "huge" });
    return rest && Object.assign(rest, { isClosed: true, count: 0 });
  }

  async #descend(
    folder: Surveyed,
    index: number,
    stats: Stats,
    { rules, tracking }: Surroundings,
    excluded: Surroundings["excluded"],
  ): Promise<void> {
    const name = folder.names[index] as string;
    const held = once(() => this.#heldIn(folder, name));
    const subfolder = await this.#visit(`${folder.path}/${name}`, stats, { rules, tracking, held, excluded });
    if (!subfolder) return;
    folder.folders.set(index, subfolder);
    folder.count += subfolder.count;
    if (folder.count <= MAX_ENTRIES || excluded === "huge") return;
    this.fit(folder, MAX_ENTRIES, ownCount);
    recount(folder);
  }

  /** Only a repository's first scan borrows, since later ones have few files to read. */
  async #track(top: string, isFirst: boolean): Promise<Tracking | undefined> {
    const repository = ifReadable(() => findRepository(top));
    if (!repository) return undefined;
    const index = once(() => readIndex(repository));
    const loan = isFirst ? await Loan.open(this.store, repository, index()) : undefined;
    if (loan) this.loans.push(loan);
    return { top, index, loan };
  }

  /** Notes whether the rules ignore an entry. That is slow, and needless for a file that git is known to track. */
  #match(
    folder: Surveyed,
    index: number,
    path: string,
    stats: Stats,
    { rules, tracking, excluded }: Surroundings,
  ) {
    const entry = stats.isFile()
      ? tracking?.loan?.find(path.slice(tracking.top.length + 1), stats)
      : undefined;
    if (folder.tracked) folder.tracked[index] = entry;
    if (entry || excluded || !rules.ignores(path, stats.isDirectory())) return;
    folder.ignored = (folder.ignored ?? new Set()).add(index);
  }

  #whyExcluded(folder: Surveyed, index: number, path: string, stats: Stats, here: Surroundings) {
    if (stats.isDirectory() && this.#isStillOversized(path.slice(this.store.scope.root.length), stats))
      return "huge";
    return here.excluded ?? (folder.ignored?.has(index) ? "ignored" : undefined);
  }

  #isStillOversized(key: string, { ctimeMs }: Stats): boolean {
    const found = this.earlier.oversized.get(key);
    if (found?.ctimeMs !== ctimeMs || this.#nowMs - found.foundMs > OVERSIZED_FOR_MS) return false;
    this.oversized.set(key, found);
    return true;
  }

  #whySkipped(
    folder: Surveyed,
    index: number,
    path: string,
    excluded: Surroundings["excluded"],
    { tracking }: Surroundings,
  ): SkipReason | undefined {
    const { ownFolders, worktrees } = this.store.scope;
    const name = folder.names[index] as string;
    if (isRepositoryData(name)) return "repository";
    if (ownFolders.includes(path)) return "own";
    if (folder.path === worktrees) return "worktree";
    if (!excluded || isCovered(this.#heldIn(folder, name))) return undefined;
    const isWanted =
      excluded === "ignored" && tracking && isTracked(tracking.index(), path.slice(tracking.top.length + 1));
    return isWanted ? undefined : excluded;
  }

  #heldIn(folder: Surveyed, name: string): CheckpointItem | undefined {
    const held = folder.held();
    return held?.kind === "folder" ? this.store.contents.readFolder(held.hash)?.get(name) : undefined;
  }
}

/** The root's own entries must be looked at in any case. */
const ownCount = ({ key, names }: Pick<Surveyed, "key" | "names">) => (key ? names.length : 0);

function recount(folder: Surveyed): number {
  folder.count = folder.isClosed ? 0 : ownCount(folder);
  if (!folder.isClosed) for (const subfolder of folder.folders.values()) folder.count += recount(subfolder);
  return folder.count;
}
