// Running the programs that do the real work: git, buf, OpenTofu and the service's own commands.

import { existsSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import type { Context } from "../core/context.ts";
import { CLIError, errorCode } from "../core/errors.ts";
import { own } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import { NO_OTHER_REPOSITORY } from "../core/process/git.ts";
import { type ProcessEnd, type ProcessOptions, runProcess } from "../core/process/run.ts";
import type { Secrets } from "../core/secrets.ts";
import { ellipsize, shellLine } from "../core/text.ts";
import type { Job } from "../operations/job.ts";

/** What a shell exits with when it cannot find a command. */
const NOT_FOUND_STATUS = 127;
const TAIL_LENGTH = 500;
/** Far more than is shown, so that a secret which straddles the cut is still whole when it is masked. */
const KEPT_BYTES = 128 * 1024;

const INSTALL_BUF = "npm install -g @bufbuild/buf @bufbuild/protoc-gen-es";
const INSTALL: Record<string, string> = { buf: INSTALL_BUF, "protoc-gen-es": INSTALL_BUF };

export interface DeliveryCommand {
  /** A program and its arguments, or a line for `sh`. */
  run: string[] | string;
  cwd: string;
  variables?: Env;
  /** What it starts in the background stays running. */
  leavesRunning?: boolean;
}

export type JobContext = Pick<Context, "env" | "signal">;

export function toolMissing(tool: string): CLIError {
  return new CLIError("TOOL_MISSING", `'${tool}' is not on PATH. Install it, and run the command again.`, {
    retry: own(INSTALL, tool),
    details: { tool },
  });
}

async function start(
  { run, cwd, variables, leavesRunning }: DeliveryCommand,
  { env, signal }: JobContext,
  output: Pick<ProcessOptions, "onStdout" | "onStderr">,
): Promise<ProcessEnd> {
  const argv = typeof run === "string" ? ["/bin/sh", "-c", run] : run;
  // Node reports a missing folder as it does a missing program.
  if (!existsSync(cwd)) throw new CLIError("NOT_FOUND", `There is no folder ${cwd}.`);
  const options = { cwd, env: { ...env, ...NO_OTHER_REPOSITORY, ...variables }, signal, leavesRunning };
  return runProcess(argv, { ...options, ...output }).catch((error) => {
    throw errorCode(error) === "NOT_FOUND" ? toolMissing(argv[0] ?? "") : error;
  });
}

/** The last whole lines that fit. */
export function tailOf(output: string, length: number): string {
  const text = stripVTControlCharacters(output).trim();
  return text.length > length ? text.slice(-length).replace(/^.*\n/, "").toWellFormed() : text;
}

const lineOf = ({ run }: DeliveryCommand) => (typeof run === "string" ? run : shellLine(run));

/** `output` has been masked. */
export function commandError(
  code: string,
  command: DeliveryCommand,
  end: ProcessEnd,
  output: string,
): CLIError {
  const { exitCode, signal } = end;
  const ending = signal ? `was killed by ${signal}` : `exited with ${exitCode}`;
  const lines = [`\`${ellipsize(lineOf(command), 100)}\` ${ending}.`, tailOf(output, TAIL_LENGTH)];
  return new CLIError(exitCode === NOT_FOUND_STATUS ? "TOOL_MISSING" : code, lines.join("\n").trim(), {
    details: { exitCode },
  });
}

/** Runs a command for its answer, which is not logged. */
export async function capture(command: DeliveryCommand, where: JobContext) {
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  const end = await start(command, where, {
    onStdout: (chunk) => stdout.push(chunk),
    onStderr: (chunk) => stderr.push(chunk),
  });
  return { ...end, stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() };
}

/** As `capture`, but gives all the output, masked, and throws `code` if the command fails. */
export async function runQuietly(
  code: string,
  command: DeliveryCommand,
  where: JobContext & { secrets: Secrets },
) {
  const { stdout, stderr, ...end } = await capture(command, where);
  const output = where.secrets.redactText(stdout + stderr);
  if (end.exitCode !== 0) throw commandError(code, command, end, output);
  return output;
}

/** Hands on a command's output as it comes, unmasked, and throws `code` if it fails. */
export async function runStreaming(
  code: string,
  command: DeliveryCommand,
  where: JobContext,
  onOutput: (chunk: Buffer) => void,
): Promise<void> {
  const end = await start(command, where, { onStdout: onOutput, onStderr: onOutput });
  if (end.exitCode !== 0) throw commandError(code, command, end, "");
}

/** Runs a command into the job's log. Gives the end of its output, masked, and throws `code` if it fails. */
export async function runLogged(code: string, command: DeliveryCommand, job: Job<object>): Promise<string> {
  let recent = Buffer.alloc(0);
  function stream() {
    const log = job.logStream();
    return (chunk: Buffer) => {
      recent = Buffer.concat([recent, chunk]).subarray(-KEPT_BYTES);
      log(chunk);
    };
  }
  job.maskFilesIn(command.cwd);
  job.log(`$ ${lineOf(command)}`);
  const end = await start(command, job, { onStdout: stream(), onStderr: stream() });
  const output = job.secrets.redactText(recent.toString());
  if (end.exitCode !== 0) throw commandError(code, command, end, output);
  return output;
}
