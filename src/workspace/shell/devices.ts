import { randomBytes } from "node:crypto";

const PIECE_BYTES = 2 ** 16;

/** An odd size, so that other input is not taken for a sample. */
const SAMPLE_BYTES = 16_381;

/** The next piece of each device. Only the first of them ends. */
const DEVICES: Readonly<Record<string, () => Buffer>> = {
  "/dev/null": () => Buffer.of(),
  "/dev/zero": () => Buffer.alloc(PIECE_BYTES),
  "/dev/random": () => randomBytes(PIECE_BYTES),
  "/dev/urandom": () => randomBytes(PIECE_BYTES),
};

export const isDevice = (path: string): boolean => Object.hasOwn(DEVICES, path);

export const readDevice = (path: string): Buffer => DEVICES[path]?.() ?? Buffer.of();

/** The engine reads `< FILE` whole, so of an endless device it gets one piece. A command that is given that piece gets the rest from here. */
export class DeviceSamples {
  readonly #last = new Map<string, Buffer>();

  sample(path: string): Buffer {
    const piece = readDevice(path).subarray(0, SAMPLE_BYTES);
    this.#last.set(path, piece);
    return piece;
  }

  /** Reads with `read`, unless that turns out to be a device. */
  continuing(read: () => Promise<Uint8Array>): () => Promise<Uint8Array> {
    let device: string | undefined;
    return async () => {
      const piece = await read();
      device ??= [...this.#last].find(([, sample]) => piece.length > 0 && sample.equals(piece))?.[0] ?? "";
      // The next command in a pipeline may be passed the same piece.
      this.#last.delete(device);
      return piece.length || !device ? piece : readDevice(device);
    };
  }
}
