// The index, and the files of a checkout as git would store them.

import { dirname, join, relative } from "node:path";
import ignore, { type Ignore } from "ignore";
import { blobId } from "../../core/digest.ts";
import { errorCode } from "../../core/errors.ts";
import { type IndexEntry, IndexFile } from "../../core/formats/git-index.ts";
import type { Entry, FileInfo } from "../../program/doors.ts";
import { Attributes } from "./attributes.ts";
import { notImplemented } from "./call.ts";
import { looksBinary, MODES, NO_ID, type Version, type Versions } from "./changes.ts";
import { comparePaths, type Pathspec } from "./paths.ts";
import { Repository, textAt } from "./repository.ts";

const SHA1_BYTES = 20;

interface IgnoreFile {
  folder: string;
  rules: Ignore;
}

const byPath = (versions: Version[]): Versions => new Map(versions.map((each) => [each.path, each]));

export class Worktree {
  readonly #attributes: Attributes;
  readonly #listings = new Map<string, Promise<Map<string, Entry>>>();

  private constructor(
    readonly repository: Repository,
    readonly entries: readonly IndexEntry[],
    readonly indexedMs: number,
  ) {
    this.#attributes = new Attributes(repository);
  }

  static async open(repository: Repository): Promise<Worktree> {
    const { files } = repository.call;
    const path = join(repository.folders.own, "index");
    const info = await files.stat(path);
    if (!info) return new Worktree(repository, [], 0);
    const index = new IndexFile(Buffer.from(await files.read(path)), 0, SHA1_BYTES);
    const entries = Array.from({ length: index.count }, (_, at) => index.entryAt(at));
    if (index.sharedName || entries.some((entry) => entry.path.endsWith("/")))
      throw notImplemented("a split or sparse index");
    return new Worktree(repository, entries, info.modifiedMs ?? 0);
  }

  /** What a commit would hold. */
  staged(pathspec: Pathspec): Versions {
    return byPath(
      this.entries.filter(({ path, stage, isIntended }) => stage === 0 && !isIntended && pathspec.has(path)),
    );
  }

  /** The stages of each path with a conflict, such as `123`. */
  conflicts(pathspec: Pathspec): Map<string, string> {
    const stages = new Map<string, string>();
    for (const { path, stage } of this.entries)
      if (stage > 0 && pathspec.has(path)) stages.set(path, (stages.get(path) ?? "") + stage);
    return stages;
  }

  /** The tracked files as they are now. */
  async current(pathspec: Pathspec): Promise<Versions> {
    const versions: Version[] = [];
    for (const entry of this.entries) {
      const version = entry.stage === 0 && pathspec.has(entry.path) && (await this.#versionOf(entry));
      if (version) versions.push(version);
    }
    return byPath(versions);
  }

  /** Without `isEach`, a folder with no tracked file stands for all that is in it. */
  async untracked(pathspec: Pathspec, isEach: boolean): Promise<string[]> {
    const tracked = new Map(this.entries.map(({ path, mode }) => [path, mode]));
    const folders = new Set<string>();
    for (const path of tracked.keys())
      for (let at = dirname(path); at !== "." && !folders.has(at); at = dirname(at)) folders.add(at);
    const { top, common } = this.repository.folders;

    const walk = async (folder: string, above: IgnoreFile[], isOneEnough: boolean): Promise<string[]> => {
      const listing = await this.#listing(folder);
      const rules = listing.has(".gitignore")
        ? [await this.#ignoreFile(join(top, folder, ".gitignore"), folder), ...above]
        : above;
      const found: string[][] = [];
      for (const { name, kind } of listing.values()) {
        const path = join(folder, name);
        const isFolder = kind === "directory";
        if (name === ".git" || (tracked.has(path) && (!isFolder || tracked.get(path) === MODES.submodule)))
          continue;
        if (
          !(isFolder ? pathspec.mayHaveBelow(path) : pathspec.has(path)) ||
          isIgnored(path, isFolder, rules)
        )
          continue;
        const paths = isFolder ? await inFolder(path, rules, isOneEnough) : [path];
        if (isOneEnough && paths.length > 0) return paths;
        found.push(paths);
      }
      return found.flat();
    };
    const inFolder = async (path: string, rules: IgnoreFile[], isOneEnough: boolean) => {
      const isWhole = !folders.has(path) && pathspec.has(path);
      if (isWhole && (await this.#listing(path)).has(".git")) return [`${path}/`];
      if (!isWhole || isEach) return walk(path, rules, isOneEnough);
      return (await walk(path, rules, true)).length > 0 && !tracked.has(path) ? [`${path}/`] : [];
    };
    return (await walk(".", [await this.#ignoreFile(join(common, "info/exclude"), ".")], false)).sort(
      comparePaths,
    );
  }

  async #ignoreFile(file: string, folder: string): Promise<IgnoreFile> {
    const ignorecase = this.repository.isSet("core.ignorecase", false);
    const text = (await textAt(this.repository.call.files, file)) ?? "";
    return { folder, rules: ignore({ ignorecase, allowRelativePaths: true }).add(text) };
  }

  /** Empty for a folder that is missing, or is now a link. */
  #listing(folder: string): Promise<Map<string, Entry>> {
    const list = async () => {
      const isThere = folder === "." || (await this.#infoAt(folder))?.kind === "directory";
      const entries = isThere
        ? await this.repository.call.files.list(join(this.repository.folders.top, folder))
        : [];
      return new Map(entries.map((entry) => [entry.name, entry]));
    };
    const listing = this.#listings.get(folder) ?? list();
    this.#listings.set(folder, listing);
    return listing;
  }

  async #infoAt(path: string): Promise<FileInfo | undefined> {
    return (await this.#listing(dirname(path))).get(path.slice(path.lastIndexOf("/") + 1));
  }

  async #versionOf(entry: IndexEntry): Promise<Version | undefined> {
    const { path } = entry;
    if (entry.isSkipped) return entry;
    const info = await this.#infoAt(path);
    if (info?.kind === "directory")
      return entry.mode === MODES.submodule ? this.#submodule(entry) : undefined;
    if (!info) return undefined;
    const mode = this.#modeOf(info, entry);
    const hasSameTime =
      Math.abs((info.modifiedMs ?? 0) - entry.modifiedMs) < 0.001 && entry.modifiedMs < this.indexedMs;
    if (hasSameTime && !entry.isIntended && (info.kind === "link" || info.size === entry.size))
      return { path, mode, id: entry.id };
    const read = () => (info.kind === "link" ? this.#target(info, entry) : this.#stored(entry));
    try {
      return { path, mode, read, id: blobId(await read()) };
    } catch (error) {
      if (errorCode(error) !== "EACCES" && errorCode(error) !== "EFBIG") throw error;
      if (info.size === entry.size)
        await this.repository.call.printError(`warning: ${path} cannot be read, so it counts as changed\n`);
      return { path, mode, read, id: NO_ID };
    }
  }

  #modeOf({ kind, mode }: FileInfo, entry: IndexEntry): string {
    if (kind === "link") return MODES.link;
    if (entry.mode === MODES.link && !this.repository.isSet("core.symlinks", true)) return entry.mode;
    const isExecutable =
      mode !== undefined && this.repository.isSet("core.filemode", true)
        ? mode & 0o100
        : entry.mode === MODES.executable;
    return isExecutable ? MODES.executable : MODES.file;
  }

  /** A mount does not tell the target of a link that leads out of it. */
  async #target({ target }: FileInfo, entry: IndexEntry): Promise<Buffer> {
    if (target !== undefined) return Buffer.from(target);
    await this.repository.call.printError(
      `warning: ${entry.path} leads outside its mount, so it was not compared\n`,
    );
    return (await this.repository.object(entry.id)).content;
  }

  /** A file's content, with the line endings that git would store. */
  async #stored({ path, id }: IndexEntry): Promise<Buffer> {
    const { repository } = this;
    const content = Buffer.from(await repository.call.files.read(join(repository.folders.top, path)));
    const attributes = await this.#attributes.of(path);
    for (const name of ["filter", "ident", "working-tree-encoding"])
      if (attributes.get(name) && blobId(content) !== id)
        throw notImplemented(`the attribute '${name}', which ${path} has,`);
    const text =
      attributes.get("text") ??
      (attributes.get("eol") ? true : repository.isSet("core.autocrlf", false) && "auto");
    if (!text || !content.includes("\r\n")) return content;
    if (text === "auto" && (looksBinary(content) || (await repository.object(id)).content.includes("\r\n")))
      return content;
    return Buffer.from(content.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
  }

  async #submodule(entry: IndexEntry): Promise<Version> {
    const { call, folders } = this.repository;
    const head = await (await Repository.at(join(folders.top, entry.path), call))?.head();
    if (head)
      await call.printError(`warning: for changes inside the submodule ${entry.path}, run git there\n`);
    return { path: entry.path, mode: entry.mode, id: head?.id ?? entry.id };
  }
}

/** The deepest file that has a say decides. */
function isIgnored(path: string, isFolder: boolean, files: IgnoreFile[]): boolean {
  for (const { folder, rules } of files) {
    const { ignored, unignored } = rules.test(relative(`/${folder}`, `/${path}`) + (isFolder ? "/" : ""));
    if (ignored || unignored) return ignored;
  }
  return false;
}
