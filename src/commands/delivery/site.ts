// What the handlers of the delivery commands share.

import { askForGrants } from "../../consent/relay.ts";
import { RELAY_VARIABLE } from "../../consent/variables.ts";
import { amend, CLIError, isCLIError } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import { shellLine } from "../../core/text.ts";
import { JOB_KINDS } from "../../delivery/job-kinds.ts";
import type { OperationStatus } from "../../operations/operation.ts";
import type { Operations } from "../../operations/operations.ts";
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

/** Throws while a step has one of these statuses, since it would store its result where nothing looks any more. */
export async function requireIdle(operations: Operations, statuses: OperationStatus[]): Promise<void> {
  const active = await Promise.all(
    Object.keys(JOB_KINDS).map((kind) => operations.list({ active: true, kind })),
  );
  const step = active.flat().find(({ status }) => statuses.includes(status));
  if (step)
    throw new CLIError("FAILED", `${step.name} (${step.title}) must end first.`, { retry: step.next });
}
