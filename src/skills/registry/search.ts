import { messageOf } from "../../core/errors.ts";
import { createQueue } from "../../core/queue.ts";
import type { Embedder } from "../../models/embeddings/embedder.ts";
import { cacheFileOf } from "../folder-index.ts";
import { indexText } from "../full-text.ts";
import { type RankGroup, rank } from "../rank.ts";
import type { SkillSummary } from "../skill.ts";
import type { RegistryListing, Searchable } from "./protocol.ts";

export interface SearchOptions {
  cacheFolder: string;
  /** Without it, only words are matched. */
  embedder?: Embedder;
  warn(message: string): void;
}

type Item = SkillSummary & Searchable;

/** Ranks what a registry holds, as the library ranks a folder. */
export class Search {
  readonly #group: RankGroup<Item>;
  /** Searches that came together would each embed whatever is new. */
  readonly #inTurn = createQueue();

  constructor(
    published: Searchable[],
    readonly options: SearchOptions,
  ) {
    const skills = published.map(({ listing, body }) => {
      const { name, description } = listing;
      return { id: name, displayName: name, description, listing, body };
    });
    this.#group = { skills, text: indexText(skills) };
  }

  async find(query: string): Promise<RegistryListing[]> {
    const ranked = (await this.#inTurn(() => this.#byMeaning(query))) ?? (await rank([this.#group], query));
    return ranked.map(({ listing }) => listing);
  }

  async #byMeaning(query: string): Promise<Item[] | undefined> {
    const { cacheFolder, embedder, warn } = this.options;
    try {
      const [vector] = (await embedder?.embed([query])) ?? [];
      if (!embedder || !vector) return undefined;
      const file = `${cacheFileOf(cacheFolder, embedder.name)}.vectors`;
      return await rank([{ ...this.#group, file }], query, { embedder, query: vector });
    } catch (error) {
      warn(`The embedding model failed, so only words are matched. ${messageOf(error)}`);
      return undefined;
    }
  }
}
