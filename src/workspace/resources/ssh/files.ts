import { randomUUID } from "node:crypto";
import { constants } from "node:fs";
import { dirname, join, relative } from "node:path/posix";
import { errorCode } from "../../../core/errors.ts";
import { isInside } from "../../../core/folders.ts";
import type { JsonObject } from "../../../core/formats/json.ts";
import type { ByteRange, Entry, FileInfo, Pieces } from "../../../program/doors.ts";
import { DRAFT_PREFIX } from "../disk-streams.ts";
import { climbsOut, isPlainTarget, LINK_RULE } from "../links.ts";
import { gather, inBatches, inGrowingPieces, piecesOf } from "../pieces.ts";
import { FileError, isPathSegment, type ResourceContext } from "../resource.ts";
import { sshConfig } from "./config.ts";
import { type Session, SSHConnection } from "./connection.ts";
import type { Attributes, Request } from "./sftp.ts";

const PIECE_BYTES = 2 ** 20;

/** Every server takes this much in one request. Those of one piece are sent together, which hides the distance. */
const PACKET_BYTES = 32 * 2 ** 10;

const packetsIn = (length: number) =>
  Array.from({ length: Math.ceil(length / PACKET_BYTES) }, (_, index) => {
    const offset = index * PACKET_BYTES;
    return { offset, length: Math.min(PACKET_BYTES, length - offset) };
  });

const unless =
  (wanted: string) =>
  (error: unknown): undefined => {
    if (errorCode(error) !== wanted) throw error;
  };

const kindOf = ({ mode }: Attributes) => mode & constants.S_IFMT;

/** Relative, so that it means the same wherever the folder is mounted. Undefined if it leads out of the mount. */
async function targetOf({ request, root }: Session, link: string): Promise<string | undefined> {
  const written = await request("readlink", join(root, link));
  if (isPlainTarget(written) && !climbsOut(link.slice(1), written)) return written;
  const folder = dirname(join(root, link));
  const real = await request("realpath", written.startsWith("/") ? written : `${folder}/${written}`).catch(
    () => undefined,
  );
  return real && isInside(real, root) ? relative(folder, real) || "." : undefined;
}

/** Devices, sockets and pipes are left out: a read of one may never end. */
async function describe(
  session: Session,
  path: string,
  attributes: Attributes,
): Promise<FileInfo | undefined> {
  const info = { modifiedMs: attributes.mtime * 1000, mode: attributes.mode & 0o777 };
  const kind = kindOf(attributes);
  if (kind === constants.S_IFREG) return { kind: "file", size: attributes.size, ...info };
  if (kind === constants.S_IFDIR) return { kind: "directory", ...info };
  return kind === constants.S_IFLNK
    ? { kind: "link", target: await targetOf(session, path), ...info }
    : undefined;
}

async function readAt(request: Request, handle: Buffer, position: number, length: number): Promise<Buffer> {
  const piece = Buffer.alloc(length);
  let end = length;
  const reads = packetsIn(length).map(async ({ offset, length }) => {
    for (let at = offset; at < offset + length; ) {
      const got = await request("read", handle, piece, at, offset + length - at, position + at);
      if (!got) {
        end = Math.min(end, at);
        return;
      }
      at += got;
    }
  });
  await Promise.all(reads);
  return piece.subarray(0, end);
}

/** A server may report a full disk only when the file is closed. */
async function withOpen(
  request: Request,
  opening: Promise<Buffer>,
  work: (handle: Buffer) => Promise<unknown>,
) {
  const handle = await opening;
  await work(handle).finally(() => request("close", handle));
}

/** SFTP's own rename replaces nothing. Without OpenSSH's, what is in the way steps aside until the move is made. */
async function moveOver(request: Request, from: string, to: string): Promise<void> {
  try {
    return await request("ext_openssh_rename", from, to);
  } catch (error) {
    unless("ENOTSUP")(error);
  }
  if (!(await request("lstat", to).catch(unless("ENOENT")))) return request("rename", from, to);
  const aside = `${to}.belay-old-${randomUUID()}`;
  await request("rename", to, aside);
  await request("rename", from, to).catch(async (error) => {
    await request("rename", aside, to);
    throw error;
  });
  await request("unlink", aside);
}

/** A folder of another machine, over SFTP. */
export class SSHFiles {
  readonly #connection: SSHConnection;

  constructor(given: JsonObject, context: ResourceContext) {
    this.#connection = new SSHConnection(sshConfig(given, context.where), context);
  }

  list(path: string, signal: AbortSignal): Promise<Entry[] | undefined> {
    return this.#at(path, signal, async (place, session) => {
      const found = await session.request("readdir", place).catch(unless("ENOENT"));
      if (!found) return undefined;
      const shown = found.filter(
        ({ filename }) => isPathSegment(filename) && !filename.startsWith(DRAFT_PREFIX),
      );
      const entries = shown.map(async ({ filename: name, attrs }) => {
        const info = await describe(session, join(path, name), attrs);
        return info ? [{ name, ...info }] : [];
      });
      return (await Promise.all(entries)).flat();
    });
  }

  stat(path: string, signal: AbortSignal): Promise<FileInfo | undefined> {
    return this.#at(path, signal, async (place, session) => {
      const attributes = await session.request("lstat", place).catch(unless("ENOENT"));
      return attributes && describe(session, path, attributes);
    });
  }

  read(path: string, signal: AbortSignal): Promise<Uint8Array | undefined> {
    return gather(this.readStream(path, {}, signal), path).catch(unless("ENOENT"));
  }

  async *readStream(path: string, { start, end = Infinity }: ByteRange, signal: AbortSignal): Pieces {
    const { request, root, end: endSession } = await this.#connection.begin(path, signal);
    let handle: Buffer | undefined;
    try {
      const opened = await request("open", join(root, path), "r", {});
      handle = opened;
      // It ends where the file ended when it was opened, so that `cat f >> f` ends too.
      const range = { start, end: Math.min(end, (await request("fstat", opened)).size) };
      yield* inGrowingPieces(range, PIECE_BYTES, (position, length) =>
        readAt(request, opened, position, length),
      );
    } finally {
      if (handle) await request("close", handle).catch(() => {});
      endSession();
    }
  }

  write(path: string, content: Uint8Array, signal: AbortSignal): Promise<void> {
    return this.writeStream(path, piecesOf(content), signal);
  }

  /** A draft takes the file's place once it is whole, with the file's mode, and its owner if the server allows. */
  writeStream(path: string, pieces: Pieces, signal: AbortSignal): Promise<void> {
    return this.#at(path, signal, async (place, { request }) => {
      const old = await this.#replaceable(request, place, path);
      // A rename would get round a read-only mode.
      if (old) await request("close", await request("open", place, "a", {}));
      const draft = join(dirname(place), DRAFT_PREFIX + randomUUID());
      try {
        await withOpen(request, request("open", draft, "wx", old ? { mode: 0o600 } : {}), async (handle) => {
          let position = 0;
          for await (const batch of inBatches(pieces, () => PIECE_BYTES)) {
            const bytes = Buffer.from(batch);
            await Promise.all(
              packetsIn(bytes.length).map(({ offset, length }) =>
                request("write", handle, bytes, offset, length, position + offset),
              ),
            );
            position += bytes.length;
          }
        });
        if (old) await request("setstat", draft, { uid: old.uid, gid: old.gid }).catch(() => {});
        if (old) await request("setstat", draft, { mode: old.mode & 0o777 });
        signal.throwIfAborted();
        await moveOver(request, draft, place);
      } catch (error) {
        await request("unlink", draft).catch(() => {});
        throw error;
      }
    });
  }

  /** The server puts it at the end, whoever else has written. Only one that ignores the flag needs the position. */
  append(path: string, content: Uint8Array, signal: AbortSignal): Promise<void> {
    return this.#at(path, signal, async (place, { request }) => {
      const { size = 0 } = (await this.#replaceable(request, place, path)) ?? {};
      await withOpen(request, request("open", place, "a", {}), async (handle) => {
        const bytes = Buffer.from(content);
        for (const { offset, length } of packetsIn(bytes.length))
          await request("write", handle, bytes, offset, length, size + offset);
      });
    });
  }

  mkdir(path: string, signal: AbortSignal): Promise<void> {
    return this.#at(path, signal, (place, { request }) => request("mkdir", place));
  }

  remove(path: string, signal: AbortSignal): Promise<void> {
    return this.#at(path, signal, async (place, { request }) => {
      if (kindOf(await request("lstat", place)) !== constants.S_IFDIR) return request("unlink", place);
      // SFTP has no status for this.
      if ((await request("readdir", place)).length > 0) throw new FileError("ENOTEMPTY", path);
      await request("rmdir", place);
    });
  }

  rename(from: string, to: string, signal: AbortSignal): Promise<void> {
    return this.#at(from, signal, (place, { request, root }) => moveOver(request, place, join(root, to)));
  }

  async link(path: string, target: string, signal: AbortSignal): Promise<void> {
    if (!isPlainTarget(target) || climbsOut(path.slice(1), target))
      throw new FileError("EACCES", path, LINK_RULE);
    await this.#at(path, signal, (place, { request }) => request("symlink", target, place));
  }

  setInfo(path: string, { mode, modifiedMs }: Pick<FileInfo, "mode" | "modifiedMs">, signal: AbortSignal) {
    const time = modifiedMs === undefined ? undefined : Math.floor(modifiedMs / 1000);
    // The bits above these would let a file run as its owner.
    const attributes = { mode: mode && mode & 0o777, atime: time, mtime: time };
    return this.#at(path, signal, (place, { request }) => request("setstat", place, attributes));
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  /** What is there now, if anything. The caller may have judged by a cached listing. */
  async #replaceable(request: Request, place: string, path: string): Promise<Attributes | undefined> {
    const old = await request("lstat", place).catch(unless("ENOENT"));
    if (old && kindOf(old) !== constants.S_IFREG)
      throw new FileError("EACCES", path, "it is not a plain file");
    return old;
  }

  #at<Result>(path: string, signal: AbortSignal, work: (place: string, session: Session) => Promise<Result>) {
    return this.#connection.use(path, signal, (session) => work(join(session.root, path), session));
  }
}
