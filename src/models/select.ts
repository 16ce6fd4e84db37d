import { UsageError } from "../core/errors.ts";
import { own } from "../core/formats/json.ts";
import { didYouMean } from "../core/text.ts";
import type { Catalogue } from "./catalogue/catalogue.ts";
import { responsesNeed } from "./catalogue/versions.ts";
import type { ModelFacts } from "./facts.ts";
import { COMPATIBLE, type Provider } from "./providers.ts";

/** The providers and aliases in force, with those from settings. */
export interface ProviderTable {
  providers: readonly Provider[];
  aliases: Readonly<Record<string, string>>;
  catalogue: Catalogue;
}

export interface Selection {
  provider: Provider;
  /** As the provider knows it. */
  model: string;
}

/** The list in the catalogue that a provider serves. */
export const listOf = ({ id, lists = id }: Provider): string => lists;

function findProvider(id: string, { providers }: ProviderTable): Provider {
  const provider = [...providers, COMPATIBLE].find((each) => each.id === id);
  if (provider) return provider;
  const ids = providers.map((each) => each.id);
  throw new UsageError(
    `Unknown provider '${id}'.${didYouMean(id, ids) || ` Use one of: ${ids.join(", ")}.`}`,
  );
}

/** Drops a suffix such as `[1m]`, then follows the user's aliases and ours. */
function expand(name: string, { aliases }: ProviderTable): string {
  const follow = (each: string) => own(aliases, each) ?? each;
  return follow(follow(name.trim().replace(/\[\w+\]$/, "")));
}

const prefixOf = (name: string) => (name.includes("/") ? name.slice(0, name.indexOf("/")) : "");

const answersTo = (provider: Provider, prefix: string) =>
  provider.id === prefix || provider.prefixes?.includes(prefix);

/** Gateways name models `anthropic/claude-…` themselves, so such a prefix is theirs to keep. */
function withoutPrefix(name: string, provider: Provider, { catalogue }: ProviderTable): string {
  const isPrefixed = answersTo(provider, prefixOf(name)) && !own(catalogue.modelsOf(listOf(provider)), name);
  return isPrefixed ? name.slice(name.indexOf("/") + 1) : name;
}

/** A named provider wins, then a `provider/` prefix, then the first row that matches the name. */
export function selectModel(wanted: { model?: string; provider?: string }, table: ProviderTable): Selection {
  const named = wanted.provider === undefined ? undefined : findProvider(wanted.provider, table);
  const typed = wanted.model ?? named?.defaultModel;
  if (typed === undefined)
    throw new UsageError(`Name a model for ${named?.name}, as in: -m ${named?.id}/MODEL`);
  // On a local server, `llama` or `mistral` is a model's real name.
  const name = named?.local ? typed : expand(typed, table);
  const provider =
    named ??
    table.providers.find((each) => answersTo(each, prefixOf(name))) ??
    table.providers.find((each) => each.models?.test(name)) ??
    COMPATIBLE;
  const model = withoutPrefix(name, provider, table);
  if (!model) throw new UsageError(`'${typed}' names no model. Run 'belay models' to see what is usable.`);
  return { provider, model };
}

/** The shortest name that selects this model again. */
export function nameOf(
  { provider, model }: { provider: { id: string }; model: string },
  table: ProviderTable,
): string {
  const selected = selectModel({ model }, table);
  return selected.provider.id === provider.id && selected.model === model ? model : `${provider.id}/${model}`;
}

/** A model that is newer than the catalogue, but of its vendor's own family, is taken to be like the default one. */
function familyFacts({ provider, model }: Selection, { catalogue }: ProviderTable): ModelFacts {
  const main = provider.models?.test(model) ? own(catalogue.index.picks, listOf(provider))?.main : undefined;
  const { wire, caching, contextTokens } = (main && catalogue.factsOf(listOf(provider), main)) || {};
  return { wire, caching, contextTokens, needsResponses: wire && responsesNeed(model) };
}

/** What the catalogue knows. A local server may run anything under any name, so it is asked instead. */
export function listedFacts(selection: Selection, table: ProviderTable): ModelFacts {
  const { provider, model } = selection;
  if (provider.local || provider.wire === "embedded") return { price: { input: 0, output: 0 } };
  const facts = table.catalogue.factsOf(listOf(provider), model) ?? familyFacts(selection, table);
  // A key for the cache means nothing to a server that only imitates OpenAI.
  return provider === COMPATIBLE && facts.caching === "key" ? { ...facts, caching: undefined } : facts;
}
