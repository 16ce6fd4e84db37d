import type { Pieces } from "../../program/doors.ts";
import { FileError, MAX_FILE_BYTES, MAX_FILE_SIZE } from "../resources/resource.ts";
import { asBuffer } from "./bytes.ts";

/** A command's standard input. What it does not use is left for the next command. */
export class Input implements Pieces {
  #putBack: Uint8Array[] = [];

  /** `next` gives an empty piece at the end. Without it, no pipe or redirection leads here. */
  constructor(
    readonly next?: () => Promise<Uint8Array>,
    /** Whether it is a `< FILE`. */
    readonly isFile = false,
  ) {}

  static of(content: Uint8Array): Input {
    const input = new Input(async () => new Uint8Array());
    input.unread(content);
    return input;
  }

  /** The caller closes `pieces`. An empty one among them is not taken for the end. */
  static from(pieces: AsyncIterator<Uint8Array>): Input {
    return new Input(async () => {
      for (let next = await pieces.next(); !next.done; next = await pieces.next())
        if (next.value.length) return next.value;
      return new Uint8Array();
    });
  }

  get isGiven(): boolean {
    return this.next !== undefined;
  }

  get leftOver(): Uint8Array {
    return Buffer.concat(this.#putBack);
  }

  unread(piece: Uint8Array): void {
    if (piece.length) this.#putBack.unshift(piece);
  }

  /** At least the next `length` bytes, or all that are left. They stay unread. */
  async peek(length: number): Promise<Uint8Array> {
    let start: Uint8Array = new Uint8Array();
    for await (const piece of this) {
      start = start.length ? Buffer.concat([start, piece]) : piece;
      if (start.length >= length) break;
    }
    this.unread(start);
    return start;
  }

  /** The next `length` bytes. The rest stays unread. */
  async *first(length: number): Pieces {
    let wanted = length;
    if (wanted === 0) return;
    for await (const piece of this) {
      this.unread(piece.subarray(wanted));
      yield piece.subarray(0, wanted);
      wanted -= piece.length;
      if (wanted <= 0) return;
    }
  }

  /** All of it, for a reader of lines that may stop early: what follows a piece's last separator stays unread until then. */
  async *cutAfter(separator: string): Pieces {
    for await (const piece of this) {
      const end = asBuffer(piece).lastIndexOf(separator.charCodeAt(0)) + 1 || piece.length;
      this.unread(piece.subarray(end));
      yield piece.subarray(0, end);
    }
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Uint8Array> {
    for (;;) {
      const piece = this.#putBack.shift() ?? (await this.next?.());
      if (!piece?.length) return;
      yield piece;
    }
  }
}

/** The same bytes, cut only after a separator or at their end. */
export async function* inWholeLines(pieces: Pieces, separator: string, name: string): AsyncGenerator<Buffer> {
  let held: Uint8Array[] = [];
  let heldBytes = 0;
  for await (const piece of pieces) {
    const end = asBuffer(piece).lastIndexOf(separator.charCodeAt(0)) + 1;
    if (end > 0) {
      yield heldBytes ? Buffer.concat([...held, piece.subarray(0, end)]) : asBuffer(piece).subarray(0, end);
      [held, heldBytes] = [[], 0];
    }
    held.push(piece.subarray(end));
    heldBytes += piece.length - end;
    if (heldBytes > MAX_FILE_BYTES) throw new FileError("EFBIG", name, `one line is over ${MAX_FILE_SIZE}`);
  }
  if (heldBytes) yield Buffer.concat(held);
}

/** Lines without their separators. */
export function splitLines(text: string, separator = "\n"): string[] {
  const lines = text.split(separator);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}
