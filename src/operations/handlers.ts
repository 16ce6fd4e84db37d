import { untilAborted, withTimeout } from "../core/abort.ts";
import { CLIError, EXIT, isCLIError, messageOf } from "../core/errors.ts";
import { checkAtLeast } from "../core/limits.ts";
import { plural, printable } from "../core/text.ts";
import { type CLIInvocation, IOResult } from "../program/invocation.ts";
import { renderTable } from "../program/table.ts";
import type { JobRequest } from "./job.ts";
import type { Operation } from "./operation.ts";
import type { Operations, ProgressEvent } from "./operations.ts";

/** The part of an invocation that waiting needs. Its flags are those of `OPERATION_OPTIONS`. */
export interface Waiter
  extends Pick<CLIInvocation, "signal" | "progress" | "warn" | "terminal" | "secrets" | "globals"> {
  flags: { async?: boolean; timeout?: number };
}

const withJson = (line: string, { globals }: Waiter) => (globals.json ? `${line} --json` : line);

function show(event: ProgressEvent, inv: Waiter): void {
  const { state, notes, done, total } = event;
  if (inv.globals.json) inv.progress({ ...event });
  else if (inv.terminal || total !== undefined) inv.progress({ message: notes ?? state, done, total });
  // Without a terminal there is no status line, and a CI log would stay empty until the end.
  else if (notes) inv.warn(notes);
}

/** Streams progress until the operation is done or needs a person. At `--timeout` it throws, and the work goes on. */
export async function waitFor(inv: Waiter, operations: Operations, name: string): Promise<Operation> {
  const { timeout: seconds = 0 } = inv.flags;
  checkAtLeast("--timeout", seconds, 0);
  const retry = withJson(operations.command("wait", name), inv);
  const reason = () =>
    new CLIError("TIMEOUT", `Stopped waiting after ${plural(seconds, "second")}. ${name} goes on.`, {
      retry,
      details: { name },
    });
  // An interrupt ends the command with the signal's own reason, which must not lose the name.
  function onInterrupt(): void {
    const error: unknown = inv.signal.reason;
    if (isCLIError(error) && !error.retry)
      Object.assign(error, { message: `${error.message} ${name} goes on.`, retry, details: { name } });
  }
  inv.signal.addEventListener("abort", onInterrupt);
  try {
    return await withTimeout({ timeoutMs: seconds * 1000, reason, signal: inv.signal }, (signal) =>
      untilAborted(
        operations.wait(name, signal, (event) => show(event, inv), inv.warn),
        signal,
      ),
    );
  } catch (error) {
    if (isCLIError(error)) throw error;
    const message = `Lost touch with ${name}, which may well go on: ${messageOf(error)}`;
    throw new CLIError("WAIT_FAILED", message, { retry, details: { name } });
  } finally {
    inv.signal.removeEventListener("abort", onInterrupt);
  }
}

function exitCodeOf({ status }: Operation): number {
  if (status === "waiting") return EXIT.needsPerson;
  return status === "failed" || status === "cancelled" ? EXIT.failed : EXIT.done;
}

/** An operation as a command's result. One that failed is still the document on stdout, but exits 1. */
export function operationResult(operation: Operation, { secrets }: Pick<Waiter, "secrets">): IOResult {
  const {
    error,
    retry = error?.retry,
    done: _done,
    // They have been on standard error.
    warnings: _warnings,
    next,
    ...fields
  } = JSON.parse(JSON.stringify(secrets.redact(operation)));
  const problem = error ? [error.message, retry && `Run: ${retry}`].filter(Boolean) : [];
  return new IOResult({
    data: operation,
    stdout: renderTable({ ...fields, next: error && retry ? undefined : next }),
    stderr: printable(problem.map((line) => `${line}\n`).join("")),
    exitCode: exitCodeOf(operation),
  });
}

/**
 * Starts a job. With `--async` it resolves at once, and otherwise as `waitFor` does. A handler ends like this:
 *
 *     withOperations(inv, async (operations) => operationResult(await runJob(inv, operations, request), inv))
 */
export async function runJob(inv: Waiter, operations: Operations, request: JobRequest): Promise<Operation> {
  checkAtLeast("--timeout", inv.flags.timeout, 0);
  const started = await operations.start(request, { unattended: inv.flags.async });
  if (!inv.flags.async) return waitFor(inv, operations, started.name);
  for (const warning of started.warnings ?? []) inv.warn(warning);
  return { ...started, next: withJson(operations.command("wait", started.name), inv) };
}
