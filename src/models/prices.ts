import type { Usage } from "./message.ts";

/** US dollars, by the catalogue in genai-prices. Undefined for a model that it does not list. */
export async function costOf(
  usage: Usage,
  origin: { provider: string; model: string },
): Promise<number | undefined> {
  const { calcPrice } = await import("@pydantic/genai-prices");
  const counts = {
    input_tokens: usage.inputTokens + usage.cacheWriteTokens + usage.cacheReadTokens,
    cache_write_tokens: usage.cacheWriteTokens,
    cache_read_tokens: usage.cacheReadTokens,
    output_tokens: usage.outputTokens,
  };
  return calcPrice(counts, origin.model, { providerId: origin.provider.replace(/-responses$/, "") })
    ?.total_price;
}

/** Undefined unless every model that was used has a price. */
export async function totalCost(
  spending: readonly { usage: Usage; origin: { provider: string; model: string } }[],
): Promise<number | undefined> {
  const costs = await Promise.all(spending.map(({ usage, origin }) => costOf(usage, origin)));
  if (!costs.every((cost) => cost !== undefined)) return undefined;
  return Number(costs.reduce((sum, cost) => sum + cost, 0).toFixed(6));
}
