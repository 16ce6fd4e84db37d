// What the handlers of the delivery commands share.

import { askForGrants } from "../../consent/relay.ts";
import { RELAY_VARIABLE } from "../../consent/variables.ts";
import { amend, isCLIError } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import { shellLine } from "../../core/text.ts";
import { trustFlag } from "../person.ts";
import { type DeliveryInvocation, type DeliveryProject, openDeliveryProject } from "./open.ts";

/** In the shell of an agent that was started with `--trust`, what that run trusted at its start. */
async function grantsOfRun(env: Env) {
  return env[RELAY_VARIABLE] ? askForGrants(env) : {};
}

/** A command that an error suggests must run in the same project. */
function inSameFolder(error: unknown, { flags }: DeliveryProject): unknown {
  const isOurs = isCLIError(error) && error.retry?.startsWith("belay ") && !error.retry.includes(" --cwd");
  return isOurs && flags.length ? amend(error, { retry: `${error.retry} ${shellLine(flags)}` }) : error;
}

export async function atSite<Result>(
  inv: DeliveryInvocation,
  work: (site: DeliveryProject) => Promise<Result>,
): Promise<Result> {
  const site = await openDeliveryProject(inv, trustFlag(inv) || (await grantsOfRun(inv.env)));
  return work(site).catch((error) => Promise.reject(inSameFolder(error, site)));
}

/** The words that spell out a value, unless the line has it so already. Without `flag` it is an operand. */
export function pin(typed: string | undefined, value: string | undefined, flag?: string): string[] {
  if (value === undefined || typed === value) return [];
  if (flag) return [flag, value];
  return typed === undefined ? [value] : [];
}

/** Warns of work that a step leaves out, while it runs. That takes a scan of the files, which `--async` cannot wait for. */
export async function withNotes<Result>(
  inv: DeliveryInvocation<{ async?: boolean }>,
  notes: () => Promise<string[]>,
  step: Promise<Result>,
): Promise<Result> {
  if (inv.flags.async) return step;
  // A note is no reason to fail a step.
  const warned = notes().then(
    (all) => all.map(inv.warn),
    () => {},
  );
  return (await Promise.all([step, warned]))[0];
}
