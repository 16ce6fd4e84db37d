import { messageOf } from "../../core/errors.ts";
import type { Effect } from "../../gate/action.ts";
import { allow, ask, type Decision, deny, strictest } from "../../gate/policy.ts";
import type { Limit } from "../../program/node.ts";
import type { FileOperation } from "./files.ts";

export interface CommandEvent {
  /** A call of a function is no event: each command within it is one. */
  kind: "program" | "shell";
  /** The command's word, or a program's head. */
  name: string;
  /** A program's canonical verbs, whatever aliases were typed. */
  verbs: readonly string[];
  /** All words after the name, as typed. */
  args: readonly string[];
  cwd: string;
  /** Known only of a program. */
  effect?: Effect;
}

export interface FileEvent {
  operation: FileOperation;
  path: string;
}

export interface VariableEvent {
  name: string;
  /** Absent when it is unset, or becomes an array. */
  value?: string;
}

interface Denial {
  /** The reason. */
  deny?: string;
}

export interface CommandVerdict extends Denial {
  /** The reason for putting it to the workspace's `ask`. */
  ask?: string;
  limit?: Limit;
}

type MaybeLater<Value> = Value | undefined | Promise<Value | undefined>;

/** Hooks that run before what they name. They can only restrict: returning nothing has no effect. */
export interface WorkspacePolicy {
  command?(event: CommandEvent): MaybeLater<CommandVerdict>;
  file?(event: FileEvent): MaybeLater<Denial>;
  /** It hears of a change before the next command that is not a builtin, or at the line's end. It must answer at once. */
  variable?(event: VariableEvent): Denial | undefined;
}

/** Something that a policy, the gate or a person did not allow. */
export interface Refusal {
  kind: "command" | "file" | "variable";
  /** The command's line, the path or the variable's name. */
  subject: string;
  reason: string;
}

const NO_OBJECTION = allow("no policy objects");

const failed = (error: unknown): Denial => ({ deny: `a policy failed: ${messageOf(error)}` });

function toDecision(verdict: CommandVerdict | undefined): Decision | undefined {
  if (verdict?.deny !== undefined) return deny(verdict.deny);
  return verdict?.ask === undefined ? undefined : ask(verdict.ask);
}

function smaller(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined || b === undefined ? (a ?? b) : Math.min(a, b);
}

export function tightest(a: Limit = {}, b: Limit = {}): Limit {
  return {
    maxLines: smaller(a.maxLines, b.maxLines),
    maxBytes: smaller(a.maxBytes, b.maxBytes),
    timeoutSeconds: smaller(a.timeoutSeconds, b.timeoutSeconds),
    onExceed: [a.onExceed, b.onExceed].includes("error") ? "error" : "truncate",
  };
}

/** Asks each policy in turn, until one denies. */
export async function consult(
  policies: readonly WorkspacePolicy[],
  hook: (policy: WorkspacePolicy) => MaybeLater<CommandVerdict>,
): Promise<{ decision: Decision; limit?: Limit }> {
  let decision: Decision = NO_OBJECTION;
  let limit: Limit | undefined;
  for (const policy of policies) {
    const verdict: CommandVerdict | undefined = await Promise.resolve(policy).then(hook).catch(failed);
    decision = strictest(decision, toDecision(verdict));
    if (decision.verdict === "deny") break;
    if (verdict?.limit) limit = tightest(limit, verdict.limit);
  }
  return { decision, limit };
}

function askAtOnce(policy: WorkspacePolicy, event: VariableEvent): Denial | undefined {
  try {
    const verdict = policy.variable?.(event);
    if (!(verdict instanceof Promise)) return verdict;
    verdict.catch(() => {});
    return failed("its variable hook is async");
  } catch (error) {
    return failed(error);
  }
}

/** The reason for denying a change to a variable, if any policy has one. */
export function objectionTo(policies: readonly WorkspacePolicy[], event: VariableEvent): string | undefined {
  for (const policy of policies) {
    const decision = toDecision(askAtOnce(policy, event));
    if (decision) return decision.reason;
  }
  return undefined;
}
