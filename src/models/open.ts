import { WireModel } from "./client.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Model } from "./model.ts";
import { adviceOn } from "./names.ts";
import { listedFacts, type ProviderTable, type Selection } from "./select.ts";

/** Nothing is sent or loaded yet. `endpoint` is not called for the embedded model. */
export async function openModel(
  selection: Selection,
  table: ProviderTable,
  env: Endpoint["env"],
  endpoint: () => Endpoint,
): Promise<Model> {
  const { wire, contextTokens, price } = selection.provider;
  const listed = listedFacts(selection, table);
  const facts = {
    ...listed,
    contextTokens: contextTokens ?? listed.contextTokens,
    price: price ?? listed.price,
  };
  if (wire === "embedded")
    return new (await import("./embedded/model.ts")).EmbeddedModel({ ...selection, facts }, env);
  return new WireModel({ ...selection, facts, advice: () => adviceOn(selection, table) }, endpoint());
}
