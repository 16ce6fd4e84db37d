// Reads and writes a file of this machine in pieces.

import {
  accessSync,
  chmodSync,
  closeSync,
  constants,
  copyFileSync,
  fstatSync,
  fsyncSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { handOver } from "../../core/storage/swap.ts";
import type { ByteRange, Pieces } from "../../program/doors.ts";
import { inGrowingPieces } from "./pieces.ts";

const PIECE_BYTES = 2 ** 20;

/** Starts the name of a file that is still being written. No listing shows one. */
export const DRAFT_PREFIX = ".belay-writing-";

/** Where the system allows it, a search does not make every file look as if it had just been used. */
function openToRead(file: string): number {
  try {
    return openSync(file, constants.O_RDONLY | (constants.O_NOATIME ?? 0));
  } catch {
    return openSync(file, "r");
  }
}

export function readWhole(file: string): Buffer {
  const descriptor = openToRead(file);
  try {
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** It ends where the file ended when it was opened, so that `cat f >> f` ends too. */
export async function* readPieces(file: string, { start, end = Infinity }: ByteRange): Pieces {
  const descriptor = openToRead(file);
  try {
    const range = { start, end: Math.min(end, fstatSync(descriptor).size) };
    yield* inGrowingPieces(range, PIECE_BYTES, (offset, length) => {
      const piece = Buffer.allocUnsafeSlow(length);
      let filled = 0;
      // A network's disk may give less than it has.
      for (let got = 1; got > 0 && filled < length; filled += got)
        got = readSync(descriptor, piece, filled, length - filled, offset + filled);
      return piece.subarray(0, filled);
    });
  } finally {
    closeSync(descriptor);
  }
}

/** Replaces a file's content once all of it has come. Its other hard links, owner and mode are kept. */
export async function writePieces(file: string, pieces: Pieces): Promise<void> {
  const old = statSync(file, { throwIfNoEntry: false });
  // A rename would get round a read-only mode.
  if (old) accessSync(file, constants.W_OK);
  const draft = join(dirname(file), `${DRAFT_PREFIX}${Math.random().toString(36).slice(2)}`);
  const descriptor = openSync(draft, "wx", old ? 0o600 : 0o666);
  try {
    for await (const piece of pieces) writeFileSync(descriptor, piece);
    if (old) {
      fsyncSync(descriptor);
      chmodSync(draft, old.mode & 0o777);
    }
    handOver(draft, file);
    if (old && old.nlink > 1) copyFileSync(draft, file);
    else renameSync(draft, file);
  } finally {
    closeSync(descriptor);
    rmSync(draft, { force: true });
  }
}
