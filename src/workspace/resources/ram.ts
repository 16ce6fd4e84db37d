import { basename, dirname } from "node:path";
import type { Entry, FileInfo } from "../../program/doors.ts";
import { FileError, type Resource } from "./resource.ts";

const DEFAULT_MAX_BYTES = 2 ** 30;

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

  async write(path: string, content: Uint8Array): Promise<void> {
    const { size = 0, mode } = this.#find(path) ?? {};
    const folder = this.#folderOf(path);
    this.#grow(path, content.length - size);
    const bytes = new Uint8Array(content);
    folder.set(basename(path), { kind: "file", size: bytes.length, modifiedMs: Date.now(), mode, bytes });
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
