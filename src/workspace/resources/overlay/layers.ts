import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { digest } from "../../../core/digest.ts";
import { errorCode } from "../../../core/errors.ts";
import type { ByteRange, Entry, FileInfo, Pieces } from "../../../program/doors.ts";
import { USUAL_MODES } from "../bulk.ts";
import type { DiskResource } from "../disk.ts";
import { isPlainTarget, LINK_RULE } from "../links.ts";
import { FileError, MAX_LINKS, MAX_NAME_BYTES, type Resource } from "../resource.ts";
import { type Content, type Mark, Marks, type State } from "./marks.ts";

interface Place {
  mark?: Mark;
  /** Whether the disk has a say here: no change above has removed or replaced a folder. */
  reachesDisk: boolean;
}

export async function openLayers(lower: DiskResource, changes: Resource): Promise<Layers> {
  const marks = new Marks(changes);
  await marks.check();
  return new Layers(lower, marks);
}

/**
 * A folder with changes laid over it. Every folder above a changed path has a mark too, so a look-up ends at the
 * first name without one. A folder is emptied before it is removed, so each of its entries keeps a mark of its own.
 */
export class Layers {
  constructor(
    readonly lower: DiskResource,
    readonly marks: Marks,
  ) {}

  async stat(path: string): Promise<FileInfo | undefined> {
    const { mark, reachesDisk } = await this.#find(path);
    if (mark) return this.#describe(path, mark);
    return reachesDisk ? this.lower.stat(path) : undefined;
  }

  async read(path: string): Promise<Uint8Array | undefined> {
    const { mark, reachesDisk } = await this.#find(path);
    if (mark) return mark.now?.kind === "file" ? this.marks.content(path) : undefined;
    return reachesDisk ? this.lower.read(path) : undefined;
  }

  async *readStream(path: string, range: ByteRange): Pieces {
    const { mark, reachesDisk } = await this.#find(path);
    if (mark ? mark.now?.kind !== "file" : !reachesDisk) throw new FileError("ENOENT", path);
    yield* mark ? this.marks.pieces(path, range) : this.lower.readStream(path, range);
  }

  async list(path: string): Promise<Entry[] | undefined> {
    const { mark, reachesDisk } = await this.#find(path);
    if (!mark && path !== "/") return reachesDisk ? this.lower.list(path) : undefined;
    if (mark && mark.now?.kind !== "directory") return undefined;
    const below = reachesDisk && (await this.#isFolderOnDisk(path)) ? await this.lower.list(path) : [];
    const entries = new Map(below?.map((entry) => [entry.name, entry]));
    for (const name of await this.marks.namesIn(path)) {
      const child = await this.marks.get(join(path, name));
      const info = child && (await this.#describe(join(path, name), child));
      if (info) entries.set(name, { name, ...info });
      else if (child) entries.delete(name);
    }
    return [...entries.values()];
  }

  async write(path: string, content: Content): Promise<void> {
    const { base, now } = await this.#prepare(path);
    const mode = now?.kind === "file" ? now.mode : freshMode("file", base);
    await this.marks.set(path, { base, now: { kind: "file", mode } }, content);
  }

  async append(path: string, content: Uint8Array, alone: (work: () => Promise<void>) => Promise<void>) {
    if (!(await this.#isCopied(path)))
      await alone(async () =>
        (await this.stat(path)) ? this.#copyUp(path) : this.write(path, new Uint8Array()),
      );
    await this.marks.append(path, content);
  }

  async mkdir(path: string): Promise<void> {
    const { base } = await this.#prepare(path);
    const mode = freshMode("directory", base);
    await this.marks.set(path, { base, now: { kind: "directory", mode, modifiedMs: Date.now() } });
  }

  async link(path: string, target: string): Promise<void> {
    if (!isPlainTarget(target) || (await this.leadsOutside(path, target)))
      throw new FileError("EACCES", path, LINK_RULE);
    const { base } = await this.#prepare(path);
    await this.marks.set(path, { base, now: { kind: "link", target } });
  }

  async remove(path: string): Promise<void> {
    const { base } = await this.#prepare(path);
    if (base?.kind === "directory" && (await this.holdsUnseen(path))) throw new FileError("ENOTEMPTY", path);
    await (base ? this.marks.set(path, { base, now: null }) : this.marks.clear(path));
  }

  async setInfo(path: string, { mode, modifiedMs }: Pick<FileInfo, "mode" | "modifiedMs">): Promise<void> {
    const info = path === "/" ? undefined : await this.stat(path);
    if (!info || info.kind === "link") return;
    const { kind } = info;
    if (kind === "file") await this.#copyUp(path);
    const { base, now } = await this.#prepare(path);
    const time = modifiedMs ?? info.modifiedMs;
    const state = { kind, mode: mode === undefined ? now?.mode : mode & 0o777 };
    await this.marks.set(path, { base, now: kind === "file" ? state : { ...state, modifiedMs: time } });
    if (kind === "file" && time !== undefined) await this.marks.touch(path, time);
  }

  /** What the disk holds at a path that has no link above it. */
  async onDisk(path: string): Promise<State | null> {
    const info = await this.lower.stat(path);
    if (!info) return null;
    const { kind, mode, target, size, modifiedMs } = info;
    if (kind === "link") return { kind, target };
    if (kind === "directory") return { kind, mode, modifiedMs };
    const content = await this.readableOnDisk(path);
    return { kind, mode, hash: content ? digest(content) : `${size} bytes at ${modifiedMs}` };
  }

  /** A file that is too large or too private to be read can still be removed or replaced. */
  readableOnDisk(path: string): Promise<Uint8Array | undefined> {
    return this.lower.read(path).catch((error) => {
      if (errorCode(error) !== "EFBIG" && errorCode(error) !== "EACCES") throw error;
      return undefined;
    });
  }

  /** Whether a folder on disk holds something that no listing shows, such as a hidden folder or a socket. */
  async holdsUnseen(path: string): Promise<boolean> {
    const seen = await this.lower.list(path);
    return seen !== undefined && readdirSync(join(this.lower.config.root, path)).length > seen.length;
  }

  /** Whether a link would lead out of the folder, once the changes are applied. */
  async leadsOutside(link: string, target: string | undefined): Promise<boolean> {
    let here = dirname(link);
    const pending: string[] = [];
    const follow = (next: string | undefined) => {
      pending.unshift(...(next?.split("/") ?? []));
      return Boolean(next && !/^\/|\0/.test(next));
    };
    if (!follow(target)) return true;
    for (let links = 0; links < MAX_LINKS && pending.length > 0; ) {
      const name = pending.shift() ?? "";
      if (name === ".." && here === "/") return true;
      const next = join(here, name);
      // The disk refuses to look into a hidden folder.
      const info = await this.stat(next).catch(() => null);
      if (info === null || (info?.kind === "link" && !follow(info.target))) return true;
      if (info?.kind === "link") links++;
      else here = next;
    }
    return pending.length > 0;
  }

  async #find(path: string): Promise<Place> {
    let reachesDisk = true;
    let here = "/";
    for (const name of path.split("/").filter(Boolean)) {
      here = join(here, name);
      const mark = await this.marks.get(here);
      if (!mark || here === path) return { mark, reachesDisk };
      if (mark.now?.kind !== "directory") return { reachesDisk: false };
      reachesDisk &&= await this.#isFolderOnDisk(here);
    }
    return { reachesDisk };
  }

  async #isCopied(path: string): Promise<boolean> {
    return (await this.#find(path)).mark?.now?.kind === "file";
  }

  /** Gives the overlay its own copy of a file, if it has none yet. */
  async #copyUp(path: string): Promise<void> {
    if (await this.#isCopied(path)) return;
    await this.marks.withDraft(this.readStream(path, {}), (draft) => this.write(path, draft));
  }

  async #isFolderOnDisk(path: string): Promise<boolean> {
    return path === "/" || (await this.lower.stat(path))?.kind === "directory";
  }

  async #describe(path: string, { now }: Mark): Promise<FileInfo | undefined> {
    if (!now) return undefined;
    const { size, modifiedMs } = (now.kind === "file" && (await this.marks.contentInfo(path))) || {};
    return {
      ...now,
      size,
      modifiedMs: modifiedMs ?? now.modifiedMs,
      mode: now.mode ?? USUAL_MODES[now.kind],
    };
  }

  /** A path's mark, or one that says "as on disk". The folders above it get theirs. */
  async #prepare(path: string): Promise<Mark> {
    if (path.split("/").some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES))
      throw new FileError("EINVAL", path, "the name is too long");
    const { mark, reachesDisk } = await this.#find(path);
    if (mark) return mark;
    const base = reachesDisk ? await this.onDisk(path) : null;
    const folder = dirname(path);
    if (folder !== "/" && !(await this.marks.get(folder))) {
      const above = await this.#prepare(folder);
      if (above.now?.kind !== "directory") throw new FileError("ENOENT", path);
      await this.marks.set(folder, above);
    }
    return { base, now: base };
  }
}

/** Something made anew does not inherit the mode of what was removed. Otherwise the umask decides, at `apply`. */
function freshMode(kind: State["kind"], base: State | null): number | undefined {
  return base?.kind === kind ? USUAL_MODES[kind] : undefined;
}
