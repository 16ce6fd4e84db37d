import { UsageError } from "../core/errors.ts";
import { own } from "../core/json.ts";
import { didYouMean } from "../core/text.ts";
import { COMPATIBLE, type Provider } from "./providers.ts";

/** The providers and aliases in force, with those from settings. */
export interface Catalogue {
  providers: readonly Provider[];
  aliases: Readonly<Record<string, string>>;
}

export interface Selection {
  provider: Provider;
  /** As the provider knows it. */
  model: string;
}

function findProvider(id: string, { providers }: Catalogue): Provider {
  const provider = [...providers, COMPATIBLE].find((each) => each.id === id);
  if (provider) return provider;
  const ids = providers.map((each) => each.id);
  throw new UsageError(
    `Unknown provider '${id}'.${didYouMean(id, ids) || ` Use one of: ${ids.join(", ")}.`}`,
  );
}

/** Drops a suffix such as `[1m]`, then follows the user's aliases and ours. */
function expand(name: string, { aliases }: Catalogue): string {
  const follow = (each: string) => own(aliases, each) ?? each;
  return follow(follow(name.trim().replace(/\[\w+\]$/, "")));
}

const prefixOf = (name: string) => (name.includes("/") ? name.slice(0, name.indexOf("/")) : "");

const answersTo = (provider: Provider, prefix: string) =>
  provider.id === prefix || provider.prefixes?.includes(prefix);

/** Gateways name models `anthropic/claude-…` themselves, so such a prefix is theirs to keep. */
function withoutPrefix(name: string, provider: Provider): string {
  return answersTo(provider, prefixOf(name)) ? name.slice(name.indexOf("/") + 1) : name;
}

/** A named provider wins, then a `provider/` prefix, then the first row that matches the name. */
export function selectModel(wanted: { model?: string; provider?: string }, catalogue: Catalogue): Selection {
  const named = wanted.provider === undefined ? undefined : findProvider(wanted.provider, catalogue);
  const typed = wanted.model ?? named?.defaultModel;
  if (typed === undefined)
    throw new UsageError(`Name a model for ${named?.name}, as in: -m ${named?.id}/MODEL`);
  // On a local server, `llama` or `mistral` is a model's real name.
  const name = named?.local ? typed : expand(typed, catalogue);
  const provider =
    named ??
    catalogue.providers.find((each) => answersTo(each, prefixOf(name))) ??
    catalogue.providers.find((each) => each.models?.test(name)) ??
    COMPATIBLE;
  const model = withoutPrefix(name, provider);
  if (!model) throw new UsageError(`'${typed}' names no model. Run 'belay models' to see what is usable.`);
  return { provider, model };
}

export function contextWindow({ provider, model }: Selection): number {
  return provider.windows?.find(([pattern]) => pattern.test(model))?.[1] ?? provider.contextTokens;
}
