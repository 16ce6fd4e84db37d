import { basename, join } from "node:path";
import chalk from "chalk";
import type { Agent } from "../../agent/agent.ts";
import { requestTokens } from "../../agent/compaction/size.ts";
import { findRepository, readGitFile } from "../../checkpoints/git/repository.ts";
import { ancestors } from "../../core/folders.ts";
import { plural } from "../../core/text.ts";
import type { Mode } from "../../gate/policy.ts";
import { costOf } from "../../models/prices.ts";
import { thinkingOf } from "../../models/thinking.ts";
import type { Session } from "../../sessions/session.ts";
import { brief, safe } from "./output/style.ts";
import type { Paint } from "./output/tints.ts";
import type { Status } from "./output/view.ts";

const MODE_COLOURS: Partial<Record<Mode, Paint>> = { plan: chalk.cyan, bypassPermissions: chalk.red };

/** How long the branch is taken to be what it was. */
const BRANCH_MS = 1000;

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

/** The branch that a folder is on, or its commit if it is on none. */
function branchOf(folder: string): string | undefined {
  const repository = ancestors(folder).map(findRepository).find(Boolean);
  const head = String((repository && readGitFile(join(repository.own, "HEAD"))) ?? "").trim();
  // A repository that keeps its refs in a table has only a placeholder there.
  return /^ref: refs\/heads\/(?!\.invalid$)(.+)/.exec(head)?.[1] ?? /^[\da-f]{7}/.exec(head)?.[0];
}

/** How hard the model is asked to reason, if it does. */
function effortOf({ limits, model }: Agent): string | undefined {
  const thinking = thinkingOf(limits, model.facts);
  if (!thinking?.isOn) return thinking && "no thinking";
  if (limits.thinkingBudget) return `thinking ${tokensText(limits.thinkingBudget)}`;
  if (model.facts.thinking === "switch") return "thinking";
  return thinking.effort ?? (limits.effort === "off" ? "low" : (limits.effort ?? "medium"));
}

/** The status line's figures, each worked out again only when the session has grown. */
export class StatusLine {
  #session: Session | undefined;
  #priced = 0;
  #cost = 0;
  #isPartial = false;
  #context = { key: "", percent: 0 };
  #place = { cwd: "", text: "", readAt: 0 };

  of(agent: Agent): Status {
    const { model, policy, session, background } = agent;
    if (session !== this.#session) this.#restart(session);
    this.#price(session);
    const { mode } = policy.agent;
    const accent = MODE_COLOURS[mode];
    const effort = effortOf(agent);
    const cost =
      this.#isPartial && !this.#cost ? "no price known" : dollars(this.#cost) + (this.#isPartial ? "+" : "");
    const parts = [
      safe(model.name) + (effort ? ` (${effort})` : ""),
      (accent ?? String)(`${mode} mode`),
      `${this.#percentUsed(agent)}% context`,
      cost,
      ...(background.running.size ? [`${background.running.size} in the background`] : []),
    ];
    return { parts, place: this.#placeOf(agent), accent };
  }

  #placeOf({ cwd }: Agent): string {
    if (cwd === this.#place.cwd && Date.now() - this.#place.readAt < BRANCH_MS) return this.#place.text;
    const branch = branchOf(cwd);
    const text =
      chalk.blue(brief(basename(cwd) || cwd, 30)) + (branch ? chalk.dim(` (${brief(branch, 36)})`) : "");
    this.#place = { cwd, text, readAt: Date.now() };
    return text;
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
