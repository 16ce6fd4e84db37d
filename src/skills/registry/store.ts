import { rmSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../../core/digest.ts";
import { CLIError } from "../../core/errors.ts";
import { storedNames } from "../../core/files.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import { readRecord } from "../../core/formats/records.ts";
import { writeRecord } from "../../core/write-file.ts";
import {
  type Feedback,
  NOUNS,
  type Publication,
  type RegistryKind,
  type RegistryListing,
  type Searchable,
} from "./protocol.ts";
import { Search, type SearchOptions } from "./search.ts";

/** Anyone may send feedback, so there must be an end to it. */
const MAX_FEEDBACK_COUNT = 1000;

interface Entry extends Searchable {
  version: 1;
  /** The file under `documents` that is served. */
  documentFile: string;
  publishedAt: string;
  deletedAt?: string;
}

interface StoredDocument {
  version: 1;
  document: JsonObject;
}

interface StoredFeedback {
  version: 1;
  items: Feedback[];
}

/** macOS would give `Jq` and `jq` one file. */
const keyOf = (name: string) => name.toLowerCase();

/** A registry's skills, or its tools. Entries are held in memory, so only one process may use a folder. */
export class RegistryStore {
  readonly #entries = new Map<string, Entry>();
  readonly #folder: string;
  /** Built at the first search after a change. */
  #search: Search | undefined;

  constructor(
    root: string,
    readonly kind: RegistryKind,
    readonly searching: Omit<SearchOptions, "cacheFolder">,
  ) {
    this.#folder = join(root, kind);
    const names = storedNames(this.#folder);
    for (const name of names.filter((each) => each.endsWith(".json"))) {
      const entry = readRecord<Entry>(join(this.#folder, name), 1);
      if (entry) this.#entries.set(keyOf(entry.listing.name), entry);
    }
  }

  list(): RegistryListing[] {
    return this.#offered().map(({ listing }) => listing);
  }

  search(query: string): Promise<RegistryListing[]> {
    this.#search ??= new Search(this.#offered(), {
      ...this.searching,
      cacheFolder: join(this.#folder, "cache"),
    });
    return this.#search.find(query);
  }

  get(name: string): JsonObject {
    const { listing, documentFile } = this.#published(name);
    const stored = readRecord<StoredDocument>(this.#documentPath(documentFile), 1);
    if (!stored) throw new Error(`${this.#documentPath(documentFile)} is missing.`);
    return { ...listing, ...stored.document };
  }

  /** The entry changes last, so a publication that is cut short leaves the one before it whole. */
  publish({ listing, body, document }: Publication): { replaced: boolean } {
    const old = this.#entries.get(keyOf(listing.name));
    const documentFile = `${keyOf(listing.name)}-${digest(JSON.stringify(document)).slice(0, 16)}.json`;
    const stored: StoredDocument = { version: 1, document };
    writeRecord(this.#documentPath(documentFile), stored);
    this.#save({ version: 1, listing, body, documentFile, publishedAt: new Date().toISOString() });
    if (old && old.documentFile !== documentFile)
      rmSync(this.#documentPath(old.documentFile), { force: true });
    return { replaced: old !== undefined };
  }

  delete(name: string): void {
    this.#save({ ...this.#published(name), deletedAt: new Date().toISOString() });
  }

  restore(name: string): void {
    this.#save({ ...this.#known(name), deletedAt: undefined });
  }

  feedback(name: string): Feedback[] {
    return readRecord<StoredFeedback>(this.#feedbackPath(this.#known(name)), 1)?.items ?? [];
  }

  addFeedback(name: string, text: string): void {
    const entry = this.#published(name);
    const items = [
      ...this.feedback(name),
      { at: new Date().toISOString(), text, version: entry.listing.version },
    ];
    if (items.length > MAX_FEEDBACK_COUNT)
      throw new CLIError(
        "TOO_LARGE",
        `'${name}' has reached the limit of ${MAX_FEEDBACK_COUNT} pieces of feedback.`,
      );
    const stored: StoredFeedback = { version: 1, items };
    writeRecord(this.#feedbackPath(entry), stored);
  }

  #offered(): Entry[] {
    const entries = [...this.#entries.values()].filter(({ deletedAt }) => !deletedAt);
    return entries.sort((a, b) => a.listing.name.localeCompare(b.listing.name));
  }

  #known(name: string): Entry {
    const entry = this.#entries.get(keyOf(name));
    if (entry) return entry;
    throw new CLIError("NOT_FOUND", `The registry has no ${NOUNS[this.kind]} '${name}'.`);
  }

  #published(name: string): Entry {
    const entry = this.#known(name);
    if (!entry.deletedAt) return entry;
    throw new CLIError("NOT_FOUND", `The ${NOUNS[this.kind]} '${name}' was deleted from the registry.`);
  }

  #save(entry: Entry): void {
    const key = keyOf(entry.listing.name);
    writeRecord(join(this.#folder, `${key}.json`), entry);
    this.#entries.set(key, entry);
    this.#search = undefined;
  }

  #documentPath(file: string): string {
    return join(this.#folder, "documents", file);
  }

  #feedbackPath({ listing }: Entry): string {
    return join(this.#folder, "feedback", `${keyOf(listing.name)}.json`);
  }
}
