import { dirname, join } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { entryAt } from "../../core/files.ts";
import { isInside } from "../../core/folders.ts";
import type { Env } from "../../core/host.ts";
import type { Confinement } from "./confinement.ts";
import { sharedGitFolder } from "./git-routes.ts";
import { fileHazard, type Hazard } from "./new-repository.ts";
import { Repositories } from "./repositories.ts";
import { type Findings, MAX_FOLDERS, Tree } from "./tree.ts";
import { type View, viewOf } from "./view.ts";

/** A project of no more folders than this is searched before and after every line. */
const SMALL_PROJECT = 60;
/** A larger one is searched only so often that the searches take this share of the time. */
const SEARCH_SHARE = 0.05;
/** The file system's clock lags the system's by up to a tick. */
const CLOCK_TICK_MS = 10;

const isWithin = (path: string, folders: readonly string[]) =>
  folders.some((folder) => isInside(path, folder));

export interface Occasion {
  /** Whatever is new since the last review is then a line's doing. */
  isAfterLine?: boolean;
  /** Searches the project however large it is. */
  isThorough?: boolean;
}

/** Decides what commands see of the files as those change, and undoes what no mount can prevent. */
export class Guard {
  readonly writable: string[];
  /** The guarded paths that a person has opened. */
  readonly #opened: string[] = [];
  readonly #tree: Tree;
  readonly #repositories: Repositories;
  /** What the rules cover outside the writable folders, which is looked for once. */
  #elsewhere: Findings | undefined;
  #found: Findings | undefined;
  #nextSearchMs = 0;
  /** When lines ran. The last has no end while any is running. */
  readonly #spans: { fromMs: number; toMs: number }[] = [];
  #running = 0;
  /** Paths that commands must not make. */
  #missing: string[] = [];
  /** The hazards that were left as they are. */
  readonly #reported = new Set<string>();

  constructor(
    readonly confinement: Confinement,
    readonly temp: string,
    env: Env,
    readonly warn: (message: string) => void,
  ) {
    const shared = sharedGitFolder(confinement.project);
    this.writable = [...confinement.writable, ...(shared ? [shared] : [])];
    this.#tree = new Tree(confinement);
    this.#repositories = new Repositories({
      env,
      isInReach: (path) => isWithin(path, [...this.writable, temp]),
      isFromLine: (path) => this.#isFromLine(path),
    });
  }

  /** Whether not even a person's yes opens this path to commands. */
  isSealed(path: string): boolean {
    const { sealed, emptied, unreadable, unwritable } = this.confinement;
    const isDenied = unreadable.covers(path) || unwritable.covers(path);
    return isDenied || isWithin(path, [...sealed, ...emptied, ...this.#repositories.routes]);
  }

  /** Lets commands write a path from now on. */
  async open(path: string): Promise<void> {
    this.#opened.push(path);
    if (isWithin(path, this.writable)) return;
    this.writable.push(path);
    // The repositories in it are the user's, however lately they changed.
    await this.#search(true);
  }

  /** `copies` are the sandbox's own, and need no guarding. */
  view(copies: string[], alsoHidden: string[]): View {
    const { guarded, sealed, emptied, shown, unreadable, unwritable } = this.confinement;
    const exists = (path: string) => entryAt(path) !== undefined;
    const found = (kind: "unreadable" | "unwritable") =>
      [this.#found, this.#elsewhere].flatMap((findings) => findings?.[kind] ?? []);
    const closed = [...sealed, ...this.#repositories.routes, ...unwritable.literal, ...found("unwritable")];
    const reachable = [...this.writable, this.temp, ...copies];
    return viewOf({
      writable: reachable.filter(exists),
      readOnly: [
        ...guarded().filter((path) => !isWithin(path, this.#opened)),
        ...closed.filter((path) => isWithin(path, reachable)).filter(exists),
        ...this.writable.filter(unwritable.covers),
        // It holds the masks.
        dirname(this.temp),
      ],
      emptied: emptied.filter(exists),
      shown: shown.filter(exists),
      hidden: [...unreadable.literal, ...found("unreadable"), ...alsoHidden].filter(exists),
    });
  }

  /** Brings the guard up to date, and undoes what lines have done. Resolves to what the model should be told. */
  async review({ isAfterLine, isThorough }: Occasion): Promise<string[]> {
    const isFirst = this.#found === undefined;
    // Left in place, such a file would lead the search to another repository.
    const notes = await this.#undo(this.#repositories.strayPointers());
    const isDue = isThorough || this.#tree.size <= SMALL_PROJECT || performance.now() >= this.#nextSearchMs;
    if (isDue) await this.#search(isFirst);
    else await this.#repositories.update([join(this.confinement.project, ".git")], false);

    const made = this.#missing.filter(entryAt).map(fileHazard);
    const hazards = [...made, ...(await this.#repositories.hazards())].filter(
      ({ name, stamp }) => !this.#reported.has(`${name} ${stamp}`),
    );
    // What came between two lines may be a job's doing, but may as well be the user's.
    const certain = hazards.filter(({ path }) => isAfterLine || this.#isFromLine(path));
    const doubtful = [
      ...hazards.filter((each) => !certain.includes(each)),
      ...(await this.#repositories.arrivedHazards()),
    ];
    notes.push(...doubtful.map((hazard) => this.#report(hazard)));
    notes.push(...(await this.#undo(certain)));
    const { sealed, emptied, unwritable } = this.confinement;
    const closed = [...sealed, ...emptied, ...unwritable.literal, ...this.#repositories.routes];
    this.#missing = closed.filter((path) => isWithin(path, this.writable) && !entryAt(path));
    return notes;
  }

  /** Runs a line, and remembers when. */
  async during<Result>(line: () => Promise<Result>): Promise<Result> {
    if (this.#running++ === 0) this.#spans.push({ fromMs: Date.now() - CLOCK_TICK_MS, toMs: Infinity });
    try {
      return await line();
    } finally {
      const span = this.#spans.at(-1);
      if (--this.#running === 0 && span) span.toMs = Date.now() + 1;
    }
  }

  #isFromLine(path: string): boolean {
    const changedMs = entryAt(path)?.ctimeMs ?? 0;
    return this.#spans.some(({ fromMs, toMs }) => fromMs <= changedMs && changedMs <= toMs);
  }

  async #search(isFirst: boolean): Promise<void> {
    const { unreadable, project } = this.confinement;
    const startMs = performance.now();
    const outside = unreadable.searched.filter((folder) => !isWithin(folder, this.writable));
    this.#elsewhere ??= new Tree(this.confinement).search(outside);
    const wasWhole = this.#tree.size < MAX_FOLDERS;
    this.#found = this.#tree.search(this.writable);
    if (wasWhole && this.#tree.size >= MAX_FOLDERS)
      this.warn(
        `The sandbox looks for repositories and denied files in only ${MAX_FOLDERS} of the folders in ${project}.`,
      );
    // The first reads every folder, so it says nothing of what the next will cost.
    if (!isFirst) this.#nextSearchMs = startMs + (performance.now() - startMs) / SEARCH_SHARE;
    await this.#repositories.update(this.#found.repositories, isFirst);
  }

  async #undo(hazards: Hazard[]): Promise<string[]> {
    const notes: string[] = [];
    for (const { name, undo } of hazards) {
      const fate = await undo().catch((error) => `could not be undone (${messageOf(error)})`);
      notes.push(`A command made ${name}, which could take effect outside the sandbox. It ${fate}.`);
    }
    for (const note of notes) this.warn(note);
    return notes;
  }

  #report({ name, stamp }: Hazard): string {
    const note = `${name} is new, and could take effect outside the sandbox. If no person made it, remove it.`;
    this.#reported.add(`${name} ${stamp}`);
    this.warn(note);
    return note;
  }
}
