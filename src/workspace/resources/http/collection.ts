import { digest } from "../../../core/digest.ts";
import { isObject } from "../../../core/formats/json.ts";
import { FileError, MAX_FILE_BYTES, MAX_FILE_SIZE } from "../resource.ts";
import type { JsonApi, JsonResponse } from "./api.ts";
import { fileName } from "./names.ts";
import { nextPage, type PageProgress } from "./pagination.ts";
import type { HTTPCollection } from "./types.ts";
import { printExactly, textAt, valueAt } from "./values.ts";

const LIST_FIELDS = ["items", "data", "results", "records", "value"];
const TITLE_FIELDS = ["name", "title", "summary", "subject"];

export interface RecordFile {
  name: string;
  /** Empty if the record has none. */
  id: string;
  /** The record as the list gave it. */
  content: Buffer;
}

/** Returns a check that is true the first time it meets each text. */
function firstTimes(): (text: string) => boolean {
  const seen = new Set<string>();
  return (text) => seen.size < seen.add(text).size;
}

/** One list of an API, as the files of one folder. */
export class Collection {
  readonly #api: JsonApi;
  readonly #folder: string;
  readonly #config: HTTPCollection;
  readonly #maxPages: number;
  /** Where each file was last seen. Without it, a list too large for the cache would be paged once for each file. */
  readonly #places = new Map<string, { page: URL; hash: string }>();

  constructor(api: JsonApi, folder: string, config: HTTPCollection, maxPages: number) {
    this.#api = api;
    this.#folder = folder;
    this.#config = config;
    this.#maxPages = maxPages;
  }

  /** In the API's order. Each page is fetched when it is reached. */
  async *files(signal: AbortSignal): AsyncGenerator<RecordFile> {
    const isNew = firstTimes();
    const copies = new Map<string, number>();
    let bytes = 0;
    this.#places.clear();
    for await (const { record, page } of this.#records(signal)) {
      const [title, id, content] = [this.#titleOf(record), this.#idOf(record), printExactly(record)];
      const hash = digest(content);
      // A record comes twice when the list shifts between two pages.
      if (id && !isNew(hash)) continue;
      bytes += content.length;
      if (bytes > MAX_FILE_BYTES) throw this.#tooLong(`${MAX_FILE_SIZE}. Narrow its "query"`);
      const plainName = fileName(title, id);
      const copy = (copies.get(plainName) ?? 0) + 1;
      copies.set(plainName, copy);
      const name = fileName(title, id, copy);
      this.#places.set(name, { page, hash });
      yield { name, id, content };
    }
  }

  /** One record, as the list gives it. */
  async listed(name: string, signal: AbortSignal): Promise<Uint8Array | undefined> {
    const unchanged = await this.#whereLastSeen(name, signal);
    if (unchanged) return unchanged;
    let found: Buffer | undefined;
    // Going on to the end finds the new place of every other file.
    for await (const file of this.files(signal)) if (file.name === name) found = file.content;
    return found;
  }

  /** Whether the record is read from a URL of its own. No URL can hold `.` or `..` as a part of its path. */
  hasDetail(id: string): boolean {
    return this.#config.detail !== undefined && !/^\.{0,2}$/.test(id);
  }

  async detail(id: string, path: string, signal: AbortSignal): Promise<Uint8Array | undefined> {
    const { detail = "" } = this.#config;
    const { path: template, item } = typeof detail === "string" ? { path: detail, item: undefined } : detail;
    const url = this.#api.urlOf(template.replaceAll("{id}", encodeURIComponent(id)));
    const reply = await this.#api.get(url, path, signal);
    if (!reply) return undefined;
    const record = item ? valueAt(reply.body, item) : reply.body;
    if (record === undefined) throw this.#api.fault(url, `has no "${item}". Check "detail"`, path);
    return printExactly(this.#api.withoutSecrets(record));
  }

  async #whereLastSeen(name: string, signal: AbortSignal): Promise<Buffer | undefined> {
    const place = this.#places.get(name);
    if (!place) return undefined;
    // A cursor may have expired. Any other fault is met again, and reported, when the list is read afresh.
    const reply = await this.#api.get(place.page, this.#path(), signal).catch(() => undefined);
    const contents = reply ? this.#recordsIn(reply).map(printExactly) : [];
    return contents.find((content) => digest(content) === place.hash);
  }

  async *#records(signal: AbortSignal): AsyncGenerator<{ record: unknown; page: URL }> {
    const isNew = firstTimes();
    const progress: PageProgress = { pages: 0, records: 0, lastId: undefined };
    for (let url: URL | undefined = this.#firstUrl(); url; ) {
      if (!isNew(url.href)) throw this.#looping(url);
      const reply = await this.#page(url, progress, signal);
      if (!reply) return;
      const records = this.#recordsIn(reply);
      if (records.length > 0 && !isNew(digest(JSON.stringify(records)))) throw this.#looping(url);
      // One more page is allowed if it is the empty one that ends the list.
      if (progress.pages >= this.#maxPages + (records.length > 0 ? 0 : 1))
        throw this.#tooLong(
          `${this.#maxPages} pages. Narrow its "query", ask for larger pages, or raise "maxPages"`,
        );
      for (const record of records) yield { record, page: url };
      progress.pages += 1;
      progress.records += records.length;
      progress.lastId = records.length > 0 ? this.#idOf(records.at(-1)) : undefined;
      url = this.#nextUrl(reply, progress);
    }
  }

  /** Undefined past the last of numbered pages, where some APIs answer 404. */
  async #page(url: URL, { pages }: PageProgress, signal: AbortSignal): Promise<JsonResponse | undefined> {
    const reply = await this.#api.get(url, this.#path(), signal);
    if (reply || (pages > 0 && this.#config.pagination?.type === "page")) return reply;
    throw this.#fault(url, `was not found. Check ${pages > 0 ? '"pagination"' : '"baseUrl" and "path"'}`);
  }

  #firstUrl(): URL {
    const { path = encodeURIComponent(this.#folder), query = {}, pagination } = this.#config;
    const url = this.#api.urlOf(path);
    for (const [name, values] of Object.entries(query))
      for (const value of [values].flat()) url.searchParams.append(name, String(value));
    if (pagination && "first" in pagination && pagination.first !== undefined)
      url.searchParams.set(pagination.param ?? pagination.type, String(pagination.first));
    return url;
  }

  #nextUrl(reply: JsonResponse, progress: PageProgress): URL | undefined {
    const next = nextPage(this.#config.pagination, reply, progress);
    if (!next) return undefined;
    if ("problem" in next) throw this.#fault(reply.url, `${next.problem}. Check "pagination"`);
    if ("link" in next) return this.#api.follow(next.link, reply.url, this.#path());
    const url = this.#firstUrl();
    url.searchParams.set(next.param, next.value);
    return url;
  }

  #recordsIn(reply: JsonResponse): unknown[] {
    return this.#listIn(reply).map((record) => this.#api.withoutSecrets(record));
  }

  #listIn({ url, body }: JsonResponse): unknown[] {
    const { items } = this.#config;
    if (Array.isArray(body) && (!items || body.length === 0)) return body;
    const keys = isObject(body) ? Object.keys(body) : [];
    const lists = keys.filter((key) => Array.isArray(valueAt(body, key)));
    const obvious = [this.#folder, ...LIST_FIELDS].find((key) => lists.includes(key));
    const field = items ?? obvious ?? (lists.length === 1 && lists[0] !== "errors" ? lists[0] : undefined);
    const records = field === undefined ? undefined : valueAt(body, field);
    // Servers written in Go send null for an empty list.
    if (records === null || Array.isArray(records)) return records ?? [];
    const found = keys.length > 0 ? `. Its fields are ${this.#api.quote(keys.join(", "))}` : "";
    throw this.#fault(
      url,
      `has no list ${items ? `at "${items}"` : "that is plainly its records"}${found}. Check "items"`,
    );
  }

  #idOf(record: unknown): string {
    return textAt(record, this.#config.id ?? "id");
  }

  #titleOf(record: unknown): string {
    const fields = this.#config.name ? [this.#config.name] : TITLE_FIELDS;
    return fields.map((field) => textAt(record, field)).find(Boolean) ?? "";
  }

  #path(): string {
    return `/${this.#folder}`;
  }

  #fault(url: URL, problem: string): FileError {
    return this.#api.fault(url, problem, this.#path());
  }

  #looping(url: URL): FileError {
    return this.#fault(url, 'gave the same page twice, so the list would never end. Check "pagination"');
  }

  #tooLong(limit: string): FileError {
    return new FileError("EFBIG", this.#path(), `the collection is over the limit of ${limit}`);
  }
}
