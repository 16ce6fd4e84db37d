import type { ByteRange, FileInfo, Pieces } from "../../../program/doors.ts";
import type { ListedEntry, Resource } from "../resource.ts";

type Reading = Pick<Resource, "list" | "read" | "close">;
type Streaming = Reading & Required<Pick<Resource, "stat" | "readStream">>;
type Writing = Streaming & Required<Pick<Resource, "write" | "writeStream" | "append" | "mkdir" | "remove">>;

/** The clients that bundle no driver of any weight. */
export const clients = () => import("./clients.ts");

/** Hands each call to a client that loads at first use, so that importing the library loads no driver. */
export class RemoteResource<Client extends Reading> {
  readonly remote = true;
  #loading?: Promise<Client>;
  readonly #load: () => Promise<Client>;

  constructor(load: () => Promise<Client>) {
    this.#load = load;
  }

  async list(path: string, signal: AbortSignal): Promise<ListedEntry[] | undefined> {
    return (await this.client()).list(path, signal);
  }

  async read(path: string, signal: AbortSignal): Promise<Uint8Array | undefined> {
    return (await this.client()).read(path, signal);
  }

  async close(): Promise<void> {
    // A config that was refused opened nothing.
    const client = await this.#loading?.catch(() => undefined);
    await client?.close?.();
  }

  protected client(): Promise<Client> {
    this.#loading ??= this.#load();
    return this.#loading;
  }
}

class StreamingRemoteResource<Client extends Streaming> extends RemoteResource<Client> {
  async stat(path: string, signal: AbortSignal): Promise<FileInfo | undefined> {
    return (await this.client()).stat(path, signal);
  }

  async *readStream(path: string, range: ByteRange, signal: AbortSignal): Pieces {
    yield* (await this.client()).readStream(path, range, signal);
  }
}

/** A class of its own, because a mount is writable if its resource has these methods. */
export class WritableRemoteResource<Client extends Writing> extends StreamingRemoteResource<Client> {
  readonly appendCreates = true;

  async write(path: string, content: Uint8Array, signal: AbortSignal, ifVersion?: string): Promise<void> {
    return (await this.client()).write(path, content, signal, ifVersion);
  }

  async writeStream(path: string, pieces: Pieces, signal: AbortSignal, ifVersion?: string): Promise<void> {
    return (await this.client()).writeStream(path, pieces, signal, ifVersion);
  }

  async append(path: string, content: Uint8Array, signal: AbortSignal): Promise<void> {
    return (await this.client()).append(path, content, signal);
  }

  async mkdir(path: string, signal: AbortSignal): Promise<void> {
    return (await this.client()).mkdir(path, signal);
  }

  async remove(path: string, signal: AbortSignal, ifVersion?: string): Promise<void> {
    return (await this.client()).remove(path, signal, ifVersion);
  }
}
