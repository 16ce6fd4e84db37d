import { configError, UsageError } from "../core/errors.ts";
import { OPERATION_OPTIONS } from "../operations/options.ts";
import type { CLIInvocation } from "../program/invocation.ts";
import type { LongRunning, LongRunningOptions } from "../program/long-running.ts";
import { CLISpec } from "../program/spec.ts";

/**
 * A leaf whose handler runs in a detached process, as an operation. It gains `--async` and `--timeout`, and its program
 * gains `operations wait|describe|list|cancel|logs`. In a virtual workspace and in `testCli`, it runs as any other leaf.
 */
export function longRunning(leaf: CLISpec, options: LongRunningOptions = {}): CLISpec {
  const { fn, name } = leaf;
  if (!fn) throw configError(`Command '${name}'`, "longRunning takes a leaf, which has fn.");
  const inPlace = (inv: CLIInvocation) => {
    if (inv.doors && inv.flags.async)
      throw new UsageError("A virtual workspace has no workers. Leave out --async.");
    return fn(inv);
  };
  const declared: LongRunning = {
    ...options,
    runProgram: async (...args) => (await import("./long-running-run.ts")).runDetaching(...args),
  };
  const changes = {
    options: [...leaf.options, ...OPERATION_OPTIONS],
    fn: Object.assign(inPlace, { longRunning: declared }),
  };
  return new CLISpec({ ...leaf, ...changes } as never);
}
