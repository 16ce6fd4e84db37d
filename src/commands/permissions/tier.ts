import { DEFAULT_TIER, readTier, strictestTier } from "../../consent/tier.ts";
import { CLIError, UsageError } from "../../core/errors.ts";
import { didYouMean } from "../../core/text.ts";
import { TIERS, type Tier } from "../../gate/policy.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { saveUserSetting } from "../../project/settings/user.ts";

type Invocation = Pick<CLIInvocation, "env" | "signal" | "terminal" | "warn">;

function tierNamed(word: string): Tier {
  const tier = TIERS.find((each) => each === word);
  if (tier) return tier;
  throw new UsageError(
    `There is no tier '${word}'. The tiers are: ${TIERS.join(", ")}.${didYouMean(word, TIERS)}`,
  );
}

/** Refuses to loosen the tier without a terminal. No flag stands in for one, since an agent could type it. */
function requireTerminal({ terminal }: Invocation, from: Tier, to: Tier): void {
  if (terminal) return;
  throw new CLIError(
    "APPROVAL_REQUIRED",
    `Loosening the tier from ${from} to ${to} needs a person at a terminal.`,
    {
      retry: `belay permissions tier ${to}`,
      agent: "Nothing changed. Ask the person to run `retry` in their own terminal.",
    },
  );
}

async function setTier(inv: Invocation, tier: Tier): Promise<object> {
  let previous: Tier = DEFAULT_TIER;
  const file = await saveUserSetting(inv, "tier", tier, (present) => {
    previous = present.tier ?? DEFAULT_TIER;
    if (strictestTier(previous, tier) !== tier) requireTerminal(inv, previous, tier);
  });
  const { BELAY_TIER } = inv.env;
  if (BELAY_TIER && BELAY_TIER !== tier) inv.warn(`BELAY_TIER is ${BELAY_TIER}, which wins while it is set.`);
  return { tier, previous, file };
}

export async function tier(inv: Invocation, name: string | undefined): Promise<object> {
  return name === undefined ? { tier: await readTier(inv.env) } : setTier(inv, tierNamed(name));
}
