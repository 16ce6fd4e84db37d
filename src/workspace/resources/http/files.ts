import type { JsonObject } from "../../../core/formats/json.ts";
import type { RemoteContext } from "../remote/setup.ts";
import type { ListedEntry } from "../resource.ts";
import { JsonApi } from "./api.ts";
import { Collection } from "./collection.ts";
import { httpConfig } from "./config.ts";
import { idIn } from "./names.ts";

const DEFAULT_MAX_PAGES = 1000;

/** A folder for each collection, and in it a file for each record. */
export class HTTPFiles {
  readonly #collections = new Map<string, Collection>();

  constructor(given: JsonObject, { where, env }: RemoteContext) {
    const config = httpConfig(given, where);
    const { collections, maxPages = DEFAULT_MAX_PAGES } = config;
    const api = new JsonApi(config, env);
    for (const [folder, collection] of Object.entries(collections))
      this.#collections.set(folder, new Collection(api, folder, collection ?? {}, maxPages));
  }

  async list(path: string, signal: AbortSignal): Promise<ListedEntry[] | undefined> {
    if (path === "/") return [...this.#collections.keys()].map((name) => ({ name, kind: "directory" }));
    const collection = this.#collections.get(path.slice(1));
    if (!collection) return undefined;
    const entries: ListedEntry[] = [];
    for await (const { name, id, content } of collection.files(signal)) {
      const known = collection.hasDetail(id) ? {} : { size: content.length, content };
      entries.push({ name, kind: "file", ...known });
    }
    return entries;
  }

  async read(path: string, signal: AbortSignal): Promise<Uint8Array | undefined> {
    const [, folder = "", name = "", ...deeper] = path.split("/");
    const collection = this.#collections.get(folder);
    const id = idIn(name);
    if (!collection || id === undefined || deeper.length > 0) return undefined;
    if (collection.hasDetail(id)) return collection.detail(id, path, signal);
    return collection.listed(name, signal);
  }
}
