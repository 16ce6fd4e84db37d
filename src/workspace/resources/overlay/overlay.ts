import { createQueue } from "../../../core/queue.ts";
import type { ByteRange, Entry, FileInfo, Pieces } from "../../../program/doors.ts";
import { type DiskOptions, DiskResource } from "../disk.ts";
import { RAMResource } from "../ram.ts";
import type { Resource } from "../resource.ts";
import type { Layers } from "./layers.ts";
import type { OverlayChange, OverlayDiff } from "./types.ts";

const operations = () => import("./operations.ts");

export interface OverlayOptions extends DiskOptions {
  /** Where the changes are kept. It must be writable, and hold nothing else. Default: in memory. */
  changes?: Resource;
  /** Runs a file's first append while no other process makes one. Needed only where processes share `changes`. */
  alone?: (work: () => Promise<void>) => Promise<void>;
}

/** A folder of this machine that seems to be writable. It stays as it is until `apply`. */
export class OverlayResource implements Resource {
  readonly kind = "overlay";
  readonly appendCreates = true;
  readonly config: { root: string };
  /** Every change, in a layout of the overlay's own. */
  readonly changes: Resource;
  readonly #folder: DiskOptions;
  readonly #lower: DiskResource;
  readonly #queue = createQueue();
  readonly #alone: NonNullable<OverlayOptions["alone"]>;
  #layers: Promise<Layers> | undefined;

  constructor(
    { changes = new RAMResource(), alone = (work) => work(), root, hidden, drafts }: OverlayOptions,
    where = "OverlayResource",
  ) {
    this.#lower = new DiskResource({ root, hidden, drafts }, where);
    this.config = this.#lower.config;
    this.changes = changes;
    this.#alone = alone;
    this.#folder = { root: this.config.root, hidden, drafts };
  }

  async list(path: string): Promise<Entry[] | undefined> {
    return (await this.#open()).list(path);
  }

  async stat(path: string): Promise<FileInfo | undefined> {
    return (await this.#open()).stat(path);
  }

  async read(path: string): Promise<Uint8Array | undefined> {
    return (await this.#open()).read(path);
  }

  write(path: string, content: Uint8Array): Promise<void> {
    return this.#inTurn((layers) => layers.write(path, content));
  }

  async *readStream(path: string, range: ByteRange): Pieces {
    yield* (await this.#open()).readStream(path, range);
  }

  /** Whatever makes the pieces may change this overlay too, so they are gathered before this takes its turn. */
  async writeStream(path: string, pieces: Pieces): Promise<void> {
    const { marks } = await this.#open();
    await marks.withDraft(pieces, (draft) => this.#inTurn((layers) => layers.write(path, draft)));
  }

  append(path: string, content: Uint8Array): Promise<void> {
    return this.#inTurn((layers) => layers.append(path, content, this.#alone));
  }

  mkdir(path: string): Promise<void> {
    return this.#inTurn((layers) => layers.mkdir(path));
  }

  link(path: string, target: string): Promise<void> {
    return this.#inTurn((layers) => layers.link(path, target));
  }

  remove(path: string): Promise<void> {
    return this.#inTurn((layers) => layers.remove(path));
  }

  setInfo(path: string, info: Pick<FileInfo, "mode" | "modifiedMs">): Promise<void> {
    return this.#inTurn((layers) => layers.setInfo(path, info));
  }

  /** What `apply` would do to the folder as it is now. */
  diff(): Promise<OverlayDiff> {
    return this.#inTurn(async (layers) => (await operations()).diff(layers));
  }

  /**
   * Writes the changes to the folder, and clears them. If a file on disk has changed since the overlay first changed
   * it, this throws `OVERLAY_CONFLICT` and writes nothing, unless `force` lets the overlay win.
   */
  apply({ force = false } = {}): Promise<OverlayChange[]> {
    return this.#inTurn(async (layers) => (await operations()).apply(layers, force));
  }

  discard(): Promise<void> {
    return this.#inTurn((layers) => layers.marks.clear("/"));
  }

  /** Another overlay of the same folder. */
  withChanges(changes: Resource): OverlayResource {
    return new OverlayResource({ ...this.#folder, changes });
  }

  #open(): Promise<Layers> {
    this.#layers ??= operations().then(({ openLayers }) => openLayers(this.#lower, this.changes));
    return this.#layers;
  }

  /** A change takes several steps, and those of two changes must not mix. */
  #inTurn<Result>(work: (layers: Layers) => Promise<Result>): Promise<Result> {
    return this.#queue(async () => work(await this.#open()));
  }
}
