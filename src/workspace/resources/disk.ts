import {
  appendFileSync,
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  statSync,
  symlinkSync,
  unlinkSync,
  utimesSync,
} from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { configError } from "../../core/errors.ts";
import { ifExists, realPath } from "../../core/files.ts";
import { isInside, tempFolder } from "../../core/folders.ts";
import { type NewEntry, swapIn } from "../../core/storage/swap.ts";
import type { ByteRange, Entry, FileInfo, Pieces } from "../../program/doors.ts";
import { DRAFT_PREFIX, readPieces, readWhole, writePieces } from "./disk-streams.ts";
import { climbsOut, isPlainTarget, LINK_RULE } from "./links.ts";
import { checkSize, FileError, LEADS_OUTSIDE, type Resource } from "./resource.ts";

export interface DiskOptions {
  /** A folder that exists. */
  root: string;
  /** Folders of the host that stay out of reach, even if they are below the root. */
  hidden?: readonly string[];
  /** Where a restore or an apply makes each file before it takes its place. Default: the temporary folder. */
  drafts?: readonly string[];
}

/** A folder of this machine. Nothing outside it can be reached, whatever its links say. */
export class DiskResource implements Resource {
  readonly kind = "disk";
  readonly appendCreates = true;
  readonly config: { root: string };
  readonly #hidden: readonly string[];
  readonly #drafts: readonly string[];

  constructor(
    { root, hidden = [], drafts = [tempFolder(process.env)] }: DiskOptions,
    where = "DiskResource",
  ) {
    // An empty one, as from a variable that is not set, would mount the working directory.
    if (!root) throw configError(where, 'give it a "root", such as { root: "./data" }.');
    const real = realPath(resolve(root));
    if (!ifExists(() => statSync(real).isDirectory()))
      throw configError(where, `there is no folder ${resolve(root)}. Make it, or change "root".`);
    this.config = { root: real };
    this.#hidden = hidden.map((folder) => realPath(folder));
    this.#drafts = drafts;
  }

  async list(path: string): Promise<Entry[] | undefined> {
    const folder = this.#followed(path);
    return ifExists(() => readdirSync(folder))?.flatMap((name) => {
      const info = this.#describe(join(folder, name));
      return info && !name.startsWith(DRAFT_PREFIX) ? [{ name, ...info }] : [];
    });
  }

  async stat(path: string): Promise<FileInfo | undefined> {
    return this.#describe(this.#located(path));
  }

  async read(path: string): Promise<Uint8Array | undefined> {
    const file = this.#followed(path);
    const { kind, size = 0 } = this.#describe(file) ?? {};
    checkSize(size, path);
    return kind === "file" ? readWhole(file) : undefined;
  }

  async write(path: string, content: Uint8Array): Promise<void> {
    const { writeWhole } = await import("../../core/write-file.ts");
    const file = this.#followed(path);
    this.#refuseSpecial(path, file);
    writeWhole(file, Buffer.from(content));
  }

  async *readStream(path: string, range: ByteRange): Pieces {
    const file = this.#followed(path);
    if (this.#describe(file)?.kind !== "file") throw new FileError("ENOENT", path);
    yield* readPieces(file, range);
  }

  async writeStream(path: string, pieces: Pieces): Promise<void> {
    const file = this.#followed(path);
    this.#refuseSpecial(path, file);
    await writePieces(file, pieces);
  }

  async append(path: string, content: Uint8Array): Promise<void> {
    const file = this.#followed(path);
    this.#refuseSpecial(path, file);
    appendFileSync(file, content);
  }

  async mkdir(path: string): Promise<void> {
    mkdirSync(this.#followed(path));
  }

  async link(path: string, target: string): Promise<void> {
    this.#checkTarget(path, target);
    symlinkSync(target, this.#located(path));
  }

  /** Puts a file or a link in place of another, or of nothing. Whenever it is killed, the path is either old or new. */
  async swap(path: string, entry: NewEntry): Promise<void> {
    const place = this.#located(path);
    if ("target" in entry) this.#checkTarget(path, entry.target);
    this.#refuseSpecial(path, place);
    swapIn(place, entry, this.#drafts);
  }

  async remove(path: string): Promise<void> {
    const target = this.#located(path);
    if (lstatSync(target).isDirectory()) rmdirSync(target);
    else unlinkSync(target);
  }

  async rename(from: string, to: string): Promise<void> {
    const source = this.#located(from);
    // A hidden folder is known by its path, so it would come into view.
    if (this.#hidden.some((folder) => isInside(folder, source))) throw new FileError("EACCES", from);
    const target = this.#located(to);
    if (this.#wouldLeadOut(source, target)) throw new FileError("EACCES", from, LINK_RULE);
    renameSync(source, target);
  }

  async setInfo(path: string, { mode, modifiedMs }: Pick<FileInfo, "mode" | "modifiedMs">): Promise<void> {
    const target = this.#followed(path);
    // The bits above these would let a file run as its owner.
    if (mode !== undefined) chmodSync(target, mode & 0o777);
    if (modifiedMs !== undefined) utimesSync(target, modifiedMs / 1000, modifiedMs / 1000);
  }

  #refuseSpecial(path: string, hostPath: string): void {
    if (!this.#describe(hostPath) && ifExists(() => lstatSync(hostPath)))
      throw new FileError("EACCES", path, "it is a device, socket or pipe");
  }

  #checkTarget(path: string, target: string): void {
    if (!isPlainTarget(target) || !this.#mayReach(realPath(`${dirname(this.#located(path))}/${target}`)))
      throw new FileError("EACCES", path, LINK_RULE);
  }

  #isHidden(hostPath: string): boolean {
    return this.#hidden.some((folder) => isInside(hostPath, folder));
  }

  #mayReach(hostPath: string): boolean {
    return isInside(hostPath, this.config.root) && !this.#isHidden(hostPath);
  }

  #climbsOut(link: string, target: string): boolean {
    return climbsOut(relative(this.config.root, link), target);
  }

  /** Whether a move would take a link so far up that it leads out of the folder. */
  #wouldLeadOut(source: string, moved: string): boolean {
    const stats = lstatSync(source);
    if (stats.isDirectory())
      return readdirSync(source).some((name) => this.#wouldLeadOut(join(source, name), join(moved, name)));
    if (!stats.isSymbolicLink()) return false;
    const target = readlinkSync(source);
    return this.#climbsOut(moved, target) && !this.#climbsOut(source, target);
  }

  /** The host's path, with every link followed. */
  #followed(path: string): string {
    const real = realPath(join(this.config.root, path));
    if (!this.#mayReach(real)) throw new FileError("EACCES", path, LEADS_OUTSIDE);
    return real;
  }

  /** The host's path, with a final link left as it is. */
  #located(path: string): string {
    const located = join(this.#followed(dirname(path)), basename(path));
    if (!this.#mayReach(located)) throw new FileError("EACCES", path, LEADS_OUTSIDE);
    return located;
  }

  /** Devices, sockets and pipes are left out: a read of one may never end. */
  #describe(hostPath: string): FileInfo | undefined {
    const stats = this.#isHidden(hostPath) ? undefined : ifExists(() => lstatSync(hostPath));
    if (!stats) return undefined;
    const info = {
      modifiedMs: stats.mtimeMs,
      changedMs: stats.ctimeMs,
      mode: stats.mode & 0o777,
      inode: stats.ino,
      links: stats.nlink,
      ...(stats.uid !== process.geteuid?.() && { otherUser: stats.uid }),
      ...(stats.gid !== process.getegid?.() && { otherGroup: stats.gid }),
    };
    if (stats.isFile()) return { kind: "file", size: stats.size, accessedMs: stats.atimeMs, ...info };
    if (stats.isDirectory()) return { kind: "directory", ...info };
    return stats.isSymbolicLink() ? { kind: "link", target: this.#targetOf(hostPath), ...info } : undefined;
  }

  /** Relative, so that it means the same wherever the folder is mounted. */
  #targetOf(link: string): string | undefined {
    const written = readlinkSync(link);
    const real = realPath(link);
    if (!this.#mayReach(real)) return undefined;
    const staysInside = !written.startsWith("/") && !this.#climbsOut(link, written);
    return staysInside ? written : relative(dirname(link), real) || ".";
  }
}
