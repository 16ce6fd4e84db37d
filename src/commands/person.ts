import { requirePerson } from "../consent/person.ts";
import type { CLIInvocation } from "../program/invocation.ts";

export { requirePerson };

/** Whether `--trust` was given. From the agent it is refused, since it would be consent. */
export function trustFlag({ env, globals }: Pick<CLIInvocation, "env" | "globals">): boolean {
  if (globals.trust) requirePerson(env, "trust a project");
  return globals.trust ?? false;
}
