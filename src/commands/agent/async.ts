import { sleep } from "../../core/abort.ts";
import { CLIError } from "../../core/errors.ts";
import { printable } from "../../core/text.ts";
import type { HandedRun } from "../../faces/background.ts";
import type { Opening } from "../../faces/oneshot.ts";
import { operationResult, runJob, waitFor } from "../../operations/handlers.ts";
import { withOperations } from "../../operations/open.ts";
import { AGENT_KIND } from "../../operations/options.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import type { RunRequest } from "../../run/run.ts";
import { isPending } from "../../sessions/approvals.ts";

type Invocation = Omit<CLIInvocation, "flags">;

type Answering = Extract<Opening, { approval: object }>;

const POLL_MS = 50;

const handed = ({ cwd, env, globals }: Invocation, request: RunRequest, opening: Opening): HandedRun => {
  return { request, opening, cwd, env, globals };
};

/** `belay -p … --async`. `typed` is the prompt without any piped input, and becomes the title. */
export function startInBackground(inv: Invocation, request: RunRequest, opening: Opening, typed: string) {
  for (const key of Object.values(request.keys)) inv.secrets.add(key);
  const job = {
    kind: AGENT_KIND,
    title: `agent: ${typed}`,
    input: {},
    local: true,
    handoff: handed(inv, request, opening),
  };
  // Here --timeout limits the run itself, as it does in the foreground.
  const waiter = { ...inv, flags: { async: true } };
  return withOperations(inv, async (operations) =>
    operationResult(await runJob(waiter, operations, job), inv),
  );
}

/**
 * If a background run is waiting for this approval, it goes on in a new worker. What it comes to is printed as a
 * foreground run's would be. Resolves to undefined if there is no such run.
 */
export function continueInBackground(
  inv: Invocation,
  request: RunRequest,
  opening: Answering,
): Promise<IOResult | undefined> {
  const { signal, progress, warn, terminal, secrets, globals } = inv;
  const waiter = { signal, progress, warn, terminal, secrets, globals, flags: {} };
  return withOperations(inv, async (operations) => {
    const name = await operations.resume(opening.approval.id, handed(inv, request, opening));
    if (!name) return undefined;
    const { result, error } = await waitFor(waiter, operations, name);
    if (error)
      throw new CLIError(error.code, error.message, { ...error, details: { ...error.details, name } });
    const text = printable(String(result?.message ?? "")).trimEnd();
    return new IOResult({ stdout: text && `${text}\n`, data: result });
  });
}

/** Lets a parked run go on in a worker, wherever it began. Throws if that ends before it has taken the answer. */
export function answerInBackground(
  inv: Invocation,
  request: RunRequest,
  opening: Answering,
): Promise<object> {
  for (const key of Object.values(request.keys)) inv.secrets.add(key);
  const { id, sessionId } = opening.approval;
  const handoff = handed(inv, request, opening);
  const job = { kind: AGENT_KIND, title: `agent: session ${sessionId}`, input: {}, local: true, handoff };
  return withOperations(inv, async (operations) => {
    const name =
      (await operations.resume(id, handoff)) ?? (await operations.start(job, { unattended: true })).name;
    for (;;) {
      const { status, error } = await operations.describe(name);
      if (!isPending(id, inv.env)) return { name, sessionId, next: operations.command("wait", name) };
      if (status !== "queued" && status !== "running")
        throw new CLIError(error?.code ?? "FAILED", error?.message ?? `${name} is ${status}.`, error);
      await sleep(POLL_MS, inv.signal);
    }
  });
}
