// The parts of Emscripten's interface that Belay uses. The CPython build comes without types.

import type { FileErrorCode } from "../../../resources/resource.ts";

export interface FSNode {
  id: number;
  name: string;
  mode: number;
  node_ops: object;
  stream_ops: object;
}

export interface FSStream {
  node: FSNode;
  position: number;
  seekable: boolean;
  isWrite: boolean;
}

export interface FS {
  root: FSNode;
  currentPath: string;
  ErrnoError: new (errno: number) => object;
  createNode(parent: FSNode, name: string, mode: number): FSNode;
  lookupNode(parent: FSNode, name: string): FSNode;
  destroyNode(node: FSNode): void;
  getPath(node: FSNode): string;
  makedev(major: number, minor: number): number;
  registerDevice(device: number, operations: object): void;
  mkdev(path: string, device: number): void;
  mkdirTree(path: string): void;
  writeFile(path: string, content: string | Uint8Array): void;
  unlink(path: string): void;
  open(path: string, flags: "r" | "w"): FSStream;
}

export type Imports = { env: Record<string, (...args: number[]) => unknown> };

export interface Python {
  FS: FS;
  ENV: Record<string, string | undefined>;
  callMain(args: string[]): number;
}

export type CreatePython = (options: {
  thisProgram: string;
  noInitialRun: boolean;
  noFSInit: boolean;
  preRun(python: Python): void;
  printErr(line: string): void;
  instantiateWasm(imports: Imports, done: (instance: object) => void): void;
}) => Promise<Python>;

/** These are WASI's numbers, not Linux's. */
export const ERRNO: Record<FileErrorCode, number> = {
  EACCES: 2,
  EEXIST: 20,
  EFBIG: 22,
  EINVAL: 28,
  EIO: 29,
  EISDIR: 31,
  ELOOP: 32,
  ENOENT: 44,
  ENOSPC: 51,
  ENOTDIR: 54,
  ENOTEMPTY: 55,
  ENOTSUP: 138,
  EROFS: 69,
  ESTALE: 72,
};

/** Emscripten's memory is a signed array. */
export function bytesAt(memory: Int8Array, offset: number, length: number): Buffer {
  return Buffer.from(memory.buffer, memory.byteOffset + offset, length);
}

/** Copies as much of `content` as fits, and says how much that was. */
export function fill(memory: Int8Array, offset: number, length: number, content: Uint8Array): number {
  const part = content.subarray(0, length);
  memory.set(part, offset);
  return part.length;
}
