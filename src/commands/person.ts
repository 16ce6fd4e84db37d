import { inAgentShell } from "../consent/judge.ts";
import { personOnlyError } from "../program/consent.ts";
import type { CLIInvocation } from "../program/invocation.ts";

/** Whether `--trust` was given. From the agent it is refused, since it would be consent. */
export function trustFlag({ env, globals }: Pick<CLIInvocation, "env" | "globals">): boolean {
  if (globals.trust && inAgentShell(env)) throw personOnlyError("trust a project");
  return globals.trust ?? false;
}
