import { newHash } from "../../../core/digest.ts";
import { CLIError } from "../../../core/errors.ts";
import type { PinnedFile } from "./source.ts";

/** Reads a download in pieces of any length. What it gives cannot be trusted until `finish` has passed. */
export class PinnedReader {
  readonly #hash = newHash();
  #unread: Buffer = Buffer.alloc(0);

  constructor(
    readonly file: PinnedFile,
    readonly chunks: AsyncGenerator<Buffer, void>,
    readonly onBytes: (count: number) => void,
  ) {}

  /** The error for any sign that this is not the pinned file. */
  mismatch(): CLIError {
    return new CLIError(
      "DOWNLOAD_FAILED",
      `the hub sent a ${this.file.path} that does not match its checksum.`,
    );
  }

  async fill(target: Uint8Array): Promise<void> {
    for (let filled = 0; filled < target.length; ) {
      if (!this.#unread.length) this.#unread = await this.#nextChunk();
      const copied = this.#unread.copy(target, filled);
      this.#unread = this.#unread.subarray(copied);
      filled += copied;
    }
  }

  async read(length: number): Promise<Buffer> {
    const bytes = Buffer.alloc(length);
    await this.fill(bytes);
    return bytes;
  }

  /** Checks that the file ends here, and that it was the pinned one. */
  async finish(): Promise<void> {
    const hasEnded = !this.#unread.length && (await this.chunks.next()).done;
    if (!hasEnded || this.#hash.digest("hex") !== this.file.sha256) throw this.mismatch();
  }

  async #nextChunk(): Promise<Buffer> {
    const next = await this.chunks.next();
    if (next.done) throw this.mismatch();
    this.#hash.update(next.value);
    this.onBytes(next.value.length);
    return next.value;
  }
}
