import { createReadStream, rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { dirname } from "node:path";
import { digest, newHash } from "../core/digest.ts";
import { CLIError } from "../core/errors.ts";
import { decodeText, makeFolder } from "../core/files.ts";
import { checkVersion } from "../core/formats/records.ts";
import type { Blobs } from "./store.ts";

const MANIFEST_VERSION = 1;

/** A file travels in pieces, so that its size is bounded by neither memory nor a server's largest value. */
const PIECE_BYTES = 4 * 1024 * 1024;

interface Manifest {
  version: typeof MANIFEST_VERSION;
  /** The digest of each piece, in order. */
  pieces: string[];
}

export interface StoredFile {
  /** SHA-256 of the file, in hex. */
  digest: string;
  size: number;
}

/** Files of any size, known by their hash. Pack a folder into one file first. */
export class Artifacts {
  constructor(private readonly blobs: Blobs) {}

  /** Once it resolves, every caller and worker can fetch the file. */
  async put(path: string): Promise<StoredFile> {
    const hash = newHash();
    const manifest: Manifest = { version: MANIFEST_VERSION, pieces: [] };
    let size = 0;
    for await (const piece of createReadStream(path, { highWaterMark: PIECE_BYTES })) {
      const name = digest(piece);
      await this.blobs.putBlob(`pieces/${name}`, piece);
      manifest.pieces.push(name);
      hash.update(piece);
      size += piece.length;
    }
    const whole = hash.digest("hex");
    await this.blobs.putBlob(`files/${whole}`, Buffer.from(JSON.stringify(manifest)));
    return { digest: whole, size };
  }

  async has(fileDigest: string): Promise<boolean> {
    return (await this.#manifest(fileDigest)) !== undefined;
  }

  /** Writes the file at `path`. If it is missing or does not have that hash, throws and leaves nothing there. */
  async fetch(fileDigest: string, path: string): Promise<void> {
    const manifest = await this.#manifest(fileDigest);
    if (!manifest) throw new CLIError("NOT_FOUND", `The artifact ${fileDigest} is not in the store.`);
    makeFolder(dirname(path));
    try {
      if ((await this.#assemble(manifest, path)) !== fileDigest)
        throw new CLIError("DAMAGED_FILE", `The stored artifact ${fileDigest} no longer has that hash.`);
    } catch (error) {
      rmSync(path, { force: true });
      throw error;
    }
  }

  async #manifest(fileDigest: string): Promise<Manifest | undefined> {
    const bytes = await this.blobs.getBlob(`files/${fileDigest}`);
    if (!bytes) return undefined;
    const manifest: Manifest = JSON.parse(decodeText(bytes));
    checkVersion(`The artifact ${fileDigest}`, manifest.version, MANIFEST_VERSION);
    return manifest;
  }

  /** Resolves to the hash of what it wrote. */
  async #assemble({ pieces }: Manifest, path: string): Promise<string> {
    const hash = newHash();
    const file = await open(path, "w", 0o600);
    try {
      for (const name of pieces) {
        const piece = (await this.blobs.getBlob(`pieces/${name}`)) ?? new Uint8Array();
        hash.update(piece);
        await file.appendFile(piece);
      }
    } finally {
      await file.close();
    }
    return hash.digest("hex");
  }
}
