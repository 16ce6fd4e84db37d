import { lstatSync, type Stats, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { bytesAt, ifReadable, readableEntries } from "../files.ts";
import { looseText } from "../formats/encoding.ts";

const MAX_FOLDERS = 5000;
const MAX_FILES = 500;
export const MAX_FILE_BYTES = 2 ** 20;

/** What one look may list, so that the first in a huge project is short too. The next goes on from there. */
const ENTRIES_PER_LOOK = 10_000;

/** Each look checks this many of the shallowest folders for new files, and as many of the others in turn. */
const FOLDERS_PER_LOOK = 150;

/** A file system's clock is coarse, so what changed this recently may change again under the same time. */
const SETTLING_MS = 20;

/** The same for the coarsest clock that a common file system has. */
const COARSEST_TICK_MS = 2000;

/** Other people's code, and caches. */
const SKIPPED =
  /^(node_modules|\.git|\.hg|\.?venv|__pycache__|site-packages|\.cache|\.tox|\.gradle|Pods|Library)$/;

/** Whatever cannot be read here, the agent's commands cannot print. */
const statOf = (path: string) => ifReadable(() => statSync(path, { throwIfNoEntry: false }));

/** Stands for a state of a file or folder. Undefined while a change might yet go unnoticed. */
const stampOf = ({ ino, size, ctimeMs }: Stats, settlingMs = SETTLING_MS) =>
  Math.abs(Date.now() - ctimeMs) < settlingMs ? undefined : `${ino}:${size}:${ctimeMs}`;

/** A folder that must change before a missing file can appear. */
interface Absence {
  folder: string;
  stamp: string;
}

/** Undefined if no folder vouches for it, as when the path is a link to nothing. */
function absenceOf(path: string): Absence | undefined {
  const folder = dirname(path);
  // The folder comes first, so that whatever appears in between changes its stamp.
  const stats = statOf(folder);
  const isMissing = ifReadable(() => !lstatSync(path, { throwIfNoEntry: false }));
  if (!isMissing || folder === path) return undefined;
  if (!stats) return absenceOf(folder);
  const stamp = stampOf(stats, COARSEST_TICK_MS);
  return stamp ? { folder, stamp } : undefined;
}

const readStart = (path: string, size: number) => looseText(bytesAt(path, 0, Math.min(size, MAX_FILE_BYTES)));

/** Finds secret files, and reads each one whenever it is new or has changed. */
export class SecretFiles {
  /** Each with its stamp when it was last read. Folders come shallowest first. */
  readonly #files = new Map<string, string | undefined>();
  readonly #folders = new Map<string, string | undefined>();
  /** Most of the files that tools keep credentials in do not exist, and a few folders vouch for them all. */
  readonly #absences = new Map<string, Absence | undefined>();
  #looks = 0;
  #nextGlance = 0;

  constructor(
    private readonly isSecretFile: (path: string) => boolean,
    private readonly onText: (path: string, text: string) => void,
  ) {}

  /** From the next look on, the secret files below a folder are read. */
  addFolder(folder: string): void {
    if (!this.#folders.has(folder)) this.#folders.set(folder, undefined);
  }

  /** Reads a file now, and at each later look. It need not exist yet. */
  addFile(path: string): void {
    if (!this.#files.has(path) && this.#files.size < MAX_FILES) this.#files.set(path, undefined);
    this.#read(path, statOf(path));
  }

  /** Catches up with the files that have come or changed, in bounded time. */
  look(): void {
    const start = performance.now();
    this.#readFiles();
    this.#listFolders();
    this.#nextGlance = start + 10 * (performance.now() - start);
  }

  /** As `look`, unless one has only just ended. However often it is called, it takes a tenth of the time. */
  glance(): void {
    if (performance.now() >= this.#nextGlance) this.look();
  }

  #readFiles(): void {
    const stamps = new Map<string, string | undefined>();
    function isStillAbsent({ folder, stamp }: Absence): boolean {
      if (!stamps.has(folder)) {
        const stats = statOf(folder);
        stamps.set(folder, stats && stampOf(stats));
      }
      return stamps.get(folder) === stamp;
    }
    for (const path of this.#files.keys()) {
      const absence = this.#absences.get(path);
      if (absence && isStillAbsent(absence)) continue;
      const stats = statOf(path);
      this.#absences.set(path, stats ? undefined : absenceOf(path));
      this.#read(path, stats);
    }
  }

  #listFolders(): void {
    const turns = Math.max(1, Math.ceil(this.#folders.size / FOLDERS_PER_LOOK) - 1);
    const groupInTurn = 1 + (this.#looks++ % turns);
    let room = ENTRIES_PER_LOOK;
    let position = 0;
    // The folders that a listing adds are reached by this same loop.
    for (const [folder, stamp] of this.#folders) {
      const group = Math.floor(position++ / FOLDERS_PER_LOOK);
      if (stamp === undefined || group === 0 || group === groupInTurn) room -= this.#list(folder, stamp);
      if (room <= 0) return;
    }
  }

  /** Lists a folder if it has changed, and gives the number of entries that this took. */
  #list(folder: string, known: string | undefined): number {
    const stats = statOf(folder);
    const stamp = stats ? stampOf(stats) : "gone";
    if (stamp !== undefined && stamp === known) return 0;
    this.#folders.set(folder, stamp);
    const entries = readableEntries(folder);
    for (const entry of entries.slice(0, ENTRIES_PER_LOOK)) {
      const path = join(folder, entry.name);
      if (!entry.isDirectory() && this.isSecretFile(path)) this.addFile(path);
      if (entry.isDirectory() && !SKIPPED.test(entry.name) && this.#folders.size < MAX_FOLDERS)
        this.addFolder(path);
    }
    // Opening a folder costs about as much as ten entries.
    return entries.length + 10;
  }

  #read(path: string, stats: Stats | undefined): void {
    if (!stats?.isFile()) return;
    const stamp = stampOf(stats);
    if (stamp !== undefined && stamp === this.#files.get(path)) return;
    if (this.#files.has(path)) this.#files.set(path, stamp);
    const text = ifReadable(() => readStart(path, stats.size));
    if (text && !text.includes("\0")) this.onText(path, text);
  }
}
