import { basename, dirname } from "node:path";
import type { ByteRange, Entry, FileInfo, Pieces } from "../../program/doors.ts";
import { inGrowingPieces } from "./pieces.ts";
import { FileError, type Resource } from "./resource.ts";

const DEFAULT_MAX_BYTES = 2 ** 30;
const PIECE_BYTES = 2 ** 20;

interface Node extends FileInfo {
  /** May be longer than `size`, which leaves room for appending. */
  bytes?: Uint8Array;
  children?: Map<string, Node>;
}

const newFolder = (): Node => ({ kind: "directory", modifiedMs: Date.now(), children: new Map() });

const infoOf = ({ bytes: _bytes, children: _children, ...info }: Node): FileInfo => info;

export function checkRoom(path: string, totalBytes: number, { maxBytes = DEFAULT_MAX_BYTES }): void {
  if (totalBytes > maxBytes) throw new FileError("ENOSPC", path, `the mount holds at most ${maxBytes} bytes`);
}

/** Files in this process's memory. */
export class RAMResource implements Resource {
  readonly kind = "ram";
  readonly #root = newFolder();
  #usedBytes = 0;

  /** `maxBytes` bounds the sum of its files. Default 1 GiB. */
  constructor(readonly config: { maxBytes?: number } = {}) {}

  async list(path: string): Promise<Entry[] | undefined> {
    const children = this.#find(path)?.children;
    return children && [...children].map(([name, node]) => ({ name, ...infoOf(node) }));
  }

  async stat(path: string): Promise<FileInfo | undefined> {
    const node = this.#find(path);
    return node && infoOf(node);
  }

  async read(path: string): Promise<Uint8Array | undefined> {
    const node = this.#find(path);
    return node?.bytes?.slice(0, node.size);
  }

  async *readStream(path: string, range: ByteRange): Pieces {
    const node = this.#find(path);
    const content = node?.bytes?.subarray(0, node.size);
    if (!content) throw new FileError("ENOENT", path);
    yield* inGrowingPieces(range, PIECE_BYTES, (offset, length) => content.slice(offset, offset + length));
  }

  async write(path: string, content: Uint8Array): Promise<void> {
    this.#store(path, [content], content.length);
  }

  async writeStream(path: string, pieces: Pieces): Promise<void> {
    const held: Uint8Array[] = [];
    let size = 0;
    for await (const piece of pieces) {
      size += piece.length;
      checkRoom(path, this.#usedBytes + size - (this.#find(path)?.size ?? 0), this.config);
      held.push(piece);
    }
    this.#store(path, held, size);
  }

  async append(path: string, content: Uint8Array): Promise<void> {
    const node = this.#find(path);
    if (!node?.bytes) throw new FileError("ENOENT", path);
    this.#grow(path, content.length);
    const { size = 0 } = node;
    if (size + content.length > node.bytes.length) {
      // Doubling keeps a loop of appends linear.
      const larger = new Uint8Array(Math.max(2 * size, size + content.length));
      larger.set(node.bytes.subarray(0, size));
      node.bytes = larger;
    }
    node.bytes.set(content, size);
    Object.assign(node, { size: size + content.length, modifiedMs: Date.now() });
  }

  async mkdir(path: string): Promise<void> {
    this.#folderOf(path).set(basename(path), newFolder());
  }

  async link(path: string, target: string): Promise<void> {
    this.#folderOf(path).set(basename(path), { kind: "link", modifiedMs: Date.now(), target });
  }

  async remove(path: string): Promise<void> {
    this.#grow(path, -(this.#find(path)?.size ?? 0));
    this.#folderOf(path).delete(basename(path));
  }

  async rename(from: string, to: string): Promise<void> {
    const node = this.#find(from);
    if (!node) throw new FileError("ENOENT", from);
    this.#grow(to, -(this.#find(to)?.size ?? 0));
    this.#folderOf(to).set(basename(to), node);
    this.#folderOf(from).delete(basename(from));
  }

  async setInfo(path: string, { mode, modifiedMs }: Pick<FileInfo, "mode" | "modifiedMs">): Promise<void> {
    const node = this.#find(path);
    if (node) Object.assign(node, { mode: mode ?? node.mode, modifiedMs: modifiedMs ?? node.modifiedMs });
  }

  #store(path: string, pieces: Uint8Array[], size: number): void {
    const old = this.#find(path);
    const folder = this.#folderOf(path);
    this.#grow(path, size - (old?.size ?? 0));
    const bytes = new Uint8Array(size);
    let offset = 0;
    for (const piece of pieces) {
      bytes.set(piece, offset);
      offset += piece.length;
    }
    folder.set(basename(path), { kind: "file", size, modifiedMs: Date.now(), mode: old?.mode, bytes });
  }

  #find(path: string): Node | undefined {
    let node: Node | undefined = this.#root;
    for (const name of path.split("/")) if (name) node = node?.children?.get(name);
    return node;
  }

  #folderOf(path: string): Map<string, Node> {
    const children = this.#find(dirname(path))?.children;
    if (!children) throw new FileError("ENOENT", path);
    return children;
  }

  #grow(path: string, bytes: number): void {
    checkRoom(path, this.#usedBytes + bytes, this.config);
    this.#usedBytes += bytes;
  }
}
