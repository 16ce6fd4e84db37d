import { join } from "node:path";
import { belayFolders } from "../../core/folders.ts";
import { own } from "../../core/formats/json.ts";
import { readRecord } from "../../core/formats/records.ts";
import type { Env } from "../../core/host.ts";
import { packageFile } from "../../core/package.ts";
import type { ModelFacts } from "../facts.ts";

export const CATALOGUE_VERSION = 1;

/** `index.json`. Each provider's models are in a file beside it, so that a run reads only its own. */
export interface CatalogueIndex {
  version: typeof CATALOGUE_VERSION;
  /** The package that the data came from, and when that was generated. */
  source: string;
  generatedAt: string;
  aliases: Record<string, string>;
  /** By provider: its default model, and a cheaper one for side requests. */
  picks: Record<string, { main: string; side: string }>;
}

export type ModelList = Record<string, ModelFacts>;

interface CataloguePage {
  version: typeof CATALOGUE_VERSION;
  models: ModelList;
}

/** Whose lists say what a model is, when another provider serves it under its maker's name. */
const MAKERS = ["anthropic", "openai", "google", "deepseek", "mistral", "xai", "moonshot", "zai", "minimax"];

/** The same for the forms that one name takes: `us.anthropic.claude-x-4-6-v1`, `anthropic/claude-x-4.6`. */
function bareName(name: string): string {
  return name
    .toLowerCase()
    .replace(/^.*\/|^([a-z-]+\.)+(?=[a-z])/, "")
    .replace(/([-@]20\d\d-?\d\d-?\d\d)?(-v\d+(:\d+)?|:[a-z]+)?$/, "")
    .replaceAll(".", "-");
}

/** Where `belay models update` keeps its copy. */
export const updatedFolder = (env: Env): string => join(belayFolders(env).cache, "model-catalogue");

/** The facts of hosted models, as one folder has them. */
export class Catalogue {
  readonly #lists = new Map<string, ModelList>();

  private constructor(
    readonly folder: string,
    readonly index: CatalogueIndex,
  ) {}

  static at(folder: string): Catalogue | undefined {
    const index = readRecord<CatalogueIndex>(join(folder, "index.json"), CATALOGUE_VERSION);
    return index && new Catalogue(folder, index);
  }

  /** The one that came with this Belay. */
  static shipped(): Catalogue {
    const catalogue = Catalogue.at(packageFile("models"));
    if (!catalogue) throw new Error(`${packageFile("models")} is missing. Install Belay again.`);
    return catalogue;
  }

  /** The updated one, unless this Belay came with one that is as new. */
  static open(env: Env): Catalogue {
    const shipped = Catalogue.shipped();
    const updated = Catalogue.#updated(env);
    return updated && updated.index.generatedAt > shipped.index.generatedAt ? updated : shipped;
  }

  /** It is only a cache, so one that is damaged or from a later Belay is passed over, and can be fetched again. */
  static #updated(env: Env): Catalogue | undefined {
    try {
      return Catalogue.at(updatedFolder(env));
    } catch {
      return undefined;
    }
  }

  /** Retired models are included. A provider that the catalogue does not cover has none. */
  modelsOf(provider: string): ModelList {
    if (!own(this.index.picks, provider)) return {};
    const list =
      this.#lists.get(provider) ??
      readRecord<CataloguePage>(join(this.folder, `${provider}.json`), CATALOGUE_VERSION)?.models ??
      {};
    this.#lists.set(provider, list);
    return list;
  }

  /** The provider's own entry or, failing that, the maker's entry for the same model. */
  factsOf(provider: string, model: string): ModelFacts | undefined {
    const listed = own(this.modelsOf(provider), model);
    if (listed) return listed;
    const wanted = bareName(model);
    for (const list of [provider, ...MAKERS]) {
      const [, facts] = Object.entries(this.modelsOf(list)).find(([name]) => bareName(name) === wanted) ?? [];
      if (facts && !facts.retired) return list === provider ? facts : { ...facts, wire: undefined };
    }
    return undefined;
  }
}
