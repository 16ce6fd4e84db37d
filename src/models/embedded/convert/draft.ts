import { randomUUID } from "node:crypto";
import {
  closeSync,
  fsync,
  ftruncateSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  statfsSync,
  writeSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { CLIError, errorCode } from "../../../core/errors.ts";

const prefixOf = (path: string) => `${path}.partial-`;

/** The drafts of `path` that are on disk, whoever started them. */
export function draftsOf(path: string): string[] {
  const names = readdirSync(dirname(path)).filter((name) => name.startsWith(basename(prefixOf(path))));
  return names.map((name) => join(dirname(path), name));
}

export const isDiskFull = (thrown: unknown): boolean =>
  ["ENOSPC", "EDQUOT"].includes(errorCode(thrown) ?? "");

export function diskFullError(path: string, problem = "the disk is full"): CLIError {
  const advice = "Free some space, or move Belay's cache with XDG_CACHE_HOME or BELAY_HOME.";
  return new CLIError("FAILED", `Cannot write ${path}: ${problem}. ${advice}`);
}

const gigabytes = (bytes: number) => `${(bytes / 1e9).toFixed(2)} GB`;

/** A large file that has a temporary name until all of it is on disk. */
export class PartialFile {
  // A name of its own keeps two writers apart even where the lock cannot, as in two containers.
  readonly #temporary: string;
  readonly #descriptor: number;

  constructor(readonly path: string) {
    this.#temporary = prefixOf(path) + randomUUID();
    this.#descriptor = openSync(this.#temporary, "wx");
  }

  /** Fails now if there is no room, rather than after most of a long download. */
  setSize(bytes: number): void {
    const { blocks, bavail, bsize } = statfsSync(this.#temporary);
    const free = bavail * bsize;
    // Some network file systems report no blocks at all.
    if (blocks && free < bytes)
      throw diskFullError(
        this.path,
        `it needs ${gigabytes(bytes)}, and the disk has ${gigabytes(free)} free`,
      );
    ftruncateSync(this.#descriptor, bytes);
  }

  write(bytes: Uint8Array, position: number): void {
    // A disk that is filling up takes part of a write, and refuses only the next.
    for (let done = 0; done < bytes.length; )
      done += writeSync(this.#descriptor, bytes, done, bytes.length - done, position + done);
  }

  async keep(): Promise<void> {
    await promisify(fsync)(this.#descriptor);
    renameSync(this.#temporary, this.path);
  }

  /** Does nothing to a draft that has been kept. */
  remove(): void {
    rmSync(this.#temporary, { force: true });
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
