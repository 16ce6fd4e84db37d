import { configError } from "../core/errors.ts";
import { userSettingsFile } from "../core/folders.ts";
import { readJsonFile } from "../core/formats/config-file.ts";
import { isObject } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import { TIERS, type Tier } from "../gate/policy.ts";

export const DEFAULT_TIER: Tier = "balanced";

export function toTier(value: unknown, where: string): Tier | undefined {
  if (value === undefined || value === "") return undefined;
  const tier = TIERS.find((each) => each === value);
  if (!tier)
    throw configError(where, `the tier must be one of ${TIERS.join(", ")}, not ${JSON.stringify(value)}.`);
  return tier;
}

export function strictestTier(first: Tier, ...others: (Tier | undefined)[]): Tier {
  return TIERS.find((tier) => tier === first || others.includes(tier)) ?? first;
}

/** The person's own tier: `BELAY_TIER`, else their settings. */
export async function readTier(env: Env): Promise<Tier> {
  const fromVariable = toTier(env.BELAY_TIER, "BELAY_TIER");
  if (fromVariable) return fromVariable;
  const file = userSettingsFile(env);
  const settings = await readJsonFile(file);
  return toTier(isObject(settings) ? settings.tier : undefined, file) ?? DEFAULT_TIER;
}
