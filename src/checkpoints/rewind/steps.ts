import { lstatSync } from "node:fs";
import { dirname } from "node:path";
import { entryAt, ifExists, readableNames } from "../../core/files.ts";
import { ancestors, isInside } from "../../core/folders.ts";
import { byPath, isFolder, nameOf } from "../compare.ts";
import { contentOf, isSame, type PathChange, SKIP_REASONS } from "../item.ts";
import { namesakeAt } from "../spellings.ts";
import type { CheckpointStore } from "../store.ts";
import { findOnlyCopies, type OnlyCopy } from "./only-copies.ts";
import { type PathCourse, wholeChange } from "./targets.ts";
import type { Period } from "./timeline.ts";

const NEW_FOLDER = { kind: "folder", mode: 0o755, hash: "" } as const;

export interface Remark {
  path: string;
  reason: string;
}

/** Makes both sides of each change readable, where only git had them. */
export function fetchContents({ borrowed, contents }: CheckpointStore, changes: PathChange[]): Promise<void> {
  const hashes = changes.flatMap(({ from, to }) => [contentOf(from), contentOf(to)]);
  return borrowed.fetch(
    hashes.filter((hash) => hash !== undefined),
    contents,
  );
}

/** A rewind must be undoable, so it also leaves alone what it has no copy of now. */
function whyNoCopy({ from, to }: PathChange, { contents }: CheckpointStore): string | undefined {
  if (from?.kind === "skipped") return SKIP_REASONS[from.why];
  if (to?.kind === "skipped") return SKIP_REASONS[to.why];
  if (from?.kind === "file" && !contents.read(from.hash)) return "its stored copy is missing or damaged";
  return undefined;
}

/** The steps of a rewind, as they are narrowed down, and why each of the others was left out. */
export class Steps {
  readonly byPath = new Map<string, PathChange>();
  readonly conflicts = new Map<string, string>();
  readonly unrestorable = new Map<string, string>();
  /** Only others changed these. */
  readonly kept: PathChange[] = [];

  constructor(
    private readonly store: CheckpointStore,
    private readonly courses: ReadonlyMap<string, PathCourse>,
    private readonly isForced: boolean,
  ) {}

  get inOrder(): PathChange[] {
    return [...this.byPath.values()].sort(byPath);
  }

  /** Takes a path back as far as it can go. */
  add(course: PathCourse): void {
    const { path, conflict, noCopy } = course;
    if (isInside(path, this.store.scope.worktrees)) return this.leave(course);
    const whole = wholeChange(course);
    const step = this.isForced && !noCopy ? whole : { ...whole, from: course.target };
    const [hasChanged, isStep] = [!isSame(whole.from, whole.to), !isSame(step.from, step.to)];
    if (isStep) this.byPath.set(path, step);
    if (noCopy && hasChanged) this.unrestorable.set(path, noCopy);
    if (conflict && (hasChanged || isStep) && !(isFolder(whole) && isFolder(step)))
      this.conflicts.set(path, conflict);
  }

  /** Leaves a path as it is. */
  leave(course: PathCourse): void {
    const { path, original, now } = course;
    const { worktrees } = this.store.scope;
    if (isSame(original, now)) return;
    // Belay made the folders around the worktrees, and the file that keeps them out of git.
    if (!isInside(path, worktrees) && !isInside(worktrees, path)) this.kept.push(wholeChange(course));
    else if (dirname(path) === worktrees && !path.endsWith("/.gitignore"))
      this.unrestorable.set(path, SKIP_REASONS.worktree);
  }

  /** Leaves out the steps that cannot be taken, or that could lose something. */
  async narrow(periods: Period[]): Promise<void> {
    await this.#dropUncopied();
    // A step that is left out can be what made another safe.
    for (let isSettled = false; !isSettled; ) {
      this.#dropObstructed();
      const losing = this.#findLosing(periods);
      for (const { path, reason } of losing) {
        this.conflicts.set(path, reason);
        if (!this.isForced) this.byPath.delete(path);
      }
      isSettled = this.isForced || losing.length === 0;
    }
    this.#addMissingFolders();
  }

  async #dropUncopied(): Promise<void> {
    const { pace } = this.store;
    const steps = this.inOrder;
    await fetchContents(this.store, steps);
    for (const step of steps) {
      this.#refuse(step, whyNoCopy(step, this.store));
      if (pace.isDue) await pace.pause();
    }
  }

  /** Leaves out the steps for which something that stays is in the way. */
  #dropObstructed(): void {
    const filled = this.#foldersToFill();
    for (const step of this.inOrder.reverse()) {
      if (step.to?.kind !== "folder" || step.from?.kind === "folder") continue;
      if (!filled.has(step.path) && this.#empties(step.path)) continue;
      this.byPath.delete(step.path);
      if (step.from) this.#refuse(step, "the folder in its place holds files that stay");
    }
    const usable = new Map<string, boolean>();
    for (const step of this.inOrder) {
      const folder = dirname(step.path);
      if (step.from && !usable.has(folder)) usable.set(folder, this.#canHold(folder));
      if (step.from && !usable.get(folder))
        this.#refuse(step, "a link or a file stands where its folder was");
      else this.#refuse(step, this.#whyTaken(step));
    }
  }

  /** On a disk that ignores case, putting `Readme` back would overwrite a `README` that is to stay. */
  #whyTaken({ path, from, to }: PathChange): string | undefined {
    const namesake = from && !to ? namesakeAt(path) : undefined;
    if (!namesake || this.byPath.has(namesake)) return undefined;
    if (from?.kind === "folder" && entryAt(namesake)?.isDirectory()) return undefined;
    return `${nameOf(namesake, this.store.scope.root)} stays, and this disk takes the two names for one`;
  }

  /** The steps that would discard what may be the last of some content, each with the reason. */
  #findLosing(periods: Period[]): Remark[] {
    const { root } = this.store.scope;
    const stateOf = (path: string) =>
      this.byPath.has(path) ? this.byPath.get(path)?.from : this.courses.get(path)?.now;
    const contents = new Set([...this.courses.keys()].map((path) => contentOf(stateOf(path))));
    const copies = findOnlyCopies(periods, { root, stateOf, contents });
    const reasonFor = ({ of }: OnlyCopy) =>
      of
        ? `it may hold all that is left of ${nameOf(of, root)}`
        : "it seems to have been moved here, and may be the only copy";
    return [...copies].flatMap(([path, copy]) => {
      const hash = contentOf(this.byPath.get(path)?.to);
      return hash && !contents.has(hash) ? [{ path, reason: reasonFor(copy) }] : [];
    });
  }

  /** Adds the folders that files are to be put in, and that no step brings back, so that an undo removes them. */
  #addMissingFolders(): void {
    for (const path of this.#foldersToFill())
      if (!this.byPath.has(path) && !ifExists(() => lstatSync(path)))
        this.byPath.set(path, { path, from: NEW_FOLDER });
  }

  /** Those that hold something which a step puts back, at any depth. */
  #foldersToFill(): Set<string> {
    const parents = new Set(
      [...this.byPath.values()].filter(({ from }) => from).map(({ path }) => dirname(path)),
    );
    return new Set([...parents].flatMap(ancestors));
  }

  #refuse({ path }: PathChange, reason: string | undefined): void {
    if (!reason) return;
    this.byPath.delete(path);
    this.unrestorable.set(path, reason);
  }

  #empties(folder: string): boolean {
    return readableNames(folder).every((name) => this.byPath.has(`${folder}/${name}`));
  }

  /** False if a link or a file stands where a folder must be, and no step makes it one. */
  #canHold(path: string): boolean {
    for (const folder of ancestors(path).reverse()) {
      const stats = ifExists(() => lstatSync(folder));
      if (!stats?.isDirectory()) return !stats || this.byPath.get(folder)?.from?.kind === "folder";
    }
    return true;
  }
}
