import { existsSync, linkSync, lstatSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "../../core/errors.ts";
import { ifExists, makeFolder, storedNames } from "../../core/files.ts";
import type { Env } from "../../core/host.ts";
import { runProcess } from "../../core/process/run.ts";
import type { ContentStore } from "../contents.ts";
import type { Pace } from "../pace.ts";
import { type GitFolders, readGitFile } from "./repository.ts";

const ID_BYTES = 20;
const BATCH = 200;

/** Where the count of objects is in a pack's index, and then their names. */
const PACK_COUNT_START = 8 + 255 * 4;
const PACK_NAMES_START = PACK_COUNT_START + 4;

/** All that git prints, and whether it went on to succeed. Rejects if there is no git. */
export async function gitOutput(args: string[], site: { cwd: string; env: Env; input?: string }) {
  const chunks: Buffer[] = [];
  const { signal } = new AbortController();
  const onStdout = (chunk: Buffer) => void chunks.push(chunk);
  const { exitCode } = await runProcess(["git", ...args], { ...site, signal, onStdout, onStderr() {} });
  return { output: Buffer.concat(chunks), succeeded: exitCode === 0 };
}

/** Each pack's path, without its extension. */
const packsIn = (objects: string) =>
  storedNames(join(objects, "pack")).flatMap((name) =>
    /^[\w-]+\.idx$/.test(name) ? [`pack/${name.slice(0, -4)}`] : [],
  );

/** The names of the objects that are each a file of their own. */
const looseIn = (objects: string) =>
  storedNames(objects)
    .filter((name) => name.length === 2)
    .flatMap((prefix) => storedNames(`${objects}/${prefix}`).map((rest) => prefix + rest));

const loosePath = (id: string) => `${id.slice(0, 2)}/${id.slice(2)}`;

function* objectsInPack(path: string): Generator<string> {
  const bytes = readGitFile(`${path}.idx`);
  if (!bytes || bytes.length < PACK_NAMES_START) return;
  const end = Math.min(PACK_NAMES_START + bytes.readUInt32BE(PACK_COUNT_START) * ID_BYTES, bytes.length);
  for (let start = PACK_NAMES_START; start < end; start += ID_BYTES)
    yield bytes.toString("hex", start, start + ID_BYTES);
}

/**
 * A repository of Belay's own, whose objects are hard links to those of the project's repositories. The links take no
 * room, and outlive whatever git or `rm` does there. It has none of their config, so reading it runs no program.
 */
export class BorrowedObjects {
  readonly #objects: string;

  constructor(
    private readonly folder: string,
    private readonly env: Env,
  ) {
    this.#objects = join(folder, "objects");
  }

  /** Links a repository's packs, and those of its loose objects that are wanted. Throws where no link can be made. */
  async link(repository: GitFolders, wanted: () => ReadonlySet<string>, pace: Pace): Promise<void> {
    const objects = join(repository.common, "objects");
    this.#linkPacks(objects);
    const loose = looseIn(objects);
    const ids = loose.length ? wanted() : undefined;
    const prefixes = new Set<string>();
    for (const id of loose.filter((each) => ids?.has(each))) {
      if (!prefixes.has(id.slice(0, 2))) makeFolder(join(this.#objects, id.slice(0, 2)), 0o700);
      prefixes.add(id.slice(0, 2));
      this.#linkFile(objects, loosePath(id));
      if (pace.isDue) await pace.pause();
    }
  }

  /** Each object's size, in order. It is NaN for one that is not here. */
  async sizesOf(ids: string[]): Promise<number[]> {
    const { output } = await this.#git(["--batch-check=%(objectsize)"], ids);
    // The last line is empty, or was cut short.
    return output.toString().split("\n").slice(0, -1).map(Number);
  }

  /** Copies into `contents` those of these objects that it lacks. */
  async fetch(ids: Iterable<string>, contents: ContentStore): Promise<void> {
    if (!existsSync(this.folder)) return;
    const lacking = [...new Set(ids)].filter((id) => contents.sizeOf(id) === undefined);
    for (let start = 0; start < lacking.length; start += BATCH)
      await this.#fetchBatch(lacking.slice(start, start + BATCH), contents);
    contents.commit();
  }

  /** Unlinks what is not needed, and returns how many of the needed objects are missing. */
  async keepOnly(
    needed: ReadonlySet<string>,
    repositories: GitFolders[],
    contents: ContentStore,
    pace: Pace,
  ) {
    if (needed.size === 0) rmSync(this.folder, { recursive: true, force: true });
    if (!existsSync(this.folder)) return needed.size;
    // Git may have moved the objects to new packs, which then replace the old ones here too.
    for (const { common } of repositories) {
      try {
        this.#linkPacks(join(common, "objects"));
      } catch {
        // The old packs stay.
      }
    }
    const unplaced = new Set(needed);
    const packs = packsIn(this.#objects).map((name) => join(this.#objects, name));
    const isShared = (pack: string) => (ifExists(() => lstatSync(`${pack}.pack`).nlink) ?? 0) > 1;
    const shared = packs.filter(isShared);
    for (const pack of [...shared, ...packs.filter((each) => !shared.includes(each))]) {
      const held = await this.#take(pack, unplaced, pace);
      if (shared.includes(pack) ? held.ids.length > 0 : !(await this.#empty(held, contents))) continue;
      for (const extension of [".idx", ".pack"]) rmSync(pack + extension, { force: true });
    }
    for (const id of looseIn(this.#objects)) {
      if (!unplaced.delete(id)) rmSync(join(this.#objects, loosePath(id)));
      if (pace.isDue) await pace.pause();
    }
    return unplaced.size;
  }

  /** Takes a pack's objects out of `unplaced`, and returns those with the count of all that it has. */
  async #take(pack: string, unplaced: Set<string>, pace: Pace): Promise<{ ids: string[]; total: number }> {
    const held = { ids: [] as string[], total: 0 };
    for (const id of objectsInPack(pack)) {
      held.total++;
      if (unplaced.delete(id)) held.ids.push(id);
      if (pace.isDue) await pace.pause();
    }
    return held;
  }

  /** A pack that git has dropped takes room. Copies out what is needed of it, unless that is most. True if it can go. */
  async #empty({ ids, total }: { ids: string[]; total: number }, contents: ContentStore): Promise<boolean> {
    if (ids.length > total / 2) return false;
    await this.fetch(ids, contents).catch(() => {});
    return ids.every((id) => contents.sizeOf(id) !== undefined);
  }

  #linkPacks(objects: string): void {
    for (const name of ["objects/pack", "refs"]) makeFolder(join(this.folder, name), 0o700);
    writeFileSync(join(this.folder, "HEAD"), "ref: refs/heads/none\n", { mode: 0o600 });
    // Git finds a pack by its index, so that comes last.
    for (const pack of packsIn(objects))
      if (this.#linkFile(objects, `${pack}.pack`)) this.#linkFile(objects, `${pack}.idx`);
  }

  /** False if it has gone, or is a symbolic link, which would hold nothing. */
  #linkFile(objects: string, name: string): boolean {
    try {
      if (!lstatSync(`${objects}/${name}`).isFile()) return false;
      linkSync(`${objects}/${name}`, `${this.#objects}/${name}`);
      return true;
    } catch (error) {
      if (errorCode(error) === "ENOENT") return false;
      if (errorCode(error) === "EEXIST") return true;
      throw error;
    }
  }

  async #fetchBatch(ids: string[], contents: ContentStore): Promise<void> {
    const { output, succeeded } = await this.#git(["--batch=%(objectsize)"], ids);
    // Git stops at a damaged object, which must not cost the others.
    if (!succeeded && ids.length > 1) {
      for (const id of ids) await this.#fetchBatch([id], contents);
      return;
    }
    for (let start = 0, end = output.indexOf("\n"); end >= 0; end = output.indexOf("\n", start)) {
      const size = Number(output.toString("latin1", start, end));
      start = end + 1;
      if (Number.isNaN(size)) continue;
      contents.add(output.subarray(start, start + size));
      start += size + 1;
    }
  }

  #git(options: string[], ids: string[]) {
    const env = { PATH: this.env.PATH, GIT_DIR: this.folder, GIT_CONFIG_NOSYSTEM: "1" };
    return gitOutput(["cat-file", "--buffer", ...options], {
      cwd: this.folder,
      env,
      input: `${ids.join("\n")}\n`,
    });
  }
}
