import { randomBytes } from "node:crypto";

const PIECE_BYTES = 2 ** 16;

/** The next piece of each device. Only the first of them ends. */
const DEVICES: Readonly<Record<string, () => Buffer>> = {
  "/dev/null": () => Buffer.of(),
  "/dev/zero": () => Buffer.alloc(PIECE_BYTES),
  "/dev/random": () => randomBytes(PIECE_BYTES),
  "/dev/urandom": () => randomBytes(PIECE_BYTES),
};

export const isDevice = (path: string): boolean => Object.hasOwn(DEVICES, path);

export const readDevice = (path: string): Buffer => DEVICES[path]?.() ?? Buffer.of();
