import type { FileInfo } from "../../../program/doors.ts";
import type { ListedEntry, Resource } from "../resource.ts";

type Reading = Pick<Resource, "list" | "read">;
type Writing = Reading & Required<Pick<Resource, "stat" | "write" | "mkdir" | "remove">>;

/** Hands each call to a client that loads at first use, so that importing the library loads no driver. */
export class RemoteResource<Client extends Reading> {
  readonly remote = true;
  protected loading?: Promise<Client>;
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

  protected client(): Promise<Client> {
    this.loading ??= this.#load();
    return this.loading;
  }
}

/** A class of its own, because a mount is writable if its resource has these methods. */
export class WritableRemoteResource<Client extends Writing> extends RemoteResource<Client> {
  async stat(path: string, signal: AbortSignal): Promise<FileInfo | undefined> {
    return (await this.client()).stat(path, signal);
  }

  async write(path: string, content: Uint8Array, signal: AbortSignal): Promise<void> {
    return (await this.client()).write(path, content, signal);
  }

  async mkdir(path: string, signal: AbortSignal): Promise<void> {
    return (await this.client()).mkdir(path, signal);
  }

  async remove(path: string, signal: AbortSignal): Promise<void> {
    return (await this.client()).remove(path, signal);
  }
}
