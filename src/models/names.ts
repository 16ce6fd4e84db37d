// What to say of a model's name that the catalogue does not have.

import { own } from "../core/formats/json.ts";
import { nearest } from "../core/text.ts";
import { COMPATIBLE, type Provider } from "./providers.ts";
import { listOf, type ProviderTable, type Selection } from "./select.ts";

const MAX_SUGGESTIONS = 3;

function servedBy(provider: Provider, { catalogue }: ProviderTable): string[] {
  const models = Object.entries(catalogue.modelsOf(listOf(provider)));
  return models.filter(([, { retired }]) => !retired).map(([name]) => name);
}

/** The providers that serve a model under exactly this name. */
export function providersOf(model: string, table: ProviderTable): Provider[] {
  return table.providers.filter((provider) => servedBy(provider, table).includes(model));
}

/** Every name that `-m` takes by itself, and each provider's id. */
function allNames(table: ProviderTable): string[] {
  const ids = table.providers.map(({ id }) => id);
  const models = table.providers.flatMap((provider) => servedBy(provider, table));
  return [...ids, ...Object.keys(table.aliases), ...models.filter((name) => !name.includes("/"))];
}

function nearestNames(model: string, candidates: string[]): string[] {
  const sameLetters = candidates.find((name) => name.toLowerCase() === model.toLowerCase());
  if (sameLetters) return [sameLetters];
  const left = new Set(candidates);
  const found: string[] = [];
  for (let next = nearest(model, left); next && found.length < MAX_SUGGESTIONS; next = nearest(model, left)) {
    found.push(next);
    left.delete(next);
  }
  // Any two letters are near `4o`.
  return model.length > 2 ? found : [];
}

/** The names nearest to one that matches no provider, as a sentence to append, or nothing. */
export function likelyMeant(model: string, table: ProviderTable): string {
  const [prefix = "", ...rest] = model.split("/");
  const ids = table.providers.map(({ id }) => id);
  const needsModel = (name: string) => ids.includes(name) && name !== "embedded" && !own(table.aliases, name);
  const names = rest.length
    ? nearestNames(prefix, ids).map((id) => [id, ...rest].join("/"))
    : nearestNames(model, allNames(table)).map((name) => (needsModel(name) ? `${name}/MODEL` : name));
  return names.length ? ` Did you mean ${names.map((name) => `'${name}'`).join(" or ")}?` : "";
}

/** A name without its numbers: `claude-sonnet` for `claude-sonnet-5-6`. */
const lineOf = (name: string) => name.replace(/[-.]?\d+/g, "");

/** Whether the provider lists the model, or one that differs only in its numbers, as a newer version would. */
export function isInLine({ provider, model }: Selection, table: ProviderTable): boolean {
  return servedBy(provider, table).some((name) => lineOf(name) === lineOf(model));
}

export function retirementOf(
  { provider, model }: Selection,
  { catalogue }: ProviderTable,
): string | undefined {
  return own(catalogue.modelsOf(listOf(provider)), model)?.retired;
}

/** What to use in place of a model that its provider does not have, as a sentence to append. */
export function adviceOn(selection: Selection, table: ProviderTable): string {
  const { provider, model } = selection;
  if (provider.local || provider === COMPATIBLE) return " 'belay models' lists what is usable.";
  const retired = retirementOf(selection, table);
  if (retired) return ` It was retired by ${retired}. The default is now '${provider.defaultModel}'.`;
  const others = servedBy(provider, table).filter((name) => name !== model);
  const names = nearestNames(model, others).map((name) => `'${name}'`);
  return names.length
    ? ` Did you mean ${names.join(" or ")}?`
    : " Run 'belay models update' for the current list.";
}
