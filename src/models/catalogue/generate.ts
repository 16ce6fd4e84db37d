import * as z from "zod/mini";
import { CLIError } from "../../core/errors.ts";
import { asObject, isObject } from "../../core/formats/json.ts";
import { EFFORTS, type ModelFacts, type Price } from "../facts.ts";
import { CATALOGUE_VERSION, type Catalogue, type CatalogueIndex, type ModelList } from "./catalogue.ts";
import { ALIASES, CHOICES, RETIRED, TAKES_PATCHES } from "./choices.ts";
import { compareVersions, responsesNeed, versionOf } from "./versions.ts";

const count = z.number().check(z.positive());
const RATES = { input: z.number(), output: z.number(), cacheRead: z.number(), cacheWrite: z.number() };

/** One model, as the source describes it. */
const SOURCE_MODEL = z.object({
  id: z.string().check(z.regex(/^[!-~]{1,200}$/)),
  type: z.literal("chat"),
  api: z.string(),
  reasoning: z.boolean(),
  input: z.array(z.string()),
  contextWindow: count,
  maxTokens: count,
  cost: z.object({ ...RATES, tiers: z.optional(z.array(z.object({ ...RATES, inputTokensAbove: count }))) }),
  /** A level that is null is refused. `xhigh` and `max` are taken only where they are listed. */
  thinkingLevelMap: z.optional(z.record(z.string(), z.nullable(z.string()))),
  compat: z.optional(z.record(z.string(), z.unknown())),
  inputLimits: z.optional(
    z.object({
      maxRequestBytes: z.optional(count),
      images: z.optional(
        z.object({
          maxPerRequest: z.optional(count),
          maxPerMessage: z.optional(count),
          resize: z.optional(z.object({ maxWidth: count })),
        }),
      ),
    }),
  ),
});

type SourceModel = z.output<typeof SOURCE_MODEL>;

/** The source's data: each provider's file, parsed, by its name without `.json`. */
export interface CatalogueSource {
  name: string;
  generatedAt: string;
  files: Map<string, unknown>;
}

/** A catalogue that has not been written yet. */
export interface Generated {
  index: CatalogueIndex;
  lists: Record<string, ModelList>;
}

function thinkingFacts({
  id,
  reasoning,
  thinkingLevelMap: levels = {},
  compat = {},
}: SourceModel): ModelFacts {
  if (!reasoning) return { thinking: "none" };
  const alwaysThinks = levels.off === null || undefined;
  const claude = /claude-\D*(\d+(?:[-.]\d(?!\d))?)/.exec(id)?.[1];
  const sinceClaude46 = claude === undefined ? 1 : compareVersions(versionOf(claude), [4, 6]);
  if (sinceClaude46 < 0 || compat.thinkingConfig === "budget") return { thinking: "budget", alwaysThinks };
  if (compat.supportsReasoningEffort === false) return { thinking: "switch", alwaysThinks };
  const efforts = EFFORTS.filter((effort) =>
    effort === "xhigh" || effort === "max" ? levels[effort] : levels[effort] !== null,
  );
  return { thinking: "effort", efforts, takesBudget: sinceClaude46 === 0 || undefined, alwaysThinks };
}

/** A router's price depends on where it sends a request, and the source gives that as zero or less. */
function priceOf({ id, cost: { tiers, ...rates } }: SourceModel): Price | undefined {
  if (rates.input <= 0 && !id.endsWith(":free")) return undefined;
  return { ...rates, tiers: tiers?.map(({ inputTokensAbove: above, ...others }) => ({ above, ...others })) };
}

function cachingOf({ id }: SourceModel, isOpenAi: boolean): ModelFacts["caching"] {
  if (id.includes("claude")) return "marks";
  return isOpenAi ? "key" : undefined;
}

function factsOf(model: SourceModel, provider: string): ModelFacts {
  const { images, maxRequestBytes } = model.inputLimits ?? {};
  const isOpenAi = provider === "openai" || provider === "azure";
  const chatAtAzure = provider === "azure" ? "chat" : undefined;
  return {
    wire: model.api.endsWith("openai-responses") ? "responses" : chatAtAzure,
    needsResponses: isOpenAi ? responsesNeed(model.id) : undefined,
    contextTokens: model.contextWindow,
    outputTokens: model.maxTokens,
    takesImages: model.input.includes("image"),
    takesPatches: TAKES_PATCHES.test(model.id) || undefined,
    maxImages: images?.maxPerRequest ?? images?.maxPerMessage,
    maxImageSide: images?.resize?.maxWidth,
    maxRequestBytes,
    ...thinkingFacts(model),
    caching: cachingOf(model, isOpenAi),
    price: priceOf(model),
  };
}

/** The source groups a provider's models by API. What is not a chat model of the known shape is left out. */
function servedModels(source: CatalogueSource, provider: string): ModelList {
  const { source: name = provider, only } = CHOICES[provider] ?? {};
  const file = source.files.get(name);
  const groups = Object.values(asObject(file)).filter(isObject);
  const models = groups.flatMap(Object.values).flatMap((each) => SOURCE_MODEL.safeParse(each).data ?? []);
  const reachable = models.filter(({ id }) => only?.test(id) ?? true);
  return Object.fromEntries(reachable.map((model) => [model.id, factsOf(model, provider)]));
}

/** The served models, then those that an earlier catalogue had and the source has dropped. */
function withRetired(served: ModelList, earlier: ModelList, provider: string, day: string): ModelList {
  const dropped = Object.entries(earlier)
    .filter(([name]) => !Object.hasOwn(served, name))
    .map(([name, { price, retired = day }]) => [name, { price, retired }]);
  const known = Object.entries(RETIRED[provider] ?? {}).map(([name, retired]) => [name, { retired }]);
  return { ...served, ...Object.fromEntries([...dropped, ...known]) };
}

function newest(list: ModelList | undefined, pattern: RegExp): string | undefined {
  const names = Object.keys(list ?? {}).filter((name) => pattern.test(name) && !list?.[name]?.retired);
  return names.sort((left, right) => compareVersions(versionOf(right), versionOf(left)))[0];
}

/** Turns the source into a catalogue. Throws if a provider would be left with no default model. */
export function generateCatalogue(source: CatalogueSource, earlier: Catalogue | undefined): Generated {
  const lists: Record<string, ModelList> = {};
  const picks: CatalogueIndex["picks"] = {};
  const day = source.generatedAt.slice(0, 10);
  for (const [provider, choice] of Object.entries(CHOICES)) {
    const list = withRetired(
      servedModels(source, provider),
      earlier?.modelsOf(provider) ?? {},
      provider,
      day,
    );
    const main = newest(list, choice.main);
    if (!main) {
      const problem = `${source.name} has no model that this Belay would choose for ${provider}`;
      throw new CLIError("CATALOGUE_UNREADABLE", `${problem}, so nothing was changed. Upgrade Belay.`);
    }
    lists[provider] = list;
    picks[provider] = { main, side: newest(list, choice.side) ?? main };
  }
  const aliases = Object.entries(ALIASES).flatMap(([alias, [provider, pattern]]) => {
    const model = newest(lists[provider], pattern);
    return model ? [[alias, model]] : [];
  });
  const about = { source: source.name, generatedAt: source.generatedAt };
  return {
    index: { version: CATALOGUE_VERSION, ...about, aliases: Object.fromEntries(aliases), picks },
    lists,
  };
}
