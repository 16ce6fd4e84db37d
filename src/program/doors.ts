/** What is known of a file, folder or link without reading it. */
export interface FileInfo {
  kind: "file" | "directory" | "link";
  /** In bytes. A remote store may not know it. */
  size?: number;
  modifiedMs?: number;
  /** When a file was last read, other than through a workspace. */
  accessedMs?: number;
  /** When its content, name, mode or links last changed. */
  changedMs?: number;
  /** Unix permission bits. */
  mode?: number;
  /** Where a link leads. Absent if that is outside the workspace. */
  target?: string;
  /** Its number on its disk. */
  inode?: number;
  /** How many names it has. A folder has one for each folder in it, and two more. */
  links?: number;
  /** The number of the user that it belongs to, unless that is the one who runs the workspace. */
  otherUser?: number;
  /** Likewise for its group. */
  otherGroup?: number;
}

export interface Entry extends FileInfo {
  name: string;
}

/** A stretch of a file: from the offset `start` up to, but not including, `end`. Either may lie past the file's end. */
export interface ByteRange {
  start?: number;
  end?: number;
}

/** A file's bytes, a piece at a time. Nobody changes a piece once it is handed over. */
export type Pieces = AsyncIterable<Uint8Array>;

/**
 * A workspace's files, as one caller may use them: each operation passes the mount's mode, the policies and the
 * gate. Paths are absolute. A failure is an `Error` whose `code` is the usual one, such as `ENOENT` or `EACCES`.
 */
export interface Files {
  /** Follows links. Undefined if nothing is there. */
  stat(path: string): Promise<FileInfo | undefined>;
  /** Like `stat`, but describes a link itself. */
  lstat(path: string): Promise<FileInfo | undefined>;
  /** Where a path leads once every link is followed, even if nothing is there yet. */
  realPath(path: string): Promise<string>;
  /** Sorted by name. */
  list(path: string): Promise<Entry[]>;
  /** Throws unless the caller may read a file, whether or not it is there. */
  checkRead(path: string): Promise<void>;
  /** At most 64 MiB. */
  read(path: string): Promise<Uint8Array>;
  /** For a file of any size. Nothing is fetched ahead of the loop, and leaving the loop ends the read. */
  readStream(path: string, range?: ByteRange): Promise<Pieces>;
  /** Text is written as UTF-8. The folder must exist. */
  write(path: string, content: string | Uint8Array): Promise<void>;
  append(path: string, content: string | Uint8Array): Promise<void>;
  /** For a file of any size. If `pieces` throws, the file stays as it was, though an append may have added some. */
  writeStream(path: string, pieces: Pieces, options?: { append?: boolean }): Promise<void>;
  mkdir(path: string, options?: { recursive?: boolean }): Promise<void>;
  /** Without `recursive`, a folder must be empty. */
  remove(path: string, options?: { recursive?: boolean }): Promise<void>;
  copy(from: string, to: string): Promise<void>;
  rename(from: string, to: string): Promise<void>;
  link(path: string, target: string): Promise<void>;
  /** Does nothing on a store that keeps no modes or times. */
  setInfo(path: string, info: Pick<FileInfo, "mode" | "modifiedMs">): Promise<void>;
}

/** A handler's files: the host's, or those of the workspace that it runs in. Relative paths start at `inv.cwd`. */
export interface UserFiles extends Files {
  /** Reads UTF-8. */
  readText(path: string): Promise<string>;
}

export const MOUNT_MODES = ["read", "write", "exec"] as const;

/** Each allows what the one before it does. `exec` lets a file be started by its path. */
export type MountMode = (typeof MOUNT_MODES)[number];

export interface MountInfo {
  path: string;
  /** The resource's kind, such as `disk`. */
  kind: string;
  mode: MountMode;
}

/** A handler's access to the workspace that it runs in. */
export interface Doors {
  /** One file operation, as in `dispatch("read", inv.paths[0])`. */
  dispatch<Name extends keyof Files>(name: Name, ...args: Parameters<Files[Name]>): ReturnType<Files[Name]>;
  statPath(path: string): Promise<FileInfo | undefined>;
  readonly ns: {
    readonly mounts: readonly MountInfo[];
    /** The mount that holds a path, going by its text alone. */
    mountOf(path: string): MountInfo | undefined;
    realPath(path: string): Promise<string>;
  };
  /** The calling shell's variables, as they are now. A change passes the policies, and throws if they deny it. */
  readonly sessionView: {
    get(name: string): string | undefined;
    set(name: string, value: string): void;
    unset(name: string): void;
  };
}
