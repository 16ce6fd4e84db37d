import { join } from "node:path";
import { makeFolder } from "../../core/files.ts";
import type { Env } from "../../core/host.ts";
import { draftFolders } from "../../core/storage/swap.ts";
import type { ByteRange, Entry, FileInfo, Pieces } from "../../program/doors.ts";
import { DiskResource } from "../../workspace/resources/disk.ts";
import { checkRoom } from "../../workspace/resources/ram.ts";
import type { Resource } from "../../workspace/resources/resource.ts";

/** A link may lead anywhere in the workspace, so on disk it is a plain name that leads nowhere. */
const disguise = (target: string) => `@${encodeURIComponent(target)}`;

function reveal<Info extends FileInfo>(info: Info): Info {
  return info.target ? { ...info, target: decodeURIComponent(info.target.slice(1)) } : info;
}

/** A `ram` mount that outlives its process, in a folder of Belay's own. */
export class KeptRAM implements Resource {
  readonly kind = "ram";
  readonly appendCreates = true;
  readonly #disk: DiskResource;
  #usedBytes: number | undefined;

  constructor(
    folder: string,
    env: Env,
    readonly config: { maxBytes?: number } = {},
  ) {
    makeFolder(folder, 0o700);
    this.#disk = new DiskResource({ root: folder, drafts: draftFolders(env) });
  }

  async list(path: string): Promise<Entry[] | undefined> {
    return (await this.#disk.list(path))?.map(reveal);
  }

  async stat(path: string): Promise<FileInfo | undefined> {
    const info = await this.#disk.stat(path);
    return info && reveal(info);
  }

  read(path: string): Promise<Uint8Array | undefined> {
    return this.#disk.read(path);
  }

  async write(path: string, content: Uint8Array): Promise<void> {
    await this.#grow(path, content.length - (await this.#sizeOf(path)));
    await this.#disk.swap(path, { content });
  }

  readStream(path: string, range: ByteRange): Pieces {
    return this.#disk.readStream(path, range);
  }

  async writeStream(path: string, pieces: Pieces): Promise<void> {
    await this.#grow(path, -(await this.#sizeOf(path)));
    await this.#disk.writeStream(path, this.#counted(path, pieces)).catch((error) => {
      this.#usedBytes = undefined;
      throw error;
    });
  }

  async append(path: string, content: Uint8Array): Promise<void> {
    await this.#grow(path, content.length);
    await this.#disk.append(path, content);
  }

  mkdir(path: string): Promise<void> {
    return this.#disk.mkdir(path);
  }

  link(path: string, target: string): Promise<void> {
    return this.#disk.link(path, disguise(target));
  }

  async remove(path: string): Promise<void> {
    await this.#grow(path, -(await this.#sizeOf(path)));
    await this.#disk.remove(path);
  }

  async rename(from: string, to: string): Promise<void> {
    await this.#grow(to, -(await this.#sizeOf(to)));
    await this.#disk.rename(from, to);
  }

  /** In memory a mode is only a label. Here it would lock Belay out, so the owner keeps access. */
  async setInfo(path: string, { mode, modifiedMs }: Pick<FileInfo, "mode" | "modifiedMs">): Promise<void> {
    const owners = (await this.stat(path))?.kind === "directory" ? 0o700 : 0o600;
    await this.#disk.setInfo(path, { mode: mode === undefined ? undefined : mode | owners, modifiedMs });
  }

  async *#counted(path: string, pieces: Pieces): Pieces {
    for await (const piece of pieces) {
      await this.#grow(path, piece.length);
      yield piece;
    }
  }

  async #sizeOf(path: string): Promise<number> {
    return (await this.#disk.stat(path))?.size ?? 0;
  }

  async #sizeBelow(folder: string): Promise<number> {
    let sum = 0;
    for (const { name, kind, size = 0 } of (await this.#disk.list(folder)) ?? [])
      sum += kind === "directory" ? await this.#sizeBelow(join(folder, name)) : size;
    return sum;
  }

  async #grow(path: string, bytes: number): Promise<void> {
    this.#usedBytes ??= await this.#sizeBelow("/");
    if (bytes > 0) checkRoom(path, this.#usedBytes + bytes, this.config);
    this.#usedBytes += bytes;
  }
}
