import { constants, createReadStream, type Stats, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { errorCode } from "../../core/errors.ts";
import { decodeText, ifExists, realPath } from "../../core/files.ts";
import type { Doors, FileInfo, Files, Pieces, UserFiles } from "../doors.ts";

/** Loaded at first use, since most commands never reach for a file. */
const disk = () => process.getBuiltinModule("node:fs/promises");

async function describe(path: string, look: (path: string) => Promise<Stats>): Promise<FileInfo | undefined> {
  const stats = await look(path).catch((error) => {
    if (errorCode(error) !== "ENOENT" && errorCode(error) !== "ENOTDIR") throw error;
  });
  if (!stats) return undefined;
  const facts = { size: stats.size, modifiedMs: stats.mtimeMs, mode: stats.mode & 0o7777 };
  if (stats.isSymbolicLink()) return { kind: "link", ...facts, target: await disk().readlink(path) };
  return { kind: stats.isDirectory() ? "directory" : "file", ...facts };
}

/** The file is replaced in one step, so that it stays as it was if `pieces` throws. */
async function replaceWith(path: string, pieces: Pieces): Promise<void> {
  const target = realPath(path);
  const old = ifExists(() => statSync(target));
  if (old && !old.isFile()) return disk().writeFile(target, pieces);
  // A rename would get round a read-only mode.
  if (old) await disk().access(target, constants.W_OK);
  const draft = `${target}.${crypto.randomUUID()}.tmp`;
  try {
    await disk().writeFile(draft, pieces, { flag: "wx", mode: old?.mode });
    if (old) await disk().chmod(draft, old.mode);
    await (old && old.nlink > 1 ? disk().copyFile(draft, target) : disk().rename(draft, target));
  } finally {
    await disk().rm(draft, { force: true });
  }
}

/** This machine's files. */
const HOST_FILES: Files = {
  stat: (path) => describe(path, disk().stat),
  lstat: (path) => describe(path, disk().lstat),
  realPath: async (path) => realPath(path),
  async list(path) {
    const entries = (await disk().readdir(path)).sort().map(async (name) => {
      const info = await describe(join(path, name), disk().lstat);
      return info ? [{ name, ...info }] : [];
    });
    return (await Promise.all(entries)).flat();
  },
  // No rule guards the host's files here.
  checkRead: async () => {},
  read: (path) => disk().readFile(path),
  async readStream(path, { start = 0, end = Infinity } = {}) {
    await disk().access(path, constants.R_OK);
    return (async function* () {
      if (start < end) yield* createReadStream(path, { start, end: end - 1 });
    })();
  },
  writeStream: (path, pieces, { append = false } = {}) =>
    append ? disk().writeFile(path, pieces, { flag: "a" }) : replaceWith(path, pieces),
  write: (path, content) => disk().writeFile(path, content),
  append: (path, content) => disk().appendFile(path, content),
  async mkdir(path, options) {
    await disk().mkdir(path, options);
  },
  async remove(path, { recursive = false } = {}) {
    const isFolder = (await disk().lstat(path)).isDirectory();
    await (isFolder && !recursive ? disk().rmdir(path) : disk().rm(path, { recursive }));
  },
  copy: (from, to) => disk().cp(realPath(from), realPath(to), { recursive: true, verbatimSymlinks: true }),
  rename: (from, to) => disk().rename(from, to),
  link: (path, target) => disk().symlink(target, path),
  async setInfo(path, { mode, modifiedMs }) {
    if (mode !== undefined) await disk().chmod(path, mode);
    if (modifiedMs !== undefined) await disk().utimes(path, new Date(), new Date(modifiedMs));
  },
};

type Operation = (path: string, second?: unknown, third?: unknown) => Promise<unknown>;

/** The files of a workspace, or else the host's, with relative paths starting at `cwd`. */
export function userFiles(cwd: string, doors: Pick<Doors, "dispatch"> | undefined): UserFiles {
  const operations = Object.entries(HOST_FILES).map(([name, onHost]) => {
    const operation: Operation = doors ? doors.dispatch.bind(doors, name as "write") : onHost;
    const takesTwoPaths = name === "copy" || name === "rename";
    const call: Operation = async (path, second, third) =>
      operation(resolve(cwd, path), takesTwoPaths ? resolve(cwd, second as string) : second, third);
    return [name, call];
  });
  const files: Files = Object.fromEntries(operations);
  return { ...files, readText: async (path) => decodeText(await files.read(path)) };
}
