// Files that are too large to hold, as a run of pieces.

import { newHash } from "../../core/digest.ts";
import type { ByteRange, Pieces } from "../../program/doors.ts";
import { checkSize } from "./resource.ts";

/** A reader often wants only a file's first lines, so the first piece is small. */
const FIRST_PIECE_BYTES = 64 * 2 ** 10;

/** Reads a range in pieces that grow to `maxBytes`. `fetch` gives fewer bytes than asked for only at the file's end. */
export async function* inGrowingPieces(
  { start = 0, end = Infinity }: ByteRange,
  maxBytes: number,
  fetch: (offset: number, length: number) => Uint8Array | Promise<Uint8Array>,
): Pieces {
  for (let offset = start, step = FIRST_PIECE_BYTES; offset < end; step = Math.min(4 * step, maxBytes)) {
    const length = Math.min(step, end - offset);
    const piece = await fetch(offset, length);
    if (piece.length > 0) yield piece;
    if (piece.length < length) return;
    offset += length;
  }
}

/** A range of a file that is at hand. */
export async function* piecesOf(content: Uint8Array, { start, end }: ByteRange = {}): Pieces {
  const piece = content.subarray(start, end);
  if (piece.length > 0) yield piece;
}

/** A range of a file that arrives from its first byte. */
export async function* within(pieces: Pieces, { start = 0, end = Infinity }: ByteRange): Pieces {
  let offset = 0;
  for await (const piece of pieces) {
    yield* piecesOf(piece, { start: Math.max(0, start - offset), end: end - offset });
    offset += piece.length;
    if (offset >= end) return;
  }
}

/** The same bytes in pieces of the size that `sizeOf` gives for each, apart from the last. */
export async function* inBatches(pieces: Pieces, sizeOf: (index: number) => number): Pieces {
  let held: Uint8Array[] = [];
  let index = 0;
  let room = sizeOf(index);
  for await (let piece of pieces) {
    while (piece.length >= room) {
      yield Buffer.concat([...held, piece.subarray(0, room)]);
      piece = piece.subarray(room);
      held = [];
      room = sizeOf(++index);
    }
    held.push(piece);
    room -= piece.length;
  }
  if (room < sizeOf(index)) yield Buffer.concat(held);
}

/** A whole file, unless it is too large to hold. `path` is for errors. */
export async function gather(pieces: Pieces, path: string): Promise<Buffer> {
  const held: Uint8Array[] = [];
  let size = 0;
  for await (const piece of pieces) {
    size += piece.length;
    checkSize(size, path);
    held.push(piece);
  }
  return Buffer.concat(held);
}

/** What `digest` gives for the whole. */
export async function digestOf(pieces: Pieces): Promise<string> {
  const hash = newHash();
  for await (const piece of pieces) hash.update(piece);
  return hash.digest("hex");
}
