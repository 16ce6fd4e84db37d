import { basename, dirname, join } from "node:path";
import { LRUCache } from "lru-cache";
import { untilAborted } from "../../core/abort.ts";
import { digest, newHash } from "../../core/digest.ts";
import { ancestors, isInside } from "../../core/folders.ts";
import type { ByteRange, Entry, FileInfo, Pieces } from "../../program/doors.ts";
import { statIn } from "../resources/defaults.ts";
import { piecesOf } from "../resources/pieces.ts";
import { FileError, type Resource } from "../resources/resource.ts";
import type { CacheOptions } from "./mounts.ts";

const DEFAULT_MAX_BYTES = 64 * 2 ** 20;
const DEFAULT_SECONDS = 600;
export const MAX_FINGERPRINTS = 10_000;

/** A file up to this size is fetched whole and kept, whatever part of it is wanted. */
const SMALL_FILE_BYTES = 2 ** 20;
/** A file up to this size is kept once it has been streamed to its end. */
const MAX_KEPT_STREAM_BYTES = 16 * 2 ** 20;

/** Roughly what one key or entry takes in memory, besides its name. */
const OVERHEAD_BYTES = 200;

interface Answers {
  list: Map<string, Entry> | undefined;
  stat: FileInfo | undefined;
  read: Uint8Array | undefined;
}

/** Hears the hash of the content that a read has come from. */
export type ReadListener = (hash: string) => void;

type Question = keyof Answers;

/** The wrapper lets "nothing is there" be kept too. */
type Kept = { answer: Answers[Question] };

function sizeOf({ answer }: Kept, key: string): number {
  const own = OVERHEAD_BYTES + key.length;
  if (answer instanceof Uint8Array) return own + answer.length;
  const names = answer instanceof Map ? [...answer.keys()] : [];
  return names.reduce((sum, name) => sum + OVERHEAD_BYTES + name.length, own);
}

/** A remote resource's answers, kept for a while within a size bound. */
export class CachedStore {
  /** The hash of each of the files that were read last. A snapshot keeps them, to notice drift. */
  readonly fingerprints = new LRUCache<string, string>({ max: MAX_FINGERPRINTS });
  readonly #kept: LRUCache<string, Kept> | undefined;
  readonly #underWay = new Map<string, { answer: Promise<Answers[Question]>; signal: AbortSignal }>();
  #changes = 0;

  constructor(
    readonly resource: Resource,
    { maxBytes = DEFAULT_MAX_BYTES, seconds = DEFAULT_SECONDS }: CacheOptions = {},
  ) {
    const bounds = { maxSize: Math.ceil(maxBytes), ttl: Math.ceil(seconds * 1000), sizeCalculation: sizeOf };
    this.#kept = maxBytes > 0 && seconds > 0 ? new LRUCache(bounds) : undefined;
  }

  async list(path: string, signal: AbortSignal): Promise<Entry[] | undefined> {
    const listing = await this.#listing(path, signal);
    return listing && [...listing.values()];
  }

  async stat(path: string, signal: AbortSignal): Promise<FileInfo | undefined> {
    const { resource } = this;
    const folder = dirname(path);
    // A folder may be huge, so it is listed for one name only when there is no other way.
    if (!resource.stat || this.#kept?.has(`list ${folder}`))
      return (await this.#listing(folder, signal))?.get(basename(path));
    return this.#ask("stat", path, signal, async () => resource.stat?.(path, signal));
  }

  /** Asks again about a path that seems to be missing, since `touch` and `>>` would replace a file made meanwhile. */
  async statBeforeWriting(path: string, signal: AbortSignal): Promise<FileInfo | undefined> {
    const folder = dirname(path);
    const isKept = this.#kept?.has(`list ${folder}`) || this.#kept?.has(`stat ${path}`);
    const info = await this.stat(path, signal);
    if (info || !isKept) return info;
    const fresh = await untilAborted(statIn(this.resource, path, signal), signal);
    if (fresh) this.forget(path);
    return fresh;
  }

  async read(path: string, signal: AbortSignal, onRead?: ReadListener): Promise<Uint8Array | undefined> {
    const changes = this.#changes;
    const body = await this.#ask("read", path, signal, () => this.resource.read(path, signal));
    const hash = body && digest(body);
    if (changes === this.#changes) this.#noteRead(path, hash);
    if (hash) onRead?.(hash);
    // A caller may change what it is given.
    return body && new Uint8Array(body);
  }

  async *readStream(path: string, range: ByteRange, signal: AbortSignal, onRead?: ReadListener): Pieces {
    const { resource } = this;
    const isWorthStreaming = async () =>
      !this.#kept?.has(`read ${path}`) &&
      ((await this.stat(path, signal))?.size ?? Infinity) > SMALL_FILE_BYTES;
    if (resource.readStream && (await isWorthStreaming())) {
      const pieces = resource.readStream(path, range, signal);
      return yield* range.start || range.end !== undefined ? pieces : this.#noted(path, pieces, onRead);
    }
    const body = await this.read(path, signal, onRead);
    if (!body) throw new FileError("ENOENT", path);
    yield* piecesOf(body, range);
  }

  /** Forgets a file or an empty folder, and the folders above it, which a store may make or drop with it. */
  forget(path: string): void {
    this.#noteChange();
    this.fingerprints.delete(path);
    for (const each of ancestors(path))
      for (const question of ["list", "stat", "read"]) this.#kept?.delete(`${question} ${each}`);
  }

  /** Forgets every answer. What was read below `changed` may have been changed on purpose, which is no drift. */
  drop(changed = "/"): void {
    this.#noteChange();
    this.#kept?.clear();
    for (const path of [...this.fingerprints.keys()])
      if (isInside(path, changed)) this.fingerprints.delete(path);
  }

  #noteRead(path: string, hash: string | undefined): void {
    if (hash) this.fingerprints.set(path, hash);
    else this.fingerprints.delete(path);
  }

  /** Passes a whole file on. If the reader takes all of it, it counts as read. */
  async *#noted(path: string, pieces: Pieces, onRead?: ReadListener): Pieces {
    const changes = this.#changes;
    const hash = newHash();
    let held: Uint8Array[] | undefined = [];
    let size = 0;
    for await (const piece of pieces) {
      hash.update(piece);
      size += piece.length;
      if (size > MAX_KEPT_STREAM_BYTES) held = undefined;
      held?.push(piece);
      yield piece;
    }
    const fingerprint = hash.digest("hex");
    onRead?.(fingerprint);
    if (changes !== this.#changes) return;
    this.#noteRead(path, fingerprint);
    if (held) this.#kept?.set(`read ${path}`, { answer: Buffer.concat(held) });
  }

  #noteChange(): void {
    this.#changes++;
    this.#underWay.clear();
  }

  #listing(path: string, signal: AbortSignal): Promise<Answers["list"]> {
    return this.#ask("list", path, signal, async (keep) => {
      const listed = await this.resource.list(path, signal);
      if (!listed) return undefined;
      const listing = new Map<string, Entry>();
      for (const { content, ...entry } of listed) {
        if (content) keep(`read ${join(path, entry.name)}`, content);
        listing.set(entry.name, { size: content?.length, ...entry });
      }
      return listing;
    });
  }

  async #ask<Asked extends Question>(
    question: Asked,
    path: string,
    signal: AbortSignal,
    fetch: (keep: (key: string, answer: Answers[Question]) => void) => Promise<Answers[Asked]>,
  ): Promise<Answers[Asked]> {
    const key = `${question} ${path}`;
    const kept = this.#kept?.get(key);
    if (kept) return kept.answer as Answers[Asked];
    const shared = this.#underWay.get(key);
    // Commands look at many files at once. Another line's request is not shared, since that line may be cancelled.
    if (shared?.signal === signal) return shared.answer as Promise<Answers[Asked]>;
    const changes = this.#changes;
    const keep = (under: string, answer: Answers[Question]) => {
      // An answer that was on its way during a change may be from before it.
      if (changes === this.#changes) this.#kept?.set(under, { answer });
    };
    const request = { answer: untilAborted(fetch(keep), signal), signal };
    this.#underWay.set(key, request);
    try {
      const answer = await request.answer;
      keep(key, answer);
      return answer;
    } finally {
      if (this.#underWay.get(key) === request) this.#underWay.delete(key);
    }
  }
}
