import type { Env } from "../../core/host.ts";

// What Belay and a runner say to each other. A frame is a kind, a line's number, a length, and that many bytes.

export const FRAME = {
  ready: 0,
  /** A `LineRequest`, which follows the line's `input` if it has any. */
  run: 1,
  input: 2,
  stop: 3,
  kill: 4,
  /** No more lines will come, so the runner may end once its jobs have. */
  retire: 5,
  output: 6,
  /** A `ProcessEnd`. */
  end: 7,
  /** The reason why the line could not start. */
  failure: 8,
  /** More input for a line that `hasKeyboard`. An empty one ends it. */
  typed: 9,
  /** The standard error of a server, whose `output` must hold nothing but its protocol. */
  complaint: 10,
  /** The sandbox is closing, and waits for the runner to end, which it does as soon as its jobs have. */
  dismiss: 11,
};

export interface LineRequest {
  argv: string[];
  cwd: string;
  env: Env;
  hasKeyboard?: boolean;
  isServer?: boolean;
}

const HEADER_BYTES = 9;

export function frame(kind: number, line: number, body: string | Uint8Array = ""): Buffer {
  const bytes = typeof body === "string" ? Buffer.from(body) : body;
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header.writeUInt8(kind, 0);
  header.writeUInt32BE(line, 1);
  header.writeUInt32BE(bytes.length, 5);
  return Buffer.concat([header, bytes]);
}

export type FrameHandler = (kind: number, line: number, piece: Buffer, isLast: boolean) => void;

/** Takes a stream's chunks. A body is passed on in pieces as it arrives, so that a flood of output is never copied. */
export function frameReader(handle: FrameHandler): (chunk: Buffer) => void {
  const header = Buffer.alloc(HEADER_BYTES);
  let filled = 0;
  let remaining = 0;
  return (chunk) => {
    let position = 0;
    while (position < chunk.length) {
      if (filled < HEADER_BYTES) {
        const copied = chunk.copy(header, filled, position);
        filled += copied;
        position += copied;
        if (filled < HEADER_BYTES) return;
        remaining = header.readUInt32BE(5);
      }
      const piece = chunk.subarray(position, position + remaining);
      position += piece.length;
      remaining -= piece.length;
      if (remaining === 0) filled = 0;
      handle(header.readUInt8(0), header.readUInt32BE(1), piece, remaining === 0);
    }
  };
}
