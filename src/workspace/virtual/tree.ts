import { join, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { errorCode, messageOf } from "../../core/errors.ts";
import { isInside } from "../../core/folders.ts";
import type { ByteRange, Entry, FileInfo, Pieces } from "../../program/doors.ts";
import { readStreamIn, statIn, writeStreamIn } from "../resources/defaults.ts";
import {
  changedMeanwhile,
  FileError,
  isFileErrorCode,
  isPathSegment,
  LEADS_OUTSIDE,
  MAX_LINKS,
  type Resource,
} from "../resources/resource.ts";
import { inTurn, stampOf, versionHolding } from "./conflicts.ts";
import { innerPath, type Mount, mountOf } from "./mounts.ts";
import { cacheOf, storeOf } from "./store.ts";

/** Work in memory or on disk never waits for anything, so it must pause for timers and Ctrl-C to be heard. */
export const MAX_BUSY_MS = 20;

/** Names the path as the caller knows it. The system's own message would give away the host's. */
function toFileError(thrown: unknown, path: string): FileError {
  if (thrown instanceof FileError) return new FileError(thrown.code, path, thrown.detail);
  const code = errorCode(thrown) ?? "";
  if (code === "EPERM") return new FileError("EACCES", path);
  if (code === "ENAMETOOLONG") return new FileError("EINVAL", path, "the name is too long");
  return isFileErrorCode(code) ? new FileError(code, path) : new FileError("EIO", path, messageOf(thrown));
}

/** The hash of each file that was read from a remote mount which can be written. */
export type SeenFiles = Map<string, string>;

/** Every mount as one tree of paths. It follows links, and asks nobody's leave. */
export class MountTree {
  #busySince = performance.now();
  #pause: Promise<void> | undefined;

  constructor(
    readonly mounts: readonly Mount[],
    readonly signal: () => AbortSignal,
    private readonly seen: SeenFiles,
  ) {}

  /** Where a path leads. With `keepLast`, a link at its end is not followed. */
  async follow(path: string, keepLast = false): Promise<string> {
    if (path.includes("\0")) throw new FileError("EINVAL", path);
    const pending = resolve("/", path).split("/").reverse();
    let real = "/";
    let links = 0;
    for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
      const next = join(real, name);
      const mount = mountOf(this.mounts, next);
      const mayBeLink = mount?.resource.link && mount.path !== next && !(keepLast && pending.length === 0);
      const info = mayBeLink ? await this.info(next) : undefined;
      if (info?.kind !== "link") {
        real = next;
        continue;
      }
      if (info.target === undefined) throw new FileError("EACCES", path, LEADS_OUTSIDE);
      if (++links > MAX_LINKS) throw new FileError("ELOOP", path);
      if (info.target.startsWith("/")) real = "/";
      pending.push(...info.target.split("/").reverse());
    }
    return real;
  }

  /** Whether this is a mount's top, or a folder above one. Those exist, and cannot be moved. */
  holdsMount(path: string): boolean {
    return this.mounts.some((mount) => isInside(mount.path, path));
  }

  async info(path: string): Promise<FileInfo | undefined> {
    if (this.holdsMount(path)) return this.#infoOfTop(path);
    return this.#use(path, (mount, inner, signal) => statIn(storeOf(mount), inner, signal));
  }

  /** It is a folder whatever its resource says, and only one that is at hand is asked for its time and mode. */
  async #infoOfTop(path: string): Promise<FileInfo> {
    const mount = this.mounts.find((each) => each.path === path);
    const isAtHand = mount?.resource.setInfo && !mount.resource.remote;
    const info = isAtHand
      ? await mount.resource.stat?.("/", this.signal()).catch(() => undefined)
      : undefined;
    return info?.kind === "directory" ? info : { kind: "directory" };
  }

  async entries(path: string): Promise<Entry[] | undefined> {
    const listed = await this.#use(path, (mount, inner, signal) => storeOf(mount).list(inner, signal));
    if (!listed && !this.holdsMount(path)) return undefined;
    const entries = new Map<string, Entry>();
    for (const { content: _content, ...entry } of listed ?? []) entries.set(entry.name, entry);
    for (const mount of this.mounts.filter((each) => isInside(each.path, path))) {
      const name = mount.path.slice(path.length).split("/").find(Boolean) ?? "";
      entries.set(name, { name, ...(await this.#infoOfTop(join(path, name))) });
    }
    return [...entries.values()]
      .filter(({ name }) => isPathSegment(name))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  content(path: string): Promise<Uint8Array | undefined> {
    return this.#use(path, (mount, inner, signal) => this.#watchedStore(mount, path).read(inner, signal));
  }

  async *pieces(path: string, range: ByteRange): Pieces {
    const signal = this.signal();
    const mount = mountOf(this.mounts, path);
    if (!mount || (range.start ?? 0) >= (range.end ?? Infinity)) return;
    try {
      for await (const piece of readStreamIn(
        this.#watchedStore(mount, path),
        innerPath(mount, path),
        range,
        signal,
      )) {
        if (this.#isBusy()) await this.#letTimersRun();
        signal.throwIfAborted();
        yield piece;
      }
    } catch (thrown) {
      signal.throwIfAborted();
      throw toFileError(thrown, path);
    }
  }

  /** Replaces a file with pieces. A failure of their source is thrown as it is, since it is not this path's. */
  async fill(path: string, pieces: Pieces): Promise<void> {
    let failure: { thrown: unknown } | undefined;
    async function* watched(signal: AbortSignal): Pieces {
      try {
        for await (const piece of pieces) {
          signal.throwIfAborted();
          yield piece;
        }
      } catch (thrown) {
        failure = { thrown };
        throw thrown;
      }
    }
    try {
      await this.replace(path, (resource, inner, signal, version) =>
        writeStreamIn(resource, inner, watched(signal), signal, version),
      );
    } catch (thrown) {
      throw failure ? failure.thrown : thrown;
    }
  }

  /**
   * Changes a file's content. If it was read here, the new content may be made from the old, so this throws `ESTALE`
   * if someone else has changed it since.
   */
  replace(
    path: string,
    work: (resource: Resource, inner: string, signal: AbortSignal, ifVersion?: string) => unknown,
  ) {
    const hash = this.seen.get(path);
    if (hash === undefined) return this.change(path, work);
    return this.change(path, (resource, inner, signal) =>
      inTurn(resource, inner, async () => {
        await work(resource, inner, signal, await versionHolding(resource, inner, hash, signal));
        this.seen.delete(path);
      }),
    );
  }

  /** False if the target's resource cannot copy from the source's by itself. */
  async copyWithinStore(from: string, to: string): Promise<boolean> {
    const source = mountOf(this.mounts, from);
    if (
      !source ||
      source.resource.kind !== mountOf(this.mounts, to)?.resource.kind ||
      !source.resource.copyFrom
    )
      return false;
    let isCopied: boolean | undefined;
    await this.replace(to, async (resource, inner, signal, version) => {
      isCopied = await resource.copyFrom?.(source.resource, innerPath(source, from), inner, signal, version);
    });
    return isCopied ?? false;
  }

  /** Has `replace` expect content with this hash at a path, or with none, take whatever is there. */
  expect(path: string, hash?: string): void {
    if (hash === undefined) this.seen.delete(path);
    else this.seen.set(path, hash);
  }

  /** Expects nothing at or below a path that has been moved away. */
  vacate(top: string): void {
    for (const path of this.seen.keys()) if (isInside(path, top)) this.seen.delete(path);
  }

  wasRead(path: string): boolean {
    return this.seen.has(path);
  }

  stamp(path: string): Promise<string | undefined> {
    return this.#use(path, ({ resource }, inner, signal) => stampOf(resource, inner, signal));
  }

  /** With a `stamp`, it throws `ESTALE` unless the file still has it. */
  async remove(path: string, stamp?: string): Promise<void> {
    await this.change(path, async (resource, inner, signal) => {
      if (stamp !== undefined && stamp !== (await stampOf(resource, inner, signal)))
        throw changedMeanwhile(path);
      await resource.remove?.(inner, signal, resource.version && stamp);
    });
    this.seen.delete(path);
  }

  /** A failed change may have landed, so the cache forgets the path either way. */
  async change(path: string, work: (resource: Resource, inner: string, signal: AbortSignal) => unknown) {
    await this.#use(path, async (mount, inner, signal) => {
      try {
        await work(mount.resource, inner, signal);
      } finally {
        cacheOf(mount)?.forget(inner);
      }
    });
  }

  /** Has the next look at a path, or below it, ask its resource. */
  forget(path: string, { kind }: FileInfo): void {
    const mount = mountOf(this.mounts, path);
    if (!mount) return;
    if (kind === "directory") cacheOf(mount)?.drop(innerPath(mount, path));
    else cacheOf(mount)?.forget(innerPath(mount, path));
  }

  /** A path and all that is below it, each folder before its content. Links are not followed. */
  async *walk(path: string, info: FileInfo): AsyncGenerator<{ path: string; info: FileInfo }> {
    yield { path, info };
    if (info.kind !== "directory") return;
    for (const entry of (await this.entries(path)) ?? []) yield* this.walk(join(path, entry.name), entry);
  }

  #watchedStore(mount: Mount, path: string) {
    return storeOf(mount, (hash) => this.seen.set(path, hash));
  }

  #isBusy(): boolean {
    return performance.now() - this.#busySince > MAX_BUSY_MS;
  }

  /** Commands work on many files at once, and all of them wait for the one pause. */
  #letTimersRun(): Promise<void> {
    this.#pause ??= setImmediate().then(() => {
      this.#busySince = performance.now();
      this.#pause = undefined;
    });
    return this.#pause;
  }

  async #use<Result>(
    path: string,
    work: (mount: Mount, inner: string, signal: AbortSignal) => Promise<Result>,
  ): Promise<Result | undefined> {
    const signal = this.signal();
    if (this.#isBusy()) await this.#letTimersRun();
    signal.throwIfAborted();
    const mount = mountOf(this.mounts, path);
    try {
      return mount && (await work(mount, innerPath(mount, path), signal));
    } catch (thrown) {
      signal.throwIfAborted();
      throw toFileError(thrown, path);
    }
  }
}
