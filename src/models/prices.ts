import { Catalogue } from "./catalogue/catalogue.ts";
import type { Price } from "./facts.ts";
import type { AssistantMessage, Usage } from "./message.ts";
import { PROVIDERS } from "./providers.ts";

/** What one request used. */
export interface Spending {
  usage: Usage;
  origin: AssistantMessage["origin"];
  /** US dollars, at the prices of the day. */
  costUsd?: number;
}

/** US dollars. A cache rate of zero in the catalogue means that there is no special one. */
export function costAt(price: Price, usage: Usage): number {
  const { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens } = usage;
  const promptTokens = inputTokens + cacheReadTokens + cacheWriteTokens;
  const { input, output, cacheRead, cacheWrite } =
    price.tiers?.findLast(({ above }) => promptTokens > above) ?? price;
  const cacheCost = cacheReadTokens * (cacheRead || input) + cacheWriteTokens * (cacheWrite || input);
  return (inputTokens * input + cacheCost + outputTokens * output) / 1e6;
}

let shipped: Catalogue | undefined;

/** US dollars, as recorded or else at today's price. Undefined for a model that has none. */
export function costOf({ usage, origin, costUsd }: Spending): number | undefined {
  if (typeof costUsd === "number") return costUsd;
  shipped ??= Catalogue.shipped();
  const list = PROVIDERS.find(({ id }) => id === origin.provider)?.lists ?? origin.provider;
  const price = shipped.modelsOf(list)[origin.model]?.price;
  return price && costAt(price, usage);
}

/** Undefined unless every model that was used has a price. */
export function totalCost(spending: readonly Spending[]): number | undefined {
  const costs = spending.map(costOf);
  if (!costs.every((cost) => cost !== undefined)) return undefined;
  return Number(costs.reduce((sum, cost) => sum + cost, 0).toFixed(6));
}
