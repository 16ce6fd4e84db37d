import { dirname, join, relative, resolve } from "node:path";
import { type FileSystem, findRepo, type GitRepo } from "just-git";
import { type Commit, readCommit, revParse } from "just-git/repo";
import { ancestors } from "../../core/folders.ts";
import type { Files, Pieces } from "../../program/doors.ts";
import { FileError, LEADS_OUTSIDE } from "../resources/resource.ts";
import { type GitCall, GitError, notImplemented } from "./call.ts";

/** The library holds a pack whole. */
const MAX_PACK_BYTES = 2 ** 30;

/** Where a pack's index has its number of objects. */
const OBJECT_COUNT = { start: 1028, end: 1032 };

export interface LoggedCommit extends Commit {
  id: string;
}

async function joined(pieces: Pieces): Promise<Buffer> {
  const all: Uint8Array[] = [];
  for await (const piece of pieces) all.push(piece);
  return Buffer.concat(all);
}

export async function textAt(files: Files, path: string): Promise<string | undefined> {
  return (await files.stat(path))?.kind === "file"
    ? Buffer.from(await files.read(path)).toString()
    : undefined;
}

/** The library's view of a repository's folder. It can change nothing, and `HEAD` is that of one checkout. */
function libraryFiles(files: Files, common: string, own: string): FileSystem {
  const located = (path: string) =>
    dirname(path) === common && path.endsWith("HEAD") ? join(own, relative(common, path)) : path;
  const refuse = (path: string) => Promise.reject(new FileError("EROFS", path));
  async function stat(path: string) {
    const info = await files.stat(located(path));
    if (!info) throw new FileError("ENOENT", path);
    const { kind, size = 0, mode = 0, modifiedMs = 0 } = info;
    return {
      isFile: kind === "file",
      isDirectory: kind === "directory",
      isSymbolicLink: false,
      size,
      mode,
      mtime: new Date(modifiedMs),
    };
  }
  async function readFileBuffer(path: string) {
    if ((await stat(path)).size > MAX_PACK_BYTES)
      throw new FileError("EFBIG", path, "git here reads up to 1 GiB");
    return joined(await files.readStream(located(path)));
  }
  return {
    stat,
    readFileBuffer,
    readFile: async (path) => String(await readFileBuffer(path)),
    exists: async (path) => (await files.stat(located(path))) !== undefined,
    readdir: async (path) => (await files.list(path)).map(({ name }) => name),
    writeFile: refuse,
    mkdir: refuse,
    rm: refuse,
  };
}

/** By `section.key` or `section.Subsection.key`. */
function parseConfig(text: string): Map<string, string> {
  const config = new Map<string, string>();
  let section = "";
  for (const line of text.split("\n")) {
    const [, name, subsection] = /^\s*\[([\w.-]+)(?:\s+"(.*)")?\]/.exec(line) ?? [];
    if (name) section = [name.toLowerCase(), subsection].filter(Boolean).join(".");
    const [, key, value = "true"] = /^\s*([a-z][\w-]*)\s*(?:=\s*((?:"[^"]*"|[^#;])*))?/i.exec(line) ?? [];
    if (key) config.set(`${section}.${key.toLowerCase()}`, value.trim().replaceAll('"', ""));
  }
  return config;
}

/** One checkout, its objects and its refs, read through the caller's own access to files. */
export class Repository {
  /** Where the command runs, from the checkout's top. */
  readonly prefix: string;
  /** A file's content was kept from the output. */
  hasWithheld = false;
  readonly #commits = new Map<string, LoggedCommit>();
  #idLength?: Promise<number>;

  private constructor(
    readonly call: GitCall,
    readonly store: GitRepo,
    readonly folders: { top: string; own: string; common: string },
    readonly config: ReadonlyMap<string, string>,
    /** The commits whose parents a shallow clone lacks. */
    readonly shallow: ReadonlySet<string>,
  ) {
    this.prefix = relative(folders.top, call.cwd);
  }

  static async around(call: GitCall): Promise<Repository> {
    for (const folder of ancestors(call.cwd)) {
      const repository = await Repository.at(folder, call);
      if (repository) return repository;
    }
    throw new GitError("not a git repository (or any of the parent directories): .git");
  }

  static async at(top: string, call: GitCall): Promise<Repository | undefined> {
    const { files } = call;
    const pointer = /^gitdir: (.*)/.exec((await textAt(files, join(top, ".git"))) ?? "")?.[1];
    const own = resolve(top, pointer ?? ".git");
    if (!(await files.stat(join(own, "HEAD")))) {
      if (pointer)
        throw new GitError(`the repository of ${top} is at ${pointer}, which is not mounted there`);
      return undefined;
    }
    const common = resolve(own, (await textAt(files, join(own, "commondir")))?.trim() ?? ".");
    const config = parseConfig((await textAt(files, join(common, "config"))) ?? "");
    if (config.get("extensions.objectformat") === "sha256") throw notImplemented("a SHA-256 repository");
    if (config.get("extensions.refstorage") === "reftable")
      throw notImplemented("a repository with a reftable");
    if (await files.stat(join(common, "objects/info/alternates")))
      throw notImplemented("a repository that borrows objects");
    const store = await findRepo(libraryFiles(files, common, own), common);
    if (store?.gitDir !== common) throw new GitError(`${common} is not a whole git repository`);
    if ((await store.refStore.listRefs("refs/replace")).length > 0)
      throw notImplemented("a repository with replaced objects");
    const shallow = new Set((await textAt(files, join(common, "shallow")))?.split("\n"));
    return new Repository(call, store, { top, own, common }, config, shallow);
  }

  isSet(key: string, fallback: boolean): boolean {
    const value = this.config.get(key);
    return value === undefined ? fallback : !/^(false|no|off|0|)$/i.test(value);
  }

  /** Undefined if nothing has this name. */
  async find(revision: string): Promise<string | undefined> {
    if (/@\{|\^[@!-]|\^\{\//.test(revision)) throw notImplemented(`the revision '${revision}'`);
    return (await revParse(this.store, revision.replace(/^@(?=$|[~^])/, "HEAD"))) ?? undefined;
  }

  async commitNamed(revision: string): Promise<LoggedCommit> {
    const id = await this.find(`${revision}^{commit}`);
    if (id) return this.commit(id);
    const branch = revision === "HEAD" && (await this.branch());
    throw new GitError(
      branch ? `your current branch '${branch}' does not have any commits yet` : `bad revision '${revision}'`,
    );
  }

  async head(): Promise<LoggedCommit | undefined> {
    const id = await this.find("HEAD");
    return id === undefined ? undefined : this.commit(id);
  }

  /** Undefined where `HEAD` is detached. */
  async branch(): Promise<string | undefined> {
    const head = await this.store.refStore.readRef("HEAD");
    return head?.type === "symbolic" ? head.target.replace(/^refs\/heads\//, "") : undefined;
  }

  async commit(id: string): Promise<LoggedCommit> {
    const commit = this.#commits.get(id) ?? { ...(await readCommit(this.store, id)), id };
    if (this.shallow.has(id)) commit.parents = [];
    this.#commits.set(id, commit);
    return commit;
  }

  async object(id: string): Promise<{ type: string; content: Buffer }> {
    const { type, content } = await this.store.objectStore.read(id);
    return { type, content: Buffer.from(content.buffer, content.byteOffset, content.length) };
  }

  async shortId(id: string): Promise<string> {
    this.#idLength ??= this.#usualIdLength();
    let length = await this.#idLength;
    while ((await this.store.objectStore.findByPrefix(id.slice(0, length))).some((other) => other !== id))
      length++;
    return id.slice(0, length);
  }

  /** History must not show what the caller may not read as a file. Each refusal is reported. */
  async mayShow(...paths: string[]): Promise<boolean> {
    try {
      for (const path of paths) await this.call.files.checkRead(join(this.folders.top, path));
      return true;
    } catch (error) {
      if (!(error instanceof FileError) || error.code !== "EACCES") throw error;
      // A link is stored as its target's name, which is all that is shown of it.
      if (error.detail === LEADS_OUTSIDE) return true;
      this.hasWithheld = true;
      await this.call.printError(`error: ${error.path}: ${error.problem}\n`);
      return false;
    }
  }

  /** It grows with the number of packed objects. */
  async #usualIdLength(): Promise<number> {
    const configured = Number(this.config.get("core.abbrev"));
    if (configured >= 4) return configured;
    const { files } = this.call;
    const folder = join(this.folders.common, "objects/pack");
    let count = 0;
    for (const { name } of (await files.stat(folder)) ? await files.list(folder) : [])
      if (name.endsWith(".idx"))
        count += (await joined(await files.readStream(join(folder, name), OBJECT_COUNT))).readUInt32BE();
    return Math.max(7, Math.ceil(count.toString(2).length / 2));
  }
}
