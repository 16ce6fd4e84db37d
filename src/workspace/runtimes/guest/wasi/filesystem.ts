import { join } from "node:path";
import type { FileInfo } from "../../../../program/doors.ts";
import { FileFailure, request } from "../channel.ts";
import { KIND_BITS, PERMISSION_BITS, USUAL_PERMISSIONS, unixMode } from "../mode.ts";
import { OpenFile } from "../open-file.ts";
import { ERRNO, type FS } from "./emscripten.ts";
import { streamOperations, type WorkspaceNode } from "./file-streams.ts";

const UMASK = 0o022;

interface Attributes {
  mode?: number;
  size?: number;
  mtime?: number | null;
}

function existing(path: string): FileInfo {
  const info = request("lstat", path);
  if (!info) throw new FileFailure("ENOENT", path);
  return info;
}

function statOf(node: WorkspaceNode, info: FileInfo) {
  const size = node.file?.bytes.length ?? info.size ?? 0;
  const time = new Date(info.modifiedMs ?? 0);
  return {
    dev: 1,
    ino: node.id,
    nlink: 1,
    uid: 0,
    gid: 0,
    rdev: 0,
    atime: time,
    mtime: time,
    ctime: time,
    mode: unixMode(info),
    size,
    blocks: Math.ceil(size / 512),
  };
}

function resize(node: WorkspaceNode, path: string, size: number): void {
  if (node.removed) return node.file?.resize(size);
  // Opening with "w" comes this way, and should need no right to read.
  const kept = size === 0 ? undefined : Buffer.from(node.file?.bytes ?? request("read", path));
  // This is a copy, so a refusal leaves an open file as it was.
  const resized = new OpenFile(kept);
  resized.resize(size);
  request("write", path, resized.bytes);
  node.file = new OpenFile(resized.bytes);
}

function setAttributes(node: WorkspaceNode, path: string, { mode, size, mtime }: Attributes): void {
  if (size !== undefined) resize(node, path, size);
  if (node.removed) return;
  if (typeof mtime === "number") request("setInfo", path, { modifiedMs: mtime });
  if (mode === undefined) return;
  const permissions = mode & PERMISSION_BITS & ~(node.isNew ? UMASK : 0);
  const isAlreadySo = node.isNew && permissions === USUAL_PERMISSIONS.file;
  node.isNew = false;
  if (!isAlreadySo) request("setInfo", path, { mode: permissions });
}

/** The same operations, failing in the way that Emscripten turns into `errno`. */
function withErrno(fs: FS, operations: Record<string, (...args: never[]) => unknown>): object {
  const entries = Object.entries(operations).map(([name, operation]) => [
    name,
    (...args: never[]) => {
      try {
        return operation(...args);
      } catch (error) {
        throw error instanceof FileFailure ? new fs.ErrnoError(ERRNO[error.code]) : error;
      }
    },
  ]);
  return Object.fromEntries(entries);
}

/** Makes the workspace all that Python sees, but for Emscripten's own `/dev`. */
export function mountWorkspace(fs: FS): void {
  const pathOf = (node: WorkspaceNode, name = "") => join(fs.getPath(node), name);
  /** Emscripten looks up each name that a listing gives, which should not cost a request apiece. */
  let listed: FileInfo | undefined;

  function createNode(parent: WorkspaceNode, name: string, kind: FileInfo["kind"]): WorkspaceNode {
    // The workspace decides what is allowed, so Emscripten is told that everything is.
    return Object.assign(fs.createNode(parent, name, KIND_BITS[kind] | 0o777), operations);
  }
  function remove(parent: WorkspaceNode, name: string): void {
    request("remove", pathOf(parent, name));
    Object.assign(fs.lookupNode(parent, name), { removed: true });
  }

  const nodeOperations = {
    lookup: (parent: WorkspaceNode, name: string) =>
      createNode(parent, name, (listed ?? existing(pathOf(parent, name))).kind),
    getattr: (node: WorkspaceNode) => statOf(node, node.removed ? { kind: "file" } : existing(pathOf(node))),
    setattr: (node: WorkspaceNode, attributes: Attributes) => setAttributes(node, pathOf(node), attributes),
    readdir(node: WorkspaceNode) {
      const entries = request("list", pathOf(node));
      for (const entry of entries) {
        listed = entry;
        fs.lookupNode(node, entry.name);
      }
      listed = undefined;
      return [".", "..", ...entries.map(({ name }) => name)];
    },
    mknod(parent: WorkspaceNode, name: string, mode: number) {
      if (mode & KIND_BITS.directory) {
        request("mkdir", pathOf(parent, name));
        return createNode(parent, name, "directory");
      }
      request("write", pathOf(parent, name), "");
      return Object.assign(createNode(parent, name, "file"), { isNew: true, file: new OpenFile() });
    },
    rename(node: WorkspaceNode, parent: WorkspaceNode, name: string) {
      const target = pathOf(parent, name);
      const replaced = request("lstat", target) && fs.lookupNode(parent, name);
      request("rename", pathOf(node), target);
      if (replaced) fs.destroyNode(Object.assign(replaced, { removed: true }));
      node.name = name;
    },
    unlink: remove,
    rmdir: remove,
    symlink(parent: WorkspaceNode, name: string, target: string) {
      request("link", pathOf(parent, name), target);
      return createNode(parent, name, "link");
    },
    readlink(node: WorkspaceNode) {
      const { kind, target } = existing(pathOf(node));
      if (target === undefined) throw new FileFailure(kind === "link" ? "EACCES" : "EINVAL", pathOf(node));
      return target;
    },
  };
  const operations = {
    node_ops: withErrno(fs, nodeOperations),
    stream_ops: withErrno(fs, streamOperations(fs)),
  };

  // Emscripten asks about a name only if it has no node for it, so this uncovers the workspace's own.
  for (const name of ["tmp", "home", "proc"]) fs.destroyNode(fs.lookupNode(fs.root, name));
  Object.assign(fs.root, operations);
}
