import type { Host } from "../core/host.ts";
import type { CLIInvocation } from "./invocation.ts";
import type { SpecNode } from "./node.ts";
import type { Program } from "./program.ts";

export interface LongRunningOptions {
  /** Operations of this program that name the same lane run one at a time, in order. The name is stored. */
  lane?: string | ((inv: CLIInvocation) => string);
  /** The handler reads `inv.stdin`, so piped input is passed on to it. */
  readsStdin?: boolean;
}

/** What `longRunning` puts on a handler. It brings its own code, so a program that has none bundles none. */
export interface LongRunning extends LongRunningOptions {
  runProgram(program: Program, argv: readonly string[], host: Host): Promise<number>;
}

/** The declaration of this leaf, or of the first long-running leaf below this group. */
export function longRunningOf({ fn, subcommands }: SpecNode): LongRunning | undefined {
  return (
    (fn as { longRunning?: LongRunning } | undefined)?.longRunning ??
    subcommands.map(longRunningOf).find(Boolean)
  );
}
