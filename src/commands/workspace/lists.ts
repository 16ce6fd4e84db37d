import type { CLIInvocation } from "../../program/invocation.ts";

/** A program gets every list. A person is spared the empty ones. */
export function listsToPrint(
  { globals }: Pick<CLIInvocation, "globals">,
  lists: Record<string, unknown[]>,
): object {
  return Object.fromEntries(Object.entries(lists).filter(([, list]) => globals.json || list.length > 0));
}
