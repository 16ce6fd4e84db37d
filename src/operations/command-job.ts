import { CLIError, type ErrorEnvelope } from "../core/errors.ts";
import { projectRoot } from "../core/folders.ts";
import type { JsonObject } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import { looksSecret } from "../core/secrets.ts";
import type { Allowed } from "../gate/policy.ts";
import type { CallContext, Reporter } from "../program/caller.ts";
import type { Globals } from "../program/invocation.ts";
import { spellingOf } from "../program/option.ts";
import { asText } from "../program/output.ts";
import { prepare } from "../program/prepare.ts";
import type { Program } from "../program/program.ts";
import { type ParsedCommand, scan } from "../program/scan.ts";
import type { Job } from "./job.ts";
import type { JobOutcome } from "./operation.ts";

/** An invocation that has passed its gate, as it goes down the pipe to its worker. None of it is stored. */
export type HandedCall = {
  decision: Allowed;
  argv: readonly string[];
  globals: Globals;
  cwd: string;
  env: Env;
  /** Base64, or null if nothing was piped. Absent if the caller did not look. */
  stdin?: string | null;
};

/** Sends a handler's progress and warnings to a job. */
export function reporterFor(job: Pick<Job, "progress">): Reporter {
  return {
    progress({ message, done, total, ...others }) {
      const share = typeof done === "number" && typeof total === "number" ? { done, total } : undefined;
      const notes =
        share && Object.keys(others).length === 0 ? `${done} of ${total}` : JSON.stringify(others);
      job.progress(typeof message === "string" ? message : notes, share);
    },
    warn: (message) => job.progress(`Warning: ${message}`),
    clear() {},
  };
}

/** Sends what a handler prints to the job's log, since a worker has no streams. */
function logPrinting(job: Job): void {
  for (const stream of [process.stdout, process.stderr]) {
    const write = job.logStream();
    stream._write = (chunk, _encoding, written) => {
      write(chunk);
      written();
    };
  }
}

function maskSecretOptions({ uses }: ParsedCommand, job: Job): void {
  const secret = [...uses].filter(([option]) => option.secret || looksSecret(spellingOf(option)));
  for (const value of secret.flatMap(([, each]) => each.flat()))
    if (typeof value === "string") job.mask(value);
}

function readInput({ stdin }: HandedCall) {
  if (stdin !== undefined) return stdin === null ? "none" : Buffer.from(stdin, "base64");
  const problem =
    "This command reads its input, so pass --stdin, or declare it with longRunning(leaf, { readsStdin: true }).";
  throw new CLIError("INVALID_CONFIG", problem);
}

/** What a command printed under `--json`, as an outcome or as the error that it stands for. */
export function outcomeOf(document: JsonObject, exitCode: number): JobOutcome {
  if (exitCode === 0) return { result: document };
  const { error } = document as Partial<ErrorEnvelope>;
  if (typeof error?.code === "string") throw new CLIError(error.code, error.message, error);
  throw new CLIError("FAILED", `Failed with exit code ${exitCode}.`, { details: document });
}

/** Runs a long-running leaf's own handler. Its gate was passed in the process that started this one. */
export async function runCommandJob(program: Program, job: Job): Promise<JobOutcome> {
  const call = job.handoff as HandedCall;
  const line = { ...scan(program, call.argv), globals: call.globals };
  const where: CallContext = {
    cwd: call.cwd,
    env: call.env,
    signal: job.signal,
    secrets: job.secrets,
    readPipedInput: () => readInput(call),
    reporter: () => reporterFor(job),
  };
  maskSecretOptions(line, job);
  job.maskFilesIn(projectRoot(call.cwd, call.env));
  logPrinting(job);
  process.chdir(call.cwd);
  const prepared = await prepare(program, line, where);
  const { stdout, exitCode } = await prepared
    .run(call.decision, { json: true })
    .finally(() => program.client?.close());
  return outcomeOf(JSON.parse(asText(stdout)), exitCode);
}
