import { EFFORTS, type Effort, type ModelFacts } from "./facts.ts";
import type { ModelRequest } from "./model.ts";

const BUDGETS: Record<Effort, number> = { low: 2048, medium: 8192, high: 16_384, xhigh: 32_768, max: 49_152 };

/** The reasoning to ask one model for. Each wire spells it in its own way. */
export type Thinking =
  | { isOn: false }
  | {
      isOn: true;
      /** One that the model takes. Absent if it takes none. */
      effort?: Effort;
      budget: number;
      /** The user asked for this much. Otherwise a vendor's own default is as good. */
      isChosen: boolean;
    };

type Wish = Pick<ModelRequest, "effort" | "thinkingBudget">;

function effortOf(budget: number): Effort {
  if (budget < 4096) return "low";
  return budget < 16_384 ? "medium" : "high";
}

/** The lowest effort on offer that is at least `wanted`, or else the highest. */
function nearestEffort(wanted: Effort, offered: readonly Effort[]): Effort | undefined {
  return offered.find((each) => EFFORTS.indexOf(each) >= EFFORTS.indexOf(wanted)) ?? offered.at(-1);
}

/** Whether the user asked for some amount of reasoning. */
export const asksToThink = ({ effort, thinkingBudget }: Wish): boolean =>
  effort === undefined ? Boolean(thinkingBudget) : effort !== "off";

/** What to ask for, or undefined to say nothing. A model that is not known to reason is asked only on demand. */
export function thinkingOf(wish: Wish, facts: ModelFacts): Thinking | undefined {
  const { effort, thinkingBudget } = wish;
  if (facts.thinking === "none" || (!facts.thinking && !asksToThink(wish))) return undefined;
  if (effort === "off" && !facts.alwaysThinks) return { isOn: false };
  const named = effort === "off" ? "low" : effort;
  const chosen = named ?? (thinkingBudget ? effortOf(thinkingBudget) : undefined);
  const wanted = chosen ?? "medium";
  return {
    isOn: true,
    effort: nearestEffort(wanted, facts.efforts ?? (facts.thinking ? [] : EFFORTS)),
    budget: thinkingBudget || BUDGETS[wanted],
    isChosen: chosen !== undefined,
  };
}
