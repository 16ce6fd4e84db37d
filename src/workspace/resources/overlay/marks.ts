import { dirname, join } from "node:path";
import * as z from "zod/mini";
import { CLIError, configError, errorCode } from "../../../core/errors.ts";
import { decodeText } from "../../../core/files.ts";
import { parseJson } from "../../../core/formats/json.ts";
import { checkVersion } from "../../../core/formats/records.ts";
import type { ByteRange, FileInfo, Pieces } from "../../../program/doors.ts";
import { NEVER } from "../bulk.ts";
import { appendIn, readStreamIn, statIn, writeStreamIn } from "../defaults.ts";
import type { Resource } from "../resource.ts";

const VERSION = 1;

const STATE = z.object({
  kind: z.enum(["file", "directory", "link"]),
  /** Absent from something new that was given none. */
  mode: z.optional(z.int().check(z.gte(0), z.lte(0o777))),
  target: z.optional(z.string()),
  /** Of a file's content. The overlay's own content has none stored, so that appending stays cheap. */
  hash: z.optional(z.string()),
  /** Of a folder. A file's time is that of its content. */
  modifiedMs: z.optional(z.number()),
});

/** `base` is what the disk held when the overlay first changed the path. Null is nothing. */
const MARK = z.object({ base: z.nullable(STATE), now: z.nullable(STATE) });

export type State = z.output<typeof STATE>;
export type Mark = z.output<typeof MARK>;

/** `/a/b` is kept in `/v1/in/a/in/b`. A user's names are only ever inside an `in`, so none can meet ours. */
const placeOf = (path: string) => `/v${VERSION}${path === "/" ? "" : path.replaceAll("/", "/in/")}`;

/** The path whose changes are kept in this folder of the store. Undefined for any other part of the store. */
export function pathKeptIn(place: string): string | undefined {
  const below = new RegExp(`^/v${VERSION}((?:/in/[^/]+)+)$`).exec(place)?.[1];
  return below?.replace(/\/in(\/[^/]+)/g, "$1");
}

export const markFile = (path: string) => `${placeOf(path)}/mark.json`;
export const contentFile = (path: string) => `${placeOf(path)}/content`;

/** A file's bytes, or the place in the store where they wait. */
export type Content = Uint8Array | { draft: string };

const damaged = (path: string) =>
  new CLIError("DAMAGED_FILE", `The overlay's record of ${path.slice(1)} is damaged. Discard its changes.`);

/** An overlay's changes as they are stored. Each path has files of its own, so processes can share the store. */
export class Marks {
  constructor(readonly store: Resource) {}

  async check(): Promise<void> {
    const { store } = this;
    if (!store.write || !store.mkdir || !store.remove)
      throw configError("OverlayResource", `"changes" must be a resource that can be written.`);
    for (const { name } of (await store.list("/", NEVER)) ?? [])
      if (/^v\d+$/.test(name)) checkVersion("The overlay's store", Number(name.slice(1)), VERSION);
  }

  async get(path: string): Promise<Mark | undefined> {
    const bytes = await this.store.read(markFile(path), NEVER);
    if (!bytes) return undefined;
    const { data } = MARK.safeParse(parseJson(decodeText(bytes)));
    if (!data) throw damaged(path);
    return data;
  }

  /** The content goes first, so that a mark never lacks it. */
  async set(path: string, mark: Mark, content?: Content): Promise<void> {
    await this.#makeFolder(placeOf(path));
    if (content) await this.#putContent(contentFile(path), content);
    await this.store.write?.(markFile(path), Buffer.from(JSON.stringify(mark)), NEVER);
    if (mark.now?.kind !== "file") await this.#removeAll(contentFile(path));
  }

  /** The names in a folder that may have a mark. */
  async namesIn(path: string): Promise<string[]> {
    return ((await this.store.list(`${placeOf(path)}/in`, NEVER)) ?? []).map(({ name }) => name);
  }

  async content(path: string): Promise<Uint8Array> {
    const content = await this.store.read(contentFile(path), NEVER);
    if (!content) throw damaged(path);
    return content;
  }

  async *pieces(path: string, range: ByteRange = {}): Pieces {
    if (!(await this.contentInfo(path))) throw damaged(path);
    yield* readStreamIn(this.store, contentFile(path), range, NEVER);
  }

  /** Stores content that no path has yet, for as long as `use` takes. */
  async withDraft(pieces: Pieces, use: (content: Content) => Promise<void>): Promise<void> {
    const draft = `/draft-${Math.random().toString(36).slice(2)}`;
    try {
      await writeStreamIn(this.store, draft, pieces, NEVER);
      await use({ draft });
    } finally {
      await this.#removeAll(draft);
    }
  }

  contentInfo(path: string): Promise<FileInfo | undefined> {
    return statIn(this.store, contentFile(path), NEVER);
  }

  append(path: string, content: Uint8Array): Promise<void> {
    return appendIn(this.store, contentFile(path), content, NEVER);
  }

  async touch(path: string, modifiedMs: number): Promise<void> {
    await this.store.setInfo?.(contentFile(path), { modifiedMs }, NEVER);
  }

  /** Forgets a path and all that is below it. The order is such that a kill leaves every remaining mark whole. */
  async clear(path: string): Promise<void> {
    for (const name of await this.namesIn(path)) await this.clear(join(path, name));
    await this.#removeAll(markFile(path));
    await this.#removeAll(placeOf(path));
  }

  async #putContent(place: string, content: Content): Promise<void> {
    const { store } = this;
    if (content instanceof Uint8Array) return store.write?.(place, content, NEVER);
    if (store.rename) return store.rename(content.draft, place, NEVER);
    return writeStreamIn(store, place, readStreamIn(store, content.draft, {}, NEVER), NEVER);
  }

  async #makeFolder(folder: string): Promise<void> {
    if (await statIn(this.store, folder, NEVER)) return;
    await this.#makeFolder(dirname(folder));
    await this.store.mkdir?.(folder, NEVER).catch(unless("EEXIST"));
  }

  async #removeAll(place: string): Promise<void> {
    const info = await statIn(this.store, place, NEVER);
    if (!info) return;
    const entries = info.kind === "directory" ? await this.store.list(place, NEVER) : [];
    for (const { name } of entries ?? []) await this.#removeAll(`${place}/${name}`);
    await this.store.remove?.(place, NEVER).catch(unless("ENOENT", "ENOTEMPTY"));
  }
}

/** Lets pass the failures that only mean that another process was at work too. */
function unless(...codes: string[]): (error: unknown) => void {
  return (error) => {
    if (!codes.includes(errorCode(error) ?? "")) throw error;
  };
}
