import chalk from "chalk";
import type { Agent } from "../../agent/agent.ts";
import { requestTokens } from "../../agent/compaction/size.ts";
import { plural } from "../../core/text.ts";
import type { Mode } from "../../gate/policy.ts";
import { costOf } from "../../models/prices.ts";
import type { Session } from "../../sessions/session.ts";
import { safe } from "./output/style.ts";

const MODE_STYLES: Partial<Record<Mode, (text: string) => string>> = {
  plan: chalk.cyan,
  bypassPermissions: chalk.red.bold,
};

export function dollars(cost: number): string {
  return `$${cost.toFixed(cost > 0 && cost < 0.01 ? 4 : 2)}`;
}

export const tokensText = (count: number): string =>
  count < 10_000 ? String(count) : `${Math.round(count / 1000)}k`;

export function ago(time: Date): string {
  const minutes = Math.floor((Date.now() - time.getTime()) / 60_000);
  if (minutes < 60) return minutes < 1 ? "just now" : `${minutes} min ago`;
  return minutes < 24 * 60
    ? `${Math.floor(minutes / 60)} h ago`
    : `${plural(Math.floor(minutes / 1440), "day")} ago`;
}

/** The status line's figures, each worked out again only when the session has grown. */
export class StatusLine {
  #session: Session | undefined;
  #priced = 0;
  #cost = 0;
  #isPartial = false;
  #context = { key: "", percent: 0 };

  parts(agent: Agent): string[] {
    const { model, policy, limits, session, background } = agent;
    if (session !== this.#session) this.#restart(session);
    this.#price(session);
    const { mode } = policy.agent;
    const cost =
      this.#isPartial && !this.#cost ? "no price known" : dollars(this.#cost) + (this.#isPartial ? "+" : "");
    return [
      safe(model.name),
      (MODE_STYLES[mode] ?? String)(`${mode} mode`),
      `${this.#percentUsed(agent)}% context`,
      cost,
      ...(background.running.size ? [`${background.running.size} in the background`] : []),
      ...(limits.thinkingBudget ? [`thinking ${tokensText(limits.thinkingBudget)}`] : []),
      ...(limits.effort && limits.effort !== "off" ? [`${limits.effort} effort`] : []),
    ];
  }

  #restart(session: Session): void {
    this.#session = session;
    this.#priced = 0;
    this.#cost = 0;
    this.#isPartial = false;
  }

  #percentUsed(agent: Agent): number {
    const { session, model } = agent;
    const key = [session.id, session.messages.length, session.spending.length, model.contextTokens()].join();
    if (key !== this.#context.key)
      this.#context = { key, percent: Math.round((100 * requestTokens(agent)) / model.contextTokens()) };
    return this.#context.percent;
  }

  #price({ spending }: Session): void {
    const costs = spending.slice(this.#priced).map(costOf);
    this.#priced = spending.length;
    for (const cost of costs) this.#cost += cost ?? 0;
    this.#isPartial ||= costs.includes(undefined);
  }
}
