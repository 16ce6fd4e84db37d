import { amend, toCLIError } from "../core/errors.ts";
import type { JsonObject } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import { Secrets } from "../core/secrets.ts";
import type { PersonOnlyTest } from "../gate/policy.ts";
import { outcomeOf, reporterFor } from "../operations/command-job.ts";
import type { Job } from "../operations/job.ts";
import type { JobOutcome } from "../operations/operation.ts";
import type { Globals } from "../program/invocation.ts";
import type { RunRequest } from "../run/run.ts";
import { isPending } from "../sessions/approvals.ts";
import { type OneShotInvocation, type Opening, runOneShot } from "./oneshot.ts";
import { approveLine } from "./question.ts";

/** A run as it goes down the pipe to its worker. It may hold keys, and none of it is stored. */
export type HandedRun = {
  request: Omit<RunRequest, "isPersonOnly">;
  opening: Opening;
  cwd: string;
  env: Env;
  globals: Globals;
};

function invocationFor(job: Job, { cwd, env, globals }: HandedRun, secrets: Secrets): OneShotInvocation {
  const reporter = reporterFor(job);
  return {
    cwd,
    env,
    secrets,
    signal: job.signal,
    globals: { ...globals, json: true },
    terminal: undefined,
    progress: (event) =>
      reporter.progress(secrets.redact(typeof event === "string" ? { message: event } : event)),
    warn: (message) => reporter.warn(secrets.redactText(message)),
  };
}

/** A headless run as an operation, whose `result` is what the run prints under `--json`. */
export async function agentJob(job: Job, isPersonOnly: PersonOnlyTest): Promise<JobOutcome> {
  const run = job.handoff as HandedRun;
  const { opening, env, globals } = run;
  const request = { ...run.request, isPersonOnly };
  // The job masks every variable that looks secret. The model is shown just what it would be in the foreground.
  const secrets = new Secrets();
  try {
    const { data, exitCode } = await runOneShot(invocationFor(job, run, secrets), request, opening);
    const { error, ...result } = secrets.redact(data as JsonObject);
    await job.report({ result });
    return outcomeOf({ ...result, error }, exitCode);
  } catch (thrown) {
    const raw = toCLIError(thrown);
    const { message, retry, details } = raw;
    const error = amend(raw, secrets.redact({ message, retry, details }));
    if (details?.approvalId && !globals.json) throw amend(error, { retry: retry?.replace(/ --json$/, "") });
    if (!("approval" in opening) || !isPending(opening.approval.id, env)) throw error;
    // It failed before the answer was used, for want of a key perhaps, so the question stands.
    const { approval } = opening;
    const approve = approveLine(approval, globals.json);
    throw amend(error, { details: { approvalId: approval.id, approve } });
  }
}
