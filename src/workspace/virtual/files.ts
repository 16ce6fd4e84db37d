import { dirname, resolve } from "node:path";
import { digest } from "../../core/digest.ts";
import { isInside } from "../../core/folders.ts";
import type { ByteRange, Entry, FileInfo, Files, Pieces } from "../../program/doors.ts";
import { inBatches } from "../resources/pieces.ts";
import { checkSize, FileError, LEADS_OUTSIDE } from "../resources/resource.ts";
import { appendOrCreate } from "./conflicts.ts";
import { innerPath, type Mount, mountOf } from "./mounts.ts";
import { cacheOf } from "./store.ts";
import { MountTree, type SeenFiles } from "./tree.ts";

/** `write` is any change but a removal. */
export type FileOperation = "stat" | "list" | "read" | "write" | "remove";

/** Throws unless the caller may do this. */
export type Guard = (operation: FileOperation, path: string) => void | Promise<void>;

/** A long append is made in steps of this size. */
const APPEND_BYTES = 8 * 2 ** 20;

const isOffset = (offset = 0) => offset >= 0 && (Number.isInteger(offset) || offset === Infinity);

const toBytes = (content: string | Uint8Array) =>
  typeof content === "string" ? Buffer.from(content) : content;

/** The usual file operations over every mount. Each passes its mount's mode, and then the guard. */
export class MountedFiles implements Files {
  readonly #tree: MountTree;

  constructor(
    readonly mounts: readonly Mount[],
    signal: () => AbortSignal,
    readonly guard: Guard = () => {},
    seen: SeenFiles = new Map(),
  ) {
    this.#tree = new MountTree(mounts, signal, seen);
  }

  async stat(path: string): Promise<FileInfo | undefined> {
    return this.#tree.info(await this.#reach("stat", path));
  }

  async lstat(path: string): Promise<FileInfo | undefined> {
    return this.#tree.info(await this.#reach("stat", path, true));
  }

  realPath(path: string): Promise<string> {
    return this.#reach("stat", path);
  }

  async list(path: string): Promise<Entry[]> {
    const real = await this.#reach("list", path);
    const entries = await this.#tree.entries(real);
    if (entries) return entries;
    throw new FileError((await this.#tree.info(real)) ? "ENOTDIR" : "ENOENT", path);
  }

  async read(path: string): Promise<Uint8Array> {
    const real = await this.#reach("read", path);
    const { kind, size = 0 } = await this.#existing(real, path);
    if (kind === "directory") throw new FileError("EISDIR", path);
    checkSize(size, path);
    const content = await this.#tree.content(real);
    if (!content) throw new FileError("ENOENT", path);
    return content;
  }

  async checkRead(path: string): Promise<void> {
    await this.#reach("read", path);
  }

  async readStream(path: string, range: ByteRange = {}): Promise<Pieces> {
    if (!isOffset(range.start) || !isOffset(range.end))
      throw new FileError("EINVAL", path, "a range's start and end are whole numbers from zero up");
    const real = await this.#reach("read", path);
    if ((await this.#existing(real, path)).kind === "directory") throw new FileError("EISDIR", path);
    return this.#tree.pieces(real, range);
  }

  async writeStream(path: string, pieces: Pieces, { append = false } = {}): Promise<void> {
    if (!append) return this.#tree.fill((await this.#writable(path)).real, pieces);
    await this.append(path, "");
    for await (const batch of inBatches(pieces, () => APPEND_BYTES)) await this.append(path, batch);
  }

  write(path: string, content: string | Uint8Array): Promise<void> {
    return this.#put(path, toBytes(content), false);
  }

  append(path: string, content: string | Uint8Array): Promise<void> {
    return this.#put(path, toBytes(content), true);
  }

  async mkdir(path: string, { recursive = false } = {}): Promise<void> {
    const existing = await this.stat(path);
    if (existing?.kind === "directory" && recursive) return;
    if (existing) throw new FileError("EEXIST", path);
    if (recursive) await this.mkdir(dirname(resolve("/", path)), { recursive });
    const real = await this.#reach("write", path);
    await this.#checkFolderOf(real, path);
    await this.#tree.change(real, (resource, inner, signal) => resource.mkdir?.(inner, signal));
  }

  async remove(path: string, { recursive = false } = {}): Promise<void> {
    const real = await this.#tree.follow(path, true);
    const info = await this.#movable(real, path);
    if (info.kind === "directory" && !recursive && (await this.#tree.entries(real))?.length)
      throw new FileError("ENOTEMPTY", path);
    const doomed = await this.#permitAll(real, info, (each) => this.#permit("remove", each));
    for (const each of doomed.reverse()) await this.#tree.remove(each);
  }

  async copy(from: string, to: string): Promise<void> {
    const source = await this.#tree.follow(from);
    await this.#copyAll(source, await this.#existing(source, from), await this.#tree.follow(to));
  }

  async rename(from: string, to: string): Promise<void> {
    const source = await this.#tree.follow(from, true);
    const target = await this.#tree.follow(to, true);
    const info = await this.#movable(source, from);
    if (source === target) return;
    if (isInside(target, source)) throw new FileError("EINVAL", to, "it is inside what is being moved");
    // What is copied and then removed must be what is there now.
    this.#tree.forget(source, info);
    // A move must not be a way to read, or to change, what a rule guards further down.
    await this.#permitAll(source, info, async (each, { kind }) => {
      if (kind === "file") await this.#permit("read", each);
      await this.#permit("remove", each);
      await this.#permit("write", target + each.slice(source.length));
    });
    await this.#makeRoom(target, info, to);
    const mount = mountOf(this.mounts, source);
    if (!mount?.resource.rename || mount !== mountOf(this.mounts, target))
      return this.#moveByCopy(source, info, target);
    // A rename takes no version, so the file that it replaces is checked just before.
    if (this.#tree.wasRead(target)) await this.#tree.replace(target, () => {});
    await this.#tree
      .change(source, (resource, inner, signal) => resource.rename?.(inner, innerPath(mount, target), signal))
      .finally(() => {
        for (const each of [source, target]) cacheOf(mount)?.drop(innerPath(mount, each));
      });
    this.#tree.vacate(source);
  }

  async link(path: string, target: string): Promise<void> {
    const real = await this.#reach("write", path, true);
    if (await this.#tree.info(real)) throw new FileError("EEXIST", path);
    await this.#checkFolderOf(real, path);
    await this.#tree.change(real, (resource, inner, signal) => {
      if (!resource.link) throw new FileError("ENOTSUP", path, `${resource.kind} has no links`);
      return resource.link(inner, target, signal);
    });
  }

  async setInfo(path: string, info: Pick<FileInfo, "mode" | "modifiedMs">): Promise<void> {
    const real = await this.#reach("write", path);
    await this.#existing(real, path);
    await this.#tree.change(real, (resource, inner, signal) => resource.setInfo?.(inner, info, signal));
  }

  async #permit(operation: FileOperation, path: string): Promise<void> {
    if (operation === "write" || operation === "remove") this.#checkChangeable(path);
    await this.guard(operation, path);
  }

  #checkChangeable(path: string): void {
    const mount = mountOf(this.mounts, path);
    if (!mount) throw new FileError("EROFS", path, "it is in no mount");
    if (mount.mode === "read") throw new FileError("EROFS", path, `${mount.path} is mounted to be read`);
    if (!mount.resource.write) throw new FileError("EROFS", path, "a database is changed with 'sql exec'");
  }

  /** Where a path leads, once the operation is permitted there, and under the name that was given. */
  async #reach(operation: FileOperation, path: string, keepLast = false): Promise<string> {
    const real = await this.#tree.follow(path, keepLast);
    const given = resolve("/", path);
    await this.#permit(operation, real);
    if (given !== real) await this.guard(operation, given);
    return real;
  }

  /** Everything is permitted before anything changes, so a refusal leaves no half-done work. */
  async #permitAll(top: string, info: FileInfo, permit: (path: string, info: FileInfo) => Promise<void>) {
    const paths: string[] = [];
    for await (const each of this.#tree.walk(top, info)) {
      await permit(each.path, each.info);
      paths.push(each.path);
    }
    return paths;
  }

  async #existing(real: string, shown: string): Promise<FileInfo> {
    const info = await this.#tree.info(real);
    if (!info) throw new FileError("ENOENT", shown);
    return info;
  }

  async #movable(real: string, shown: string): Promise<FileInfo> {
    if (this.#tree.holdsMount(real)) throw new FileError("EACCES", shown, "it is a mount, or holds one");
    return this.#existing(real, shown);
  }

  async #checkFolderOf(real: string, shown: string): Promise<void> {
    if ((await this.#existing(dirname(real), shown)).kind !== "directory")
      throw new FileError("ENOTDIR", shown);
  }

  async #makeRoom(target: string, incoming: FileInfo, shown: string): Promise<void> {
    const existing = await this.#tree.info(target);
    if (!existing) return this.#checkFolderOf(target, shown);
    if ((existing.kind === "directory") !== (incoming.kind === "directory"))
      throw new FileError(existing.kind === "directory" ? "EISDIR" : "ENOTDIR", shown);
    if (existing.kind !== "file" || incoming.kind !== "file") await this.remove(target);
  }

  async #writable(path: string): Promise<{ real: string; existing?: FileInfo }> {
    const real = await this.#reach("write", path);
    const existing = await this.#tree.info(real);
    if (existing?.kind === "directory") throw new FileError("EISDIR", path);
    if (!existing) await this.#checkFolderOf(real, path);
    return { real, existing };
  }

  async #put(path: string, content: Uint8Array, appends: boolean): Promise<void> {
    const { real, existing } = await this.#writable(path);
    if (appends && existing && content.length === 0) return;
    checkSize(content.length, path);
    if (appends) {
      await this.#tree.change(real, (resource, inner, signal) =>
        appendOrCreate(resource, inner, content, !existing, signal),
      );
      return this.#tree.expect(real);
    }
    const wasRead = this.#tree.wasRead(real);
    await this.#tree.replace(real, (resource, inner, signal, version) =>
      resource.write?.(inner, content, signal, version),
    );
    // A redirection empties a file before it fills it, and nobody may come between the two either.
    if (wasRead && content.length === 0) this.#tree.expect(real, digest(content));
  }

  /** It removes only what it has copied, and only if that has not changed meanwhile. */
  async #moveByCopy(source: string, top: FileInfo, target: string): Promise<void> {
    const copied: { path: string; stamp?: string }[] = [];
    for await (const { path, info } of this.#tree.walk(source, top)) {
      const copy = target + path.slice(source.length);
      copied.push({ path, stamp: info.kind === "file" ? await this.#tree.stamp(path) : undefined });
      // What was read before the stamp may be older than it.
      if (info.kind === "file") this.#tree.forget(path, info);
      await this.#copyOne(path, info, copy);
      const { kind, mode, modifiedMs } = info;
      if (kind === "file" && mode !== undefined) await this.setInfo(copy, { mode, modifiedMs });
    }
    for (const { path, stamp } of copied.reverse()) await this.#tree.remove(path, stamp);
  }

  async #copyAll(source: string, top: FileInfo, target: string): Promise<void> {
    if (isInside(target, source))
      throw new FileError("EINVAL", target, "it is, or is inside, what is being copied");
    for await (const { path, info } of this.#tree.walk(source, top))
      await this.#copyOne(path, info, target + path.slice(source.length));
  }

  async #copyOne(path: string, info: FileInfo, copy: string): Promise<void> {
    if (info.kind === "link") return this.#copyLink(path, info, copy);
    if (info.kind === "file") return this.#copyFile(path, info, copy);
    await this.#permit("list", path);
    await this.mkdir(copy, { recursive: true });
  }

  async #copyLink(path: string, { target }: FileInfo, copy: string): Promise<void> {
    if (target === undefined) throw new FileError("EACCES", path, LEADS_OUTSIDE);
    if ((await this.lstat(copy))?.kind === "link") await this.remove(copy);
    await this.link(copy, target);
  }

  async #copyFile(path: string, { mode }: FileInfo, copy: string): Promise<void> {
    const isNew = mode !== undefined && !(await this.stat(copy));
    const pieces = await this.readStream(path);
    const { real } = await this.#writable(copy);
    if (!(await this.#tree.copyWithinStore(path, real))) await this.#tree.fill(real, pieces);
    if (isNew) await this.setInfo(copy, { mode });
  }
}
